"""Answer keys: what says where a point of A really lies in B, in original pixels.

Others may use `pairs.Pair`, the interface and the verdicts in `kinds`, and `sources`, which gets a
key from whatever a caller gives. No module outside this package asks which kind it holds.
"""
