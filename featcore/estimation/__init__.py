"""Estimating an answer key from the photos alone. `verdict.py` tells the story."""
