"""Calibrated cameras, and the files that list them."""
