"""Predict-then-check exercises, whose answers are computed from the pair at hand."""
