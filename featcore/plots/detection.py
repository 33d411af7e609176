"""The Detection page's figures."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from featcore.base.arrays import Floats
from featcore.features.detectors.harris import HarrisDetector, Tensor
from featcore.plots.histogram import Bars, mirrored
from featcore.plots.maps import corner_and_edge
from featcore.plots.style import PALETTE, RULE, Figure, axis, figure, scatter

FAR = 20  # powers of ten: well off the plane at any threshold
PLANE = (-2.0, 4.0)
"""The λ1–λ2 plane's range, in powers of ten of (grey levels per pixel)²."""


def log_axis(title: str, low: float, high: float, every: int = 1) -> dict[str, Any]:
    """An axis for values given as powers of ten, so that the live view can treat it as linear."""
    digits = (1,) if high - low > 3 else (1, 2, 5)
    ticks = [digit * 10.0**power for power in range(-6, 6, every) for digit in digits]
    labels = [f"{tick:g}" if tick >= 1e-3 else f"1e{np.log10(tick):.0f}" for tick in ticks]
    return axis(
        title, low, high, tickvals=np.log10(ticks).tolist(), ticktext=labels, zeroline=False
    )


def response_histogram(responses: Sequence[Floats], title: str, low: float, high: float) -> Figure:
    """A's keypoints rise from the axis, and B's hang from it."""
    edges = np.linspace(np.log10(low), np.log10(high), 49)
    a, b = (np.histogram(np.log10(each.clip(low, high)), edges)[0] for each in responses)
    bars = [Bars("A", a, PALETTE[0]), Bars("B", b, PALETTE[1], hangs=True)]
    return mirrored(bars, edges, log_axis(title, edges[0], edges[-1]), "Count")


def on_plane(eigenvalue: Floats) -> Floats:
    return np.log10(np.clip(eigenvalue, 10 ** PLANE[0], 10 ** PLANE[1]))


def eigenvalue_plane(tensor: Tensor) -> Figure:
    """A sample of a photo's pixels by their eigenvalues."""
    stride = max(tensor.xx.size // 700, 1) | 1
    larger, smaller = Tensor(*(entry.ravel()[::stride] for entry in tensor)).eigenvalues
    dot = {"size": 2.5, "color": RULE}
    pixels = scatter("markers", on_plane(larger), on_plane(smaller), marker=dot, hoverinfo="skip")
    places = (("flat", -1.3, -0.9), ("edge", 3.2, -1.4), ("edge", -1.2, 3.4), ("corner", 3.3, 3.7))
    labels = [{"text": text, "x": x, "y": y, "showarrow": False} for text, x, y in places]
    x, y = log_axis("λ1", *PLANE, every=2), log_axis("λ2", *PLANE, every=2)
    return figure([pixels], x, y, annotations=labels)


def decision_regions(detector: HarrisDetector) -> dict[str, str]:
    """SVG paths on the plane, around the edges and the corners, for a response of 1.

    Along a ray λ2 = ρ·λ1 every measure grows as a fixed power of λ1. That gives the boundary on
    each ray directly, and means that another threshold only slides it along the diagonal.
    """
    rho = np.geomspace(1e-9, 1, 400)

    def boundary(response: Floats) -> Floats:
        larger = -np.log10(response[response > 0]) / degree(detector)
        return np.column_stack([larger, larger + np.log10(rho[response > 0])])

    def closed(points: Floats) -> str:
        return "M" + " ".join(f"{x:.2f},{y:.2f}" for x, y in points) + " Z"

    corner, edge = map(boundary, corner_and_edge(detector, Tensor(np.ones_like(rho), 0 * rho, rho)))
    corner = np.vstack([corner[0] + FAR, corner])
    edge = np.vstack([edge, edge[-1] + FAR, [FAR, -FAR], [edge[0, 0], -FAR]])
    return {
        "edge": closed(edge) + closed(edge[:, ::-1]),
        "corner": closed(np.vstack([corner, corner[::-1, ::-1]])),
    }


def degree(detector: HarrisDetector) -> int:
    return 2 if detector.measure == "harris" else 1
