"""Pictures for checking a key or a fit by eye. All coordinates are those of the working copies."""

import math

import cv2
import numpy as np

from featcore.base.arrays import Array, Floats, Mask
from featcore.images.coordinates import project
from featcore.images.patches import sample
from featcore.images.photo import Photo
from featcore.keys.pairs import Pair
from featcore.matching.models import Fundamental

CHECKERS = 8
LANDING_GRID = 250  # points along a side at which the key is asked
MOSAIC_SIZE = 720


def blend(pair: Pair, checkered: bool) -> Array:
    """A, with B laid over it where the key says, and hatched where the key does not know.

    A right key leaves no ghosts and no broken edges.
    """
    landing, covered = _landing(pair)
    b_in_a = sample(pair.b.rgb, np.nan_to_num(landing).clip(-1, 2**14))
    y, x = np.ogrid[: covered.shape[0], : covered.shape[1]]
    if checkered:
        side = max(max(covered.shape) // CHECKERS, 1)
        covered &= (y // side + x // side) % 2 == 1
    else:
        b_in_a = cv2.addWeighted(pair.a.rgb, 0.5, b_in_a, 0.5, 0)
    picture = np.where(covered[..., None], b_in_a, pair.a.rgb)
    hatched = np.where((x + y) // max(max(covered.shape) // 200, 1) % 3, pair.a.grey // 3 + 20, 140)
    return np.where(np.isnan(landing[..., :1]), hatched[..., None].astype(np.uint8), picture)


def overlap_outline(pair: Pair) -> Floats:
    """The closed outline of the part of A that the key puts inside B."""
    stride = 2
    covered = _landing(pair)[1][::stride, ::stride]
    points = np.argwhere(covered)[:, ::-1].astype(np.int32)
    if not len(points):
        return np.empty((0, 2))
    hull = np.asarray(cv2.approxPolyDP(cv2.convexHull(points), 1, True), float).reshape(-1, 2)
    return np.vstack([stride * hull, stride * hull[:1]])


def epipolar_segments(b: Photo, lines: Fundamental, xy_a: Floats) -> Floats:
    """For each point of A, two ends of its line in B, well outside the photo: (n, 2, 2)."""
    foot = lines.nearest_allowed(xy_a, np.broadcast_to(np.divide(b.size, 2), xy_a.shape))
    along = lines.directions(xy_a) * max(b.size)
    return np.stack([foot - along, foot + along], axis=1)


def mosaic(pair: Pair, a_to_b: Floats) -> Array:
    """B warped into A's frame, which grows by up to A's own size on each side to hold it. RGBA."""
    size = np.array(pair.a.size)
    landed = project(np.linalg.inv(a_to_b), pair.b.to_working(pair.b.corners))
    low, high = landed.min(axis=0).clip(-size, 0), landed.max(axis=0).clip(size, 2 * size)
    zoom = min(MOSAIC_SIZE / (high - low).max(), 1)
    canvas_to_a = np.array([[1 / zoom, 0, low[0]], [0, 1 / zoom, low[1]], [0, 0, 1]])
    shape = np.ceil((high - low) * zoom).astype(int).tolist()
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    a, b = (
        cv2.warpPerspective(cv2.cvtColor(photo.rgb, cv2.COLOR_RGB2RGBA), matrix, shape, flags=flags)
        for photo, matrix in ((pair.a, canvas_to_a), (pair.b, a_to_b @ canvas_to_a))
    )
    both = (a[..., 3] == 255) & (b[..., 3] == 255)
    single = np.where(a[..., 3:] >= b[..., 3:], a, b)
    return np.where(both[..., None], cv2.addWeighted(a, 0.5, b, 0.5, 0), single)


def _landing(pair: Pair) -> tuple[Floats, Mask]:
    """Where A's pixels land in B, and which of them land inside it."""
    (width, height), stride = pair.a.size, math.ceil(max(pair.a.size) / LANDING_GRID)
    y, x = np.mgrid[: height + stride : stride, : width + stride : stride]
    coarse = pair.locate(np.column_stack([x.ravel(), y.ravel()]).astype(float))
    pixels = np.dstack(np.meshgrid(np.arange(width), np.arange(height))) / stride
    landing = sample(coarse.reshape(*x.shape, 2).clip(-1e6, 1e6).astype(np.float32), pixels)
    return landing, pair.b.contains(landing.reshape(-1, 2), margin=-0.5).reshape(height, width)


def dimmed(photo: Photo) -> Array:
    """Its pixels, dark where its mask allows no keypoint."""
    if photo.mask is None:
        return photo.pixels
    return np.where(photo.mask[..., None], photo.rgb, photo.rgb // 3)
