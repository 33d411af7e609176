"""The look that all figures share. Every colour reads on both the light and the dark theme."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from featcore.keys.kinds.verdicts import Verdict

type Figure = dict[str, Any]
type Trace = dict[str, Any]

COLOURS = {
    Verdict.CORRECT: "#2f86eb",
    Verdict.INCORRECT: "#f07f13",
    Verdict.UNJUDGED: "#8b93a1",
}
# For methods. No blue and no orange: those mean correct and incorrect.
PALETTE = ("#9460e8", "#12a594", "#e0479e", "#8a9a16", "#d64545", "#a9795a", "#6b7a99", "#3fb950")
SYMBOLS = {
    "circle": "●",
    "square": "■",
    "diamond": "◆",
    "triangle-up": "▲",
    "cross": "✚",
    "star": "★",
}
"""Plotly's names for markers, and the same for a legend."""
GRID = "rgba(128, 136, 150, 0.2)"
RULE = "rgba(128, 136, 150, 0.7)"


def axis(title: str, low: float, high: float, **more: Any) -> dict[str, Any]:
    return {
        "title": {"text": title, "standoff": 6},
        "range": [low, high],
        "fixedrange": True,
        "gridcolor": GRID,
        "zerolinecolor": RULE,
        **more,
    }


def figure(traces: list[Trace], x: dict[str, Any], y: dict[str, Any], **more: Any) -> Figure:
    """Margins and ranges are fixed, so that the live view can place a cursor without Plotly."""
    layout = {
        "xaxis": x,
        "yaxis": y,
        "margin": {"l": 54, "r": 14, "t": 8, "b": 42, "autoexpand": False},
        "font": {"size": 12},
        "paper_bgcolor": "rgba(0, 0, 0, 0)",
        "plot_bgcolor": "rgba(0, 0, 0, 0)",
        "showlegend": False,
        "dragmode": False,
    }
    return {"data": traces, "layout": layout | more}


def scatter(mode: str, x: ArrayLike, y: ArrayLike, **more: Any) -> Trace:
    """With a gap where a value is undefined."""
    points = {"x": np.asarray(x, float), "y": np.asarray(y, float)}
    return {"type": "scatter", "mode": mode, **points, **more}
