"""Whether one homography explains the anchors."""

import numpy as np

from featcore.base.arrays import Floats
from featcore.images.coordinates import hull_area
from featcore.images.photo import Photo
from featcore.keys.geometry.anchors import Anchors
from featcore.matching.models import Homography

OFF, FAR_OFF = 2.5, 7  # px from the plane
MAX_OFF, MAX_FAR_OFF = 0.1, 0.005  # of the anchors; blur alone can put a few off
MAX_LEDGE, LEDGE_OFF = 0.25, 15  # of the anchors, and px
MIN_OFF = 15  # anchors, to fix an epipole
SIGNAL = 8  # times the anchors' own noise
MIN_AREA = 0.1  # of the photo


def parallax(plane: Homography, found: Anchors) -> Floats:
    """How far each is off the plane, in whichever photo shows that smaller."""
    backward = plane.swapped().errors(found.xy_b, found.xy_a)
    return np.minimum(plane.errors(found.xy_a, found.xy_b), backward)


def is_flat(plane: Homography, anchors: Anchors) -> bool:
    pixels = parallax(plane, anchors)
    off, far_off = (np.count_nonzero(pixels > limit) for limit in (OFF, FAR_OFF))
    is_shallow = off <= MAX_OFF * len(anchors) and far_off <= MAX_FAR_OFF * len(anchors)
    return bool(is_shallow) or _is_ledge(anchors.xy_a, pixels)


def shows_relief(pixels: Floats, anchors: Anchors, noise: float, a: Photo) -> bool:
    """Whether enough anchors are off the plane to fix epipolar lines.

    A faint parallax counts too, unless all the anchors lie on one small thing, such as a poster.
    """
    is_wide = hull_area(anchors.xy_a) >= MIN_AREA * a.grey.size
    limit = np.clip(SIGNAL * noise, 0.5, OFF) if is_wide else OFF
    return bool(np.count_nonzero(pixels > limit) >= MIN_OFF)


def _is_ledge(xy: Floats, pixels: Floats) -> bool:
    """Whether all that is off the plane is one shallow strip along a side, like a plinth."""
    is_off = pixels > OFF
    if is_off.mean() > MAX_LEDGE or np.percentile(pixels[is_off], 95) > LEDGE_OFF:
        return False
    turns = np.linspace(0, 2 * np.pi, 72, endpoint=False)
    outward = xy @ np.array([np.cos(turns), np.sin(turns)])
    in_strip = outward > np.quantile(outward, 1 - 1.3 * is_off.mean(), axis=0)
    return bool(in_strip[is_off].mean(axis=0).max() >= 0.85)
