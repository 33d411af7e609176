"""From two photos to counts at every threshold, and what follows from those.

`pipeline` composes the stages for `match_pair`, the `benchmark` and the app. Others may use those,
with their `settings`, `results` and `ranking`, and what reads an evaluation: `advice`, `diagnosis`,
`filters`, `fit_error` and `exports`. `repeatability` measures detectors, `robustness` descriptors.
"""
