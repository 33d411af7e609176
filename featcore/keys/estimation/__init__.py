"""Estimating an answer key from the photos alone. `estimate.py` gives the outline."""
