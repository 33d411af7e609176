"""Several methods compared along one axis."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from featcore.plots.style import DASHES, PALETTE, Figure, axis, figure


@dataclass(frozen=True)
class Pen:
    """How one method's line is drawn. The dash tells it apart where the colour does not."""

    label: str
    colour: str
    dash: str


def pens(labels: Iterable[str]) -> list[Pen]:
    return [Pen(*each) for each in zip(labels, cycle(PALETTE), cycle(DASHES[:3]))]


def share_lines(
    x: ArrayLike, shares: Mapping[Pen, ArrayLike], x_title: str, y_title: str
) -> Figure:
    """Shares from 0 to 1, with a gap where one is undefined."""
    x = np.asarray(x, float)
    traces: list[dict[str, Any]] = [
        {
            "type": "scatter",
            "mode": "lines+markers" if len(x) < 15 else "lines",
            "name": pen.label,
            "x": x,
            "y": np.asarray(values, float),
            "line": {"color": pen.colour, "dash": pen.dash, "width": 2},
            "marker": {"size": 5},
        }
        for pen, values in shares.items()
    ]
    room = 0.02 * np.ptp(x) or 1
    across = axis(x_title, x.min() - room, x.max() + room, zeroline=False)
    return figure(traces, across, axis(y_title, -0.03, 1.03, tickformat=".0%"))
