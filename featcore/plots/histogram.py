"""Mirrored histograms: one class rises from the axis, and the other hangs from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from featcore.base.arrays import Floats, Integers
from featcore.evaluation.results import Evaluation
from featcore.keys.kinds.verdicts import Verdict
from featcore.matching.scores import SCORES, round_step
from featcore.plots.style import COLOURS, Figure, Trace, axis, figure, scatter

STEPS_PER_BIN = 5


@dataclass(frozen=True, eq=False)
class Bars:
    name: str
    counts: Integers
    colour: str
    hangs: bool = False
    outline: bool = False


def split_histogram(evaluation: Evaluation) -> Figure:
    """The scores of the correct, the incorrect and the unjudged matches."""
    scale = evaluation.scale
    bins = round(len(scale.thresholds) / STEPS_PER_BIN)
    edges = np.linspace(scale.bottom, scale.top, bins + 1).round(12)
    is_judged = evaluation.ranking.correct + evaluation.ranking.incorrect > 0
    bars = [
        Bars(
            verdict.name.title(),
            np.histogram(evaluation.ranking.scores_of(verdict), edges)[0],
            COLOURS[verdict],
            hangs=verdict == Verdict.INCORRECT,
            outline=verdict == Verdict.UNJUDGED and is_judged,  # so as not to hide the correct ones
        )
        for verdict in Verdict
    ]
    x = axis(SCORES[evaluation.settings.score].axis, scale.bottom, scale.top, zeroline=False)
    return mirrored(bars, edges, x, "Matches")


def mirrored(bars: Sequence[Bars], edges: Floats, x: dict[str, Any], counted: str) -> Figure:
    """Heights are square roots of counts.

    On a linear scale, the spike of incorrect matches near the top would flatten the correct ones
    and hide the few early mistakes that matter most.
    """
    traces = [_trace(each, edges) for each in bars if each.counts.any()]
    heights = np.concatenate([[0, 1], *(trace["y"] for trace in traces)])
    low, high = heights.min(), heights.max()
    spacing = max(round_step((high - low) / 3), 1)
    ticks = np.arange(np.ceil(low / spacing), high // spacing + 1) * spacing
    room = 0.05 * (high - low)
    labels = [f"{tick**2:.0f}" for tick in ticks]
    y = axis(f"{counted} (√)", low - room, high + room, tickvals=ticks.tolist(), ticktext=labels)
    return figure(traces, x, y, barmode="overlay", bargap=0.12)


def _trace(bars: Bars, edges: Floats) -> Trace:
    heights = np.sqrt(bars.counts) * (-1 if bars.hangs else 1)
    common = {"name": bars.name, "customdata": bars.counts, "hovertemplate": "%{customdata}"}
    if bars.outline:
        line = {"color": bars.colour, "shape": "hv", "width": 1.5}
        return scatter("lines", edges, np.append(heights, heights[-1]), line=line, **common)
    centres = (edges[:-1] + edges[1:]) / 2
    return common | {"type": "bar", "x": centres, "y": heights, "marker": {"color": bars.colour}}
