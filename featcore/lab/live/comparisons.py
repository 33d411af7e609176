"""Views without a threshold, which compare detectors or descriptors."""

from collections.abc import Mapping

import numpy as np

from featcore.evaluation.analysis import robustness
from featcore.evaluation.analysis.repeatability import by_budget
from featcore.features.keypoints import Keypoints
from featcore.images.warps import Warp
from featcore.keys.pairs import Pair
from featcore.lab.live.view import Chart, View, render
from featcore.plots.lines import pens, rate_lines


def repeatability_view(
    pair: Pair, keypoints: Mapping[str, list[Keypoints]], tolerance: float
) -> View:
    """`keypoints` holds each detector's for A and B, best first, under its label."""
    counts = [len(a) for a, _ in keypoints.values()]
    budgets = np.unique(np.linspace(0, max(*counts, 1), 41).astype(int))[1:]
    equal = min(filter(None, counts), default=0)
    lines, rows = {}, []
    for pen, (a, b) in zip(pens(keypoints), keypoints.values(), strict=True):
        every = np.append(budgets, [equal, 10**9])
        *curve, at_equal, overall = by_budget(pair, a, b, tolerance, every)
        lines[pen] = np.where(budgets <= len(a), curve, np.nan)
        rows.append((pen, len(a), len(b), overall, at_equal))
    chart = Chart(rate_lines(budgets, lines, "Best keypoints kept in each photo", "Repeatability"))
    html = render("repeatability.html", rows=rows, equal=equal, tolerance=tolerance, key=pair.key)
    return View(html, charts={"repeatability": chart})


def robustness_view(detector_label: str, rates: Mapping[str, Mapping[str, list[float]]]) -> View:
    """`rates` holds each descriptor's `match_rates`, under its label."""
    drawn = dict(zip(pens(rates), rates.values(), strict=True))
    charts = {}
    for name, amounts in robustness.CHANGES.items():
        lines = {pen: each[name] for pen, each in drawn.items()}
        title = Warp.described()[name].label
        charts[name] = Chart(rate_lines(amounts, lines, title, "Matched correctly"))
    html = render("robustness.html", pens=drawn, detector=detector_label, trial=robustness)
    return View(html, charts=charts)
