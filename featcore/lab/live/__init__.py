"""The live view: what Python sends once, and the JavaScript that then follows the threshold."""
