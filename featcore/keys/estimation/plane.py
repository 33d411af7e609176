"""Refining a fit on the pixels, so that it no longer leans towards the features that began it."""

from dataclasses import dataclass

import cv2
import numpy as np

from featcore.base.arrays import Array, Floats
from featcore.images.coordinates import hull_area, jacobians, project
from featcore.images.patches import blur, grid, sample, standardise
from featcore.images.photo import Photo
from featcore.matching.fitting import Fitter, solve
from featcore.matching.models import Homography

WINDOW = 21  # px: Lucas-Kanade's usual patch, which survives blur and noise
PATCHES = 500  # more take longer, and fix eight unknowns no better
MIN_CORRELATION = 0.6  # low, since a patch has only to stay on the plane, not to find it
MIN_PATCHES = 12  # three times the four that fix a homography
MIN_CONFIRMED, MIN_SPREAD = 0.1, 0.3  # of the patches, and of their area: more than a poster
STEPS = ((2, 2.0), (1, 1.5), (0, 1.5))  # pyramid levels, and px within which a patch agrees
MIN_TEXTURE = 0.001  # of the best corner's, so that faint surfaces get patches too
SAMPLES = 11  # along a patch's side, at which it is compared: about every other pixel
LEAP = 3  # px, times three for each level: a patch that moves further has found another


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
    spread: float
    """The area that they span ÷ the area that all those tried span."""
    residual: float

    @property
    def confirmed(self) -> float:
        return len(self.xy_a) / self.tried

    @property
    def is_widespread(self) -> bool:
        """Confirmed across the overlap, and not only on one poster or logo."""
        return self.confirmed >= MIN_CONFIRMED and self.spread >= MIN_SPREAD

    def __str__(self) -> str:
        return (
            f"{len(self.xy_a)} of {self.tried} patches across the overlap confirm the homography, "
            f"to {self.residual:.2f} px."
        )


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
    for levels, distance in STEPS:
        frame = align(a, b, plane.matrix, where)
        images = _level_contrast(frame.a), _level_contrast(frame.b)
        tried = _textured_points(frame)
        starts, ends = _track(*images, tried, levels)
        nudge = solve(starts, ends, Fitter(inlier_distance=distance))
        if not isinstance(nudge, Homography):
            return None
        errors = nudge.errors(starts, ends)
        agree = errors <= distance
        if agree.sum() < MIN_PATCHES:
            return None
        a_to_b = frame.to_b @ nudge.matrix @ np.linalg.inv(frame.to_a)
        plane, where = Homography(a_to_b / a_to_b[2, 2]), project(frame.to_a, starts[agree])
    spread = hull_area(starts[agree]) / max(hull_area(tried), 1)
    return Refined(plane, where, len(tried), spread, float(np.median(errors[agree])))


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
    found = cv2.goodFeaturesToTrack(
        frame.a, PATCHES, MIN_TEXTURE, spacing, mask=inside, blockSize=7
    )
    return np.empty((0, 2)) if found is None else np.asarray(found, float).reshape(-1, 2)


def _track(a: Array, b: Array, starts: Floats, levels: int) -> tuple[Floats, Floats]:
    """The points that Lucas-Kanade follows to a patch that looks the same, and where to."""
    if not len(starts):
        return starts, starts
    points = starts.astype(np.float32)
    tracked, found, _ = cv2.calcOpticalFlowPyrLK(
        a, b, points, points.copy(), winSize=(WINDOW, WINDOW), maxLevel=levels
    )
    ends = np.asarray(tracked, float).reshape(-1, 2)
    patches = (
        sample(image, grid(xy, SAMPLES, WINDOW / SAMPLES)) for image, xy in ((a, starts), (b, ends))
    )
    here, there = (standardise(each.reshape(-1, SAMPLES**2).astype(np.float32)) for each in patches)
    good = (found.ravel() == 1) & ((here * there).mean(axis=1) > MIN_CORRELATION)
    good &= np.hypot(*(ends - starts).T) < LEAP * 3**levels
    return starts[good], ends[good]
