"""Matches that a user brings: from a file, as arrays, or from a function of two photos."""
