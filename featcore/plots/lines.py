"""Several methods compared along one axis."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from featcore.base.arrays import Floats
from featcore.evaluation.analysis.advice import fit_thresholds
from featcore.evaluation.results import Evaluation
from featcore.matching.scores import SCORES
from featcore.plots.style import PALETTE, SYMBOLS, Figure, axis, figure, scatter


@dataclass(frozen=True)
class Pen:
    """How one method's line is drawn. The dash tells it apart where the colour does not."""

    label: str
    colour: str = PALETTE[0]
    style: int = 0

    @property
    def dash(self) -> str:
        """Solid, dashed, dotted, then a dash with ever more dots. Plotly and SVG both read it."""
        plain = "solid", "7px,4px", "2px,3px"
        return plain[self.style] if self.style < 3 else "10px,3px" + ",2px,3px" * (self.style - 2)

    def line(self, width: float) -> dict[str, Any]:
        return {"color": self.colour, "dash": self.dash, "width": width}

    @property
    def symbol(self) -> str:
        return list(SYMBOLS)[self.style % len(SYMBOLS)]

    @property
    def glyph(self) -> str:
        """Its marker, for a legend."""
        return SYMBOLS[self.symbol]


def pens(labels: Iterable[str]) -> list[Pen]:
    return [Pen(*each) for each in zip(labels, cycle(PALETTE), cycle(range(3)))]


def pen_for(methods: Sequence[str], method: str, score: str) -> Pen:
    """One colour for each of the methods, which are labels, and one dash for each score."""
    colour = PALETTE[methods.index(method) % len(PALETTE)]
    return Pen(f"{method}, {SCORES[score].noun}", colour, list(SCORES).index(score))


def rate_lines(x: ArrayLike, rates: Mapping[Pen, ArrayLike], x_title: str, y_title: str) -> Figure:
    return _lines(x, rates, x_title, axis(y_title, -0.03, 1.03, tickformat=".0%"))


def count_lines(
    x: ArrayLike, counts: Mapping[Pen, ArrayLike], x_title: str, y_title: str
) -> Figure:
    most = np.nan_to_num(np.array(list(counts.values()), float)).max(initial=1)
    return _lines(x, counts, x_title, axis(y_title, -0.03 * most, 1.05 * most))


def error_by_threshold(evaluation: Evaluation, errors: Floats, y_title: str) -> Figure:
    """At the `fit_thresholds`. Logarithmic, since a failed fit is wrong by orders of magnitude."""
    x_title, scale = SCORES[evaluation.settings.score].axis, evaluation.scale
    decades = np.log10(errors[errors > 0]).tolist()
    low, high = (min(decades) - 0.2, max(decades) + 0.2) if decades else (-1, 1)
    y = axis(y_title, low, high, type="log", nticks=6, minorloglabels="complete")
    plot = _lines(fit_thresholds(evaluation), {Pen("Error"): errors}, x_title, y)
    plot["layout"]["xaxis"]["range"] = [scale.bottom, scale.top]
    return plot


def _lines(x: ArrayLike, rates: Mapping[Pen, ArrayLike], x_title: str, y: dict[str, Any]) -> Figure:
    x = np.asarray(x, float)
    mode = "lines+markers" if len(x) < 15 else "lines"
    traces = [
        scatter(mode, x, values, name=pen.label, line=pen.line(2), marker={"size": 5})
        for pen, values in rates.items()
    ]
    room = 0.02 * np.ptp(x) or 1
    across = axis(x_title, x.min() - room, x.max() + room, zeroline=False)
    return figure(traces, across, y)


def quality_by_time(points: Mapping[Pen, tuple[float, float]], y_title: str) -> Figure:
    """Each point is (seconds, quality). Up and to the left is better."""
    traces = []
    for pen, (time, quality) in points.items():
        marker = {"color": pen.colour, "size": 11, "symbol": pen.symbol}
        traces.append(scatter("markers", [1000 * time], [quality], name=pen.label, marker=marker))
    seconds, qualities = np.array(list(points.values())).T
    room = 0.15 * np.ptp(qualities) or 0.1 * qualities.max() or 1
    x = axis("Time for a pair (ms)", 0, 1100 * seconds.max())
    return figure(traces, x, axis(y_title, qualities.min() - room, qualities.max() + room))
