"""From two photos to counts at every threshold, and what follows from those.

`pipeline` composes the stages for the library, the benchmark and the app. Others may use it, its
`settings`, `results` and `ranking`, and what reads an evaluation: `advice`, `diagnosis`, `filters`,
`fit_error` and `exports`. `repeatability` measures detectors and `robustness` descriptors;
`benchmark` runs sets of pairs.
"""
