"""Pairs of photos with a known key.

Others may use the `table` of samples, and `downloads` for those that do not ship with scikit-image.
"""
