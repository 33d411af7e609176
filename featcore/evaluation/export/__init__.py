"""A result as text, as CSV, or as a COLMAP database."""
