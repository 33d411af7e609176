"""ROC and precision-recall curves."""

from collections.abc import Mapping

import numpy as np

from featcore.base.arrays import Floats
from featcore.evaluation.ranking import Ranking
from featcore.plots.lines import Pen
from featcore.plots.style import RULE, Figure, Trace, axis, figure, scatter

# Just past 0 and 1, so that a curve along the edge is drawn whole.
RATE_RANGE = (-0.02, 1.02)
RESOLUTION = 600


def roc_figure(curves: Mapping[Pen, Ranking]) -> Figure:
    dotted = {"color": RULE, "width": 1, "dash": "dot"}
    traces = [scatter("lines", [0, 1], [0, 1], name="Chance", line=dotted, hoverinfo="skip")]
    for pen, ranking in curves.items():
        x, y = ranking.false_positive_rate, ranking.recall
        traces.append(_line(pen, ranking, x, y))
        if not ranking.passes.all():
            traces.append(_rest(pen, [x[-1], 1], [y[-1], 1]))
    across = axis("False positive rate", *RATE_RANGE)
    return figure(traces, across, axis("True positive rate", *RATE_RANGE))


def precision_recall_figure(curves: Mapping[Pen, Ranking]) -> Figure:
    traces = []
    for pen, ranking in curves.items():
        x, y = ranking.recall, ranking.precision
        traces.append(_line(pen, ranking, x, y))
        if 0 < x[-1] < 1:
            overall = ranking.correct / (ranking.correct + ranking.incorrect)
            traces.append(_rest(pen, [x[-1], x[-1], 1], [y[-1], overall, overall]))
    return figure(traces, axis("Recall", *RATE_RANGE), axis("Precision", *RATE_RANGE))


def _rest(pen: Pen, x: list[float], y: list[float]) -> Trace:
    """The matches that a filter rejects come last, all at once, as the areas count them."""
    return scatter("lines", x, y, name=pen.label, line=pen.line(1), hoverinfo="skip")


def _line(pen: Pen, ranking: Ranking, x: Floats, y: Floats) -> Trace:
    cuts = ranking.cuts[np.isfinite((x + y)[ranking.cuts])]
    # Thousands of points fall on the same pixel; drawing them all would only slow the page.
    pixels = np.rint(np.column_stack([x[cuts], y[cuts]]) * RESOLUTION)
    cuts = cuts[np.diff(pixels, axis=0, append=np.nan).any(axis=1)]
    return scatter("lines", x[cuts], y[cuts], name=pen.label, line=pen.line(2.2)) | {
        "customdata": np.append(ranking.scores, ranking.scale.loosest)[cuts],
        "hovertemplate": "%{x:.3f}, %{y:.3f} at threshold %{customdata:.3g}",
    }
