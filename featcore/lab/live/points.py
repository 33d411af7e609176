"""The data of `static/layers/points.js`: points under a threshold, over a backdrop."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Any

import numpy as np

from featcore.base.arrays import Array, Floats
from featcore.features.keypoints import Keypoints
from featcore.plots import maps


class Dot(IntEnum):
    """The marks of `static/dots.js`."""

    NONE = -1
    CORRECT = 0
    INCORRECT = 1
    UNJUDGED = 2
    KEPT = 3
    REMOVED = 4
    FAINT = 5


def points_layer(sides: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    return {"kind": "points", "sides": sides, "decades": maps.DECADES}


def dots(xy: Floats, response: Floats, above: Array | Dot, below: Dot = Dot.NONE) -> dict[str, Any]:
    """Points that show one mark while their response is above the threshold, and another below."""
    marks = {"above": np.broadcast_to(above, len(xy)), "below": below}
    return {"xy": xy, "response": response} | marks


def keypoint_columns(keypoints: Keypoints) -> dict[str, Array]:
    return {"xy": keypoints.xy, "scale": keypoints.scale, "angle": keypoints.angle}
