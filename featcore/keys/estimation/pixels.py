"""Refining a fit on the pixels, so that it no longer leans towards the features that began it."""

from dataclasses import dataclass

import cv2
import numpy as np

from featcore.base.arrays import Array, Floats, Mask
from featcore.images.coordinates import jacobians, project
from featcore.images.patches import blur, grid, sample, standardise
from featcore.images.photo import Photo
from featcore.matching.fitting import Fitter, solve
from featcore.matching.models import Homography

WINDOW = 21
PATCHES = 500
MIN_CORRELATION = 0.6
MIN_PATCHES = 12


@dataclass(frozen=True, eq=False)
class Aligned:
    """Both photos in one frame: that of the one which shows the scene smaller."""

    a: Array
    b: Array
    shared: Array
    to_a: Floats
    to_b: Floats


@dataclass(frozen=True, eq=False)
class Refined:
    plane: Homography
    xy_a: Floats
    """The patches of A that confirm the plane."""
    tried: int
    residual: float


def align(a: Photo, b: Photo, a_to_b: Floats, where: Floats) -> Aligned:
    """`where` holds points of A in the overlap, at which the two scales are compared."""
    zoom = np.sqrt(np.abs(np.linalg.det(jacobians(a_to_b, where.mean(axis=0)[None])[0])))
    if zoom >= 1:
        warped, shared = _warp(b, a_to_b, a.size, zoom)
        return Aligned(a.grey, warped, shared, np.eye(3), a_to_b)
    b_to_a = np.linalg.inv(a_to_b)
    warped, shared = _warp(a, b_to_a, b.size, 1 / zoom)
    return Aligned(warped, b.grey, shared, b_to_a, np.eye(3))


def refine_plane(a: Photo, b: Photo, plane: Homography, where: Floats) -> Refined | None:
    """Track textured patches between the aligned photos and refit, coarsely and then finely."""
    for levels, distance in ((2, 2.0), (1, 1.5), (0, 1.5)):
        frame = align(a, b, plane.matrix, where)
        images = _level_contrast(frame.a), _level_contrast(frame.b)
        starts = _textured_points(frame)
        starts, ends, tried = *_track(*images, starts, starts, levels), len(starts)
        nudge = solve(starts, ends, Fitter(inlier_distance=distance))
        if not isinstance(nudge, Homography):
            return None
        errors = nudge.errors(starts, ends)
        agree = errors <= distance
        if agree.sum() < MIN_PATCHES:
            return None
        a_to_b = frame.to_b @ nudge.matrix @ np.linalg.inv(frame.to_a)
        plane, where = Homography(a_to_b / a_to_b[2, 2]), project(frame.to_a, starts[agree])
    return Refined(plane, where, tried, float(np.median(errors[agree])))


def plane_fits_pixels(a: Photo, b: Photo, plane: Homography, xy_a: Floats) -> Mask:
    """Whether each point's patch looks like the one to which the plane sends it."""
    frame = align(a, b, plane.matrix, xy_a)
    xy = project(np.linalg.inv(frame.to_a), xy_a)
    return _look_alike(_level_contrast(frame.a), _level_contrast(frame.b), xy, xy, WINDOW)


def refine_matches(a: Photo, b: Photo, xy_a: Floats, xy_b: Floats) -> tuple[Floats, Floats]:
    """Matches with depth, each moved to where its two patches agree best. Those that stray go."""
    similarity = cv2.estimateAffinePartial2D(xy_a, xy_b, method=cv2.LMEDS)[0]
    frame = align(a, b, np.vstack([similarity, [0, 0, 1]]), xy_a)
    starts, guesses = (
        project(np.linalg.inv(frame.to_a), xy_a),
        project(np.linalg.inv(frame.to_b), xy_b),
    )
    starts, ends = _track(
        _level_contrast(frame.a), _level_contrast(frame.b), starts, guesses, 0, window=11
    )
    return project(frame.to_a, starts), project(frame.to_b, ends)


def _warp(
    photo: Photo, from_frame: Floats, size: tuple[int, int], zoom: float
) -> tuple[Array, Array]:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    smooth = blur(photo.grey, 0.5 * min(zoom**2 - 1, 100) ** 0.5)
    warped = cv2.warpPerspective(smooth, from_frame, size, None, flags, cv2.BORDER_REPLICATE)
    return warped, cv2.warpPerspective(np.ones_like(smooth), from_frame, size, flags=flags)


def _level_contrast(grey: Array) -> Array:
    """Even out brightness and contrast, which Lucas-Kanade takes to be equal in both photos."""
    detail = blur(grey.astype(np.float32), 1.0)
    detail -= cv2.blur(detail, (WINDOW, WINDOW))
    contrast = np.sqrt(cv2.blur(detail * detail, (WINDOW, WINDOW)).clip(0)) + 1
    return np.asarray((128 + 40 * detail / contrast).clip(0, 255), np.uint8)


def _textured_points(frame: Aligned) -> Floats:
    inside = cv2.erode(frame.shared, np.ones((WINDOW, WINDOW), np.uint8), borderValue=0)
    spacing = max((cv2.countNonZero(inside) / PATCHES) ** 0.5 * 0.7, 4)
    found = cv2.goodFeaturesToTrack(frame.a, PATCHES, 0.001, spacing, mask=inside, blockSize=7)
    return np.empty((0, 2)) if found is None else np.asarray(found, float).reshape(-1, 2)


def _track(
    a: Array, b: Array, starts: Floats, guesses: Floats, levels: int, window: int = WINDOW
) -> tuple[Floats, Floats]:
    """The points that Lucas-Kanade follows to a patch that looks the same, and where to."""
    if not len(starts):
        return starts, guesses
    tracked, found, _ = cv2.calcOpticalFlowPyrLK(
        a,
        b,
        starts.astype(np.float32),
        guesses.astype(np.float32),
        winSize=(window, window),
        maxLevel=levels,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    ends = np.asarray(tracked, float).reshape(-1, 2)
    good = (found.ravel() == 1) & _look_alike(a, b, starts, ends, window)
    good &= np.hypot(*(ends - guesses).T) < 3 * 3**levels
    return starts[good], ends[good]


def _look_alike(a: Array, b: Array, xy_a: Floats, xy_b: Floats, window: int) -> Mask:
    here, there = (
        standardise(sample(image, grid(xy, 11, window / 11)).reshape(-1, 121).astype(np.float32))
        for image, xy in ((a, xy_a), (b, xy_b))
    )
    return np.asarray((here * there).mean(axis=1) > MIN_CORRELATION)
