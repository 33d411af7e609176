"""A pattern that fills the photos, such as the rows of a log: it fits at many shifts.

Patches cannot tell those apart, and would take them for depth. Only the whole overlap can.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from featcore.base.arrays import Array, Floats
from featcore.images.coordinates import translation
from featcore.images.patches import blur
from featcore.images.photo import Photo
from featcore.keys.estimation.plane import Aligned, align, refine_plane
from featcore.matching.models import Homography

SHRINK = 2  # times, for the search: lines of text stay apart, and it takes a quarter of the time
SURROUND = 5  # px, beyond which a change of brightness is lighting, not detail
MIN_OVERLAP = 0.15  # of the photo: in less, anything may correlate
APART = 6  # px between two shifts, for them to be rivals
PEAK = 0.4  # correlation in the search, which misses a little by its whole-pixel steps
TRIED = 3  # shifts, the best of each search
PATTERN = 0.6  # correlation at a second shift: brick walls and rows of windows stay below it
CLEAR = 1.5  # times the misfit of the best, which every rival must have: luck gives 1.1
ROUNDING = 0.002  # of misfit, which resampling alone leaves
EXACT = 0.97  # correlation that leaves room for nothing but the plane


@dataclass(frozen=True)
class Pattern:
    plane: Homography | None
    """None if no shift is clearly the best."""


def find_pattern(a: Photo, b: Photo, planes: list[Homography], where: Floats) -> Pattern | None:
    """None if the photos are no such pattern. The `planes` were fitted to the points `where`."""
    if len(_peaks(a.grey, a.grey)) < 2:
        return None
    # A plane through look-alikes may be askew, and screenshots are not.
    starts = planes[0], Homography(b.shrinking @ np.linalg.inv(a.shrinking))
    shifted = [each for start in starts for each in _best_shifts(a, b, start, where)]
    fits: list[tuple[float, Homography]] = []
    for plane in (*planes, *shifted):
        if not (refined := refine_plane(a, b, plane, where)):
            continue
        places = refined.plane.locate(where)
        if all(np.median(each.errors(where, places)) > APART for _, each in fits):
            fits.append((_correlation(align(a, b, refined.plane.matrix, where)), refined.plane))
    if len(fits) < 2:
        return None
    (rival, _), (best, plane) = sorted(fits, key=lambda fit: fit[0])[-2:]
    if rival < PATTERN and best < EXACT:
        return None
    return Pattern(plane if 1 - rival > CLEAR * (1 - best) + ROUNDING else None)


def _best_shifts(a: Photo, b: Photo, plane: Homography, where: Floats) -> list[Homography]:
    """The plane, slid to where the whole photos correlate best."""
    # With their centres together, the aligned photos lose the least of each other.
    to_centre = plane.swapped().locate(b.corners.mean(axis=0)[None])[0] - a.corners.mean(axis=0)
    if not (np.abs(to_centre) < a.size).all():
        return []
    frame = align(a, b, plane.matrix @ translation(to_centre), where)
    from_a, steps = np.linalg.inv(frame.to_a), _peaks(frame.a, frame.b, frame.shared)
    return [Homography(frame.to_b @ translation(each) @ from_a) for each in steps]


def _peaks(a: Array, b: Array, shared: Array | int = 1) -> Floats:
    """The shifts (x, y) from A to B at which their detail correlates, the best first."""
    small = [
        cv2.resize(_detail(each) * shared, None, None, 1 / SHRINK, 1 / SHRINK, cv2.INTER_AREA)
        for each in ((a,) if a is b else (a, b))
    ]
    surface = _correlations(small[0], small[-1])
    is_peak = surface == cv2.dilate(surface, np.ones((2 * APART // SHRINK + 1,) * 2, np.uint8))
    peaks = np.argwhere(is_peak & (surface > PEAK))
    peaks = peaks[np.argsort(-surface[*peaks.T], kind="stable")[:TRIED]]
    return np.asarray(SHRINK * (peaks - np.array(surface.shape) // 2)[:, ::-1], float)


def _correlations(a: Array, b: Array) -> Array:
    """Over the overlap at every shift of B, with no shift in the middle."""
    from scipy import fft  # slow to import

    height, width = a.shape
    shape = [fft.next_fast_len(2 * side, real=True) for side in a.shape]
    of_a = fft.rfft2(a, shape)
    product = fft.irfft2((of_a if a is b else fft.rfft2(b, shape)) * of_a.conj(), shape)
    down, across = np.arange(1 - height, height), np.arange(1 - width, width)
    in_b = _sums_in_overlap(b**2)
    in_a = (in_b if a is b else _sums_in_overlap(a**2))[::-1, ::-1]
    overlap = np.outer(1 - np.abs(down) / height, 1 - np.abs(across) / width)
    has_detail = np.minimum(in_a / (in_a.max() + 1), in_b / (in_b.max() + 1)) >= MIN_OVERLAP
    correlation = product[down][:, across] / np.sqrt((in_a * in_b).clip(1))
    return np.asarray(correlation * (has_detail & (overlap >= MIN_OVERLAP)), np.float32)


def _sums_in_overlap(values: Array) -> Array:
    """Over the part of B that A covers, at every shift."""
    for axis in (0, 1):
        running = np.moveaxis(values.cumsum(axis), axis, 0)
        values = np.moveaxis(np.concatenate([running, running[-1] - running[:-1]]), 0, axis)
    return values


def _correlation(frame: Aligned) -> float:
    inside = cv2.erode(frame.shared, np.ones((4 * SURROUND,) * 2, np.uint8), borderValue=0) > 0
    a, b = (_detail(blur(each, 1))[inside] for each in (frame.a, frame.b))
    return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-9))


def _detail(grey: Array) -> Array:
    values = grey.astype(np.float32)
    return np.asarray(values - blur(values, SURROUND))
