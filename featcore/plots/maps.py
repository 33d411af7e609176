"""A detector's intermediate images, as pictures."""

import numpy as np

from featcore.base.arrays import Array
from featcore.features.detectors.harris import HarrisDetector, Tensor

NEGATIVE, ZERO, POSITIVE = (232, 84, 172), (22, 25, 33), (96, 240, 160)
DECADES = 6
"""The range of responses that `region_levels` resolves, down from the largest."""

_DIVERGING = np.concatenate(
    [np.linspace(NEGATIVE, ZERO, 128)[:-1], np.linspace(ZERO, POSITIVE, 128)]
)


def signed(values: Array, power: float = 1.0, largest: float | None = None) -> Array:
    """Green above zero and pink below. A power under 1 brings out the faint values."""
    unit = values / (largest or np.percentile(np.abs(values[::2, ::2]), 99) or 1)
    shade = np.sign(unit) * np.abs(unit).clip(max=1) ** power
    return np.asarray(_DIVERGING.astype(np.uint8)[np.rint(127 + 127 * shade).astype(np.uint8)])


def corner_and_edge(detector: HarrisDetector, tensor: Tensor) -> tuple[Array, Array]:
    """Two responses to hold against the threshold: a corner's, and failing that an edge's.

    Harris's own is negative on edges. The other measures never are, so there an edge is a pixel
    that would be a corner if λ2 were as large as λ1.
    """
    response = detector.response(tensor)
    if detector.measure == "harris":
        return response, -response
    larger = tensor.eigenvalues[0]
    return response, detector.response(Tensor(larger, 0 * larger, larger))


def region_levels(detector: HarrisDetector, tensor: Tensor, largest: float) -> Array:
    """Logarithms of the corner and edge responses, in red and green, for the browser to cut."""
    levels = np.zeros((*tensor.xx.shape, 3), np.uint8)
    for channel, response in enumerate(corner_and_edge(detector, tensor)):
        decades = np.log10((response / largest).clip(10.0**-DECADES, 1))
        levels[..., channel] = np.rint(255 * (1 + decades / DECADES))
    return levels
