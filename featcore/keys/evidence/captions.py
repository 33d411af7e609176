"""Captions, logos and timestamps, which match from photo to photo but are not the scene."""

import numpy as np

from featcore.base.arrays import Mask
from featcore.images.photo import Photo, rescale
from featcore.keys.evidence.dust import are_dust
from featcore.keys.evidence.growing import corners_of
from featcore.keys.evidence.tracking import MIN_CORRELATION, Tracker
from featcore.keys.geometry.anchors import Anchors

STILL = 1.5  # px, within which a match keeps its place
AROUND = 20  # px about such a match, in which others are letters matched to other letters
GRID, MARGIN = 12, 2  # cells along a side, and those at each end, where captions go
MIN_CELLS, MIN_WIDTH = 10, 1.2  # inner cells, and their deviation in cells: more than a band
MIN_STILL = 0.3  # of a photo's corners, for the camera to be a fixed one


def burnt_in(found: Anchors, a: Photo, b: Photo) -> tuple[Mask, bool]:
    """The matches that keep their place while the scene does not, and whether they are dust."""
    is_still = _keep_their_place(found, a, b)
    still = found[is_still]
    if len(still) < 3:
        return np.zeros(len(found), bool), False
    if _fill_the_middle(still, a) or _fill_the_photo(still, a, b):
        has_dust = are_dust(still.xy_a, a, b)
        return is_still & has_dust, has_dust
    in_a, in_b = still.nearest(found.xy_a, 1)[0], still.swapped().nearest(found.xy_b, 1)[0]
    return np.asarray(np.minimum(in_a, in_b)[:, 0] <= AROUND), False


def _keep_their_place(found: Anchors, a: Photo, b: Photo) -> Mask:
    """Against an edge or the centre, or in proportion, since the photos may differ in size."""
    xy_a, xy_b = a.to_original(found.xy_a), b.to_original(found.xy_b)
    limit = STILL / b.shrinking[0, 0]
    shifts = np.outer(np.subtract(b.original_size, a.original_size), (0, 0.5, 1))
    pinned = (np.abs((xy_b - xy_a)[..., None] - shifts) <= limit).any(axis=2).all(axis=1)
    scaled = np.abs(xy_b - rescale(xy_a, a.original_size, b.original_size)) <= limit
    return np.asarray(pinned | scaled.all(axis=1))


def _fill_the_middle(still: Anchors, a: Photo) -> bool:
    cells = np.unique((still.xy_a / a.size * GRID).astype(int), axis=0)
    inner = cells[((cells >= MARGIN) & (cells < GRID - MARGIN)).all(axis=1)]
    if len(inner) < MIN_CELLS:
        return False
    return bool(np.linalg.eigvalsh(np.cov(inner.T))[0] > MIN_WIDTH**2)  # at any slant


def _fill_the_photo(still: Anchors, a: Photo, b: Photo) -> bool:
    corners = corners_of(a)[::8]
    nearest = still.nearest(corners, 1)[1]
    guess, stretch = still.predict(corners, nearest)[:, 0], still.stretch[nearest[:, 0]]
    correlation = Tracker.between(a, b, 1).refine(corners, guess, stretch)[1]
    return bool(np.sum(correlation > MIN_CORRELATION) > MIN_STILL * len(corners))
