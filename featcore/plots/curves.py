"""ROC and precision-recall curves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from featcore.base.arrays import Floats
from featcore.evaluation.ranking import Ranking
from featcore.plots.style import PALETTE, RULE, Figure, axis, figure

# Just past 0 and 1, so that a curve along the edge is drawn whole.
RATE_RANGE = (-0.02, 1.02)
RESOLUTION = 600


@dataclass(frozen=True)
class Curve:
    label: str
    ranking: Ranking
    colour: str = PALETTE[0]
    dash: str = "solid"


def roc_figure(curves: Sequence[Curve]) -> Figure:
    chance = {
        "type": "scatter",
        "mode": "lines",
        "name": "Chance",
        "x": [0, 1],
        "y": [0, 1],
        "line": {"color": RULE, "width": 1, "dash": "dot"},
        "hoverinfo": "skip",
    }
    traces = [_line(each, each.ranking.false_positive_rate, each.ranking.recall) for each in curves]
    traces += [
        _rest(each, [each.ranking.false_positive_rate[-1], 1], [each.ranking.recall[-1], 1])
        for each in curves
        if not each.ranking.passes.all()
    ]
    x, y = axis("False positive rate", *RATE_RANGE), axis("True positive rate", *RATE_RANGE)
    return figure([chance, *traces], x, y)


def precision_recall_figure(curves: Sequence[Curve]) -> Figure:
    traces = [_line(each, each.ranking.recall, each.ranking.precision) for each in curves]
    for each in curves:
        ranking = each.ranking
        if 0 < ranking.recall[-1] < 1:
            overall = ranking.correct / (ranking.correct + ranking.incorrect)
            x, y = [ranking.recall[-1]] * 2 + [1], [ranking.precision[-1], overall, overall]
            traces.append(_rest(each, x, y))
    return figure(traces, axis("Recall", *RATE_RANGE), axis("Precision", *RATE_RANGE))


def _rest(curve: Curve, x: list[float], y: list[float]) -> dict[str, Any]:
    """The matches that a filter rejects come last, all at once, as the areas count them."""
    line = {"color": curve.colour, "dash": curve.dash, "width": 1}
    trace = {"type": "scatter", "mode": "lines", "hoverinfo": "skip", "line": line}
    return trace | {"name": curve.label, "x": np.array(x, float), "y": np.array(y, float)}


def _line(curve: Curve, x: Floats, y: Floats) -> dict[str, Any]:
    ranking = curve.ranking
    cuts = ranking.cuts[np.isfinite((x + y)[ranking.cuts])]
    # Thousands of points fall on the same pixel; drawing them all would only slow the page.
    pixels = np.rint(np.column_stack([x[cuts], y[cuts]]) * RESOLUTION)
    cuts = cuts[np.diff(pixels, axis=0, append=np.nan).any(axis=1)]
    return {
        "type": "scatter",
        "mode": "lines",
        "name": curve.label,
        "x": x[cuts],
        "y": y[cuts],
        "customdata": np.append(ranking.scores, ranking.scale.loosest)[cuts],
        "hovertemplate": "%{x:.3f}, %{y:.3f} at threshold %{customdata:.3g}",
        "line": {"color": curve.colour, "dash": curve.dash, "width": 2.2},
    }
