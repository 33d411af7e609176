"""A key from pairs of points that someone clicked."""

from itertools import combinations

import cv2
import numpy as np

from featcore.base.arrays import Array, Floats
from featcore.base.delimited import csv_rows, pair_columns, read_columns
from featcore.base.errors import InputError
from featcore.images.coordinates import jacobians
from featcore.images.photo import Photo
from featcore.keys.geometry.anchors import Anchors
from featcore.keys.geometry.curves import Curves
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.keys.kinds.epipolar import EpipolarKey
from featcore.keys.kinds.homography import HomographyKey, as_homography
from featcore.keys.reading.formats import KeyInput
from featcore.matching.fitting import least_squares_fit
from featcore.matching.models import Fundamental, Homography, Model

MIN_PAIRS = 4
MAX_PAIRS, MAX_LISTED = 24, 50_000
MIN_FOR_LINES = 10
STEADY = 0.002  # of a photo's side: how near to its mark a hand clicks
MIN_SLACK = 2.0  # px: a few clicks fit their own lines better than those fit the photos


def key_from_clicks(xy_a: Floats, xy_b: Floats, b: Photo) -> AnswerKey:
    """A homography if one explains the pairs, or they are few; or else their epipolar lines.

    Both are least-squares fits: every pair counts, so a misplaced one shows in its residual.
    """
    clicked = Anchors(xy_a, xy_b)
    plane = lines = None
    if len(clicked) >= MIN_FOR_LINES:
        plane = least_squares_fit(xy_a, xy_b, "homography")
        lines = least_squares_fit(xy_a, xy_b, "fundamental")
    through = f"through {len(clicked)} clicked pairs."
    if plane is None or not isinstance(lines, Fundamental):
        plane = Homography(_through_few(xy_a[:MAX_PAIRS], xy_b[:MAX_PAIRS]))
    elif _residual(plane, clicked) > STEADY * max(b.original_size):
        slack = max(2 * _residual(lines, clicked), MIN_SLACK)
        reason = f"Epipolar lines {through}"
        return EpipolarKey(
            Curves(lines), slack=slack, is_fitted=True, clicked=clicked, reason=reason
        )
    reason = f"A homography {through}"
    return HomographyKey(as_homography(plane.matrix), clicked=clicked, reason=reason)


def _residual(model: Model, clicked: Anchors) -> float:
    """Of all but the worst tenth."""
    return float(np.percentile(model.errors(clicked.xy_a, clicked.xy_b), 90))


def _through_few(xy_a: Floats, xy_b: Floats) -> Floats:
    if len(xy_a) < MIN_PAIRS:
        raise InputError(
            f"A homography needs {MIN_PAIRS} pairs; click {MIN_PAIRS - len(xy_a)} more."
        )
    for side, xy in (("A", xy_a), ("B", xy_b)):
        if not _spans_a_plane(xy):
            raise InputError(f"Too many of the points in {side} lie on one line. Add another pair.")
    matrix = as_homography(cv2.findHomography(xy_a, xy_b)[0])
    if len(np.unique(np.sign(np.linalg.det(jacobians(matrix, xy_a))))) > 1:
        raise InputError("These pairs would fold the photo over. Were two of them mixed up?")
    return matrix


def _spans_a_plane(xy: Floats) -> bool:
    """Whether some four of the points have no three in line."""
    fours = xy[np.array(list(combinations(range(len(xy)), 4)))]
    triangles = fours[:, list(combinations(range(4), 3))]
    areas = np.abs(np.linalg.det(triangles[:, :, 1:] - triangles[:, :, :1]))
    return bool(areas.min(axis=1).max() > 0.01 * np.ptp(xy, axis=0).max() ** 2)


def key_from_list(given: KeyInput) -> AnswerKey | None:
    """From rows of x_a, y_a, x_b, y_b."""
    if (rows := _by_header(given.text)) is None:
        try:
            rows = given.table[1]
        except InputError:  # no table of numbers, but perhaps another kind's text
            return None
    if rows.ndim != 2 or rows.shape[1] != 4 or len(rows) < MIN_PAIRS or _is_transform(rows):
        return None
    if len(rows) > MAX_LISTED:
        raise InputError(f"A key may have up to {MAX_LISTED:,} pairs. Are these your matches?")
    xy_a, xy_b = np.hsplit(rows.astype(float), 2)
    for side, xy, photo in (("A", xy_a, given.a), ("B", xy_b, given.b)):
        if (bad := np.flatnonzero(~((xy >= -1) & (xy <= photo.original_size)).all(axis=1))).size:
            raise InputError(
                f"Pair {bad[0] + 1} is no point of photo {side}. A row is x_a y_a x_b y_b."
            )
    return key_from_clicks(xy_a, xy_b, given.b)


def _by_header(text: str) -> Array | None:
    rows = csv_rows(text)
    for start, (_, cells) in enumerate(rows[:10], 1):
        if columns := pair_columns(cells):
            pairs = read_columns(rows[start:], columns, len(cells))
            if len(pairs) < MIN_PAIRS:
                raise InputError(f"A key needs {MIN_PAIRS} pairs, not {len(pairs)}.")
            return pairs
    return None


def _is_transform(rows: Array) -> bool:
    return len(rows) == 4 and not rows[3, :3].any()
