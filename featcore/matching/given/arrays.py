"""The arrays in which matchers give their matches, checked and brought to one form."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from featcore.base.arrays import Array, Floats, Integers
from featcore.base.errors import InputError
from featcore.features.precomputed.arrays import without_batch
from featcore.features.precomputed.files import SIDE_NAMES
from featcore.matching.given.points import GivenMatches

MAX_POINTS = 50_000
POINT_NAMES = [
    (stem + a, stem + b)
    for stem in ("keypoints", "mkpts", "kpts", "points", "pts")
    for a, b in (*SIDE_NAMES[:3], ("a", "b"))
]
INDEX_NAMES = ("matches0", "matches", "matches01")
# In order of preference. A distance is better the lower it is.
MERIT_NAMES = {
    **dict.fromkeys(("confidence", "confidences", "conf", "mconf", "certainty"), "confidence"),
    **dict.fromkeys(("matching_scores0", "match_confidence"), "confidence"),
    **dict.fromkeys(("distance", "distances", "dist", "dists", "cost"), "distance"),
    **dict.fromkeys(("scores", "score"), "confidence"),
}


def from_named(names: Collection[str], get: Callable[[str], Array]) -> GivenMatches:
    """Point pairs, as LoFTR and RoMa give them, or keypoints with indices, as LightGlue does."""
    sides = next((each for each in POINT_NAMES if all(name in names for name in each)), None)
    if sides is None:
        raise InputError(
            "It must hold keypoints0 and keypoints1, row for row or with matches0, but holds: "
            f"{', '.join(names)[:120] or 'nothing'}."
        )
    xy_a, xy_b = (_points(get(name), name) for name in sides)
    indices = next((name for name in INDEX_NAMES if name in names), None)
    rows = _rows(get(indices), indices, len(xy_a), len(xy_b)) if indices else _paired(xy_a, xy_b)
    exists = (rows >= 0).all(axis=1)
    offered = [name for name in MERIT_NAMES if name in names]
    if not offered:
        return GivenMatches(xy_a, xy_b, rows[exists], np.ones(exists.sum()))
    name = next((each for each in offered if get(each).size == len(rows)), offered[0])
    if len(merit := get(name).astype(float).ravel()) != len(rows):
        raise InputError(f"{name} has {len(merit)} values, for {len(rows)} matches.")
    if not (np.abs(merit := merit[exists]) < 1e15).all():
        raise InputError(f"{name} contains NaN or infinity.")
    if MERIT_NAMES[name] == "distance" and (merit < 0).any():
        raise InputError(f"{name} has values below 0, which no distance can.")
    return GivenMatches(xy_a, xy_b, rows[exists], merit, MERIT_NAMES[name])


def from_columns(columns: Sequence[Array]) -> GivenMatches:
    """The points of A, those of B, and perhaps their confidence."""
    if len(columns) not in (2, 3):
        raise InputError(
            "Matches must be (points_a, points_b) or (points_a, points_b, confidence)."
        )
    named = dict(zip(("keypoints0", "keypoints1", "confidence"), columns, strict=False))
    return from_named(named, named.__getitem__)


def from_table(table: Array) -> GivenMatches:
    if table.ndim != 2 or table.shape[1] not in (4, 5):
        raise InputError(
            "A table of matches has the columns x_a, y_a, x_b, y_b and perhaps confidence, "
            f"but this one has the shape {table.shape}."
        )
    return from_columns([table[:, :2], table[:, 2:4], *table[:, 4:].T])


def _points(array: Array, name: str) -> Floats:
    points = without_batch(array) if array.size else np.empty((0, 2))
    points = points.T if points.ndim == 2 and len(points) == 2 < points.shape[1] else points
    if points.ndim != 2 or points.shape[1] != 2:
        raise InputError(f"{name} must have the shape (n, 2), not {array.shape}.")
    if len(points) > MAX_POINTS:
        raise InputError(f"{name} has {len(points):,} points; the limit is {MAX_POINTS:,}.")
    if (bad := np.flatnonzero(~(np.abs(points.astype(float)) < 1e15).all(axis=1))).size:
        raise InputError(f"{name} contains NaN or infinity, first in row {bad[0] + 1}.")
    return points.astype(float)


def _paired(xy_a: Floats, xy_b: Floats) -> Integers:
    if len(xy_a) != len(xy_b):
        raise InputError(
            f"It has {len(xy_a)} points of A and {len(xy_b)} of B, and no matches0 to pair them."
        )
    return np.arange(len(xy_a)).repeat(2).reshape(-1, 2)


def _rows(array: Array, name: str, count_a: int, count_b: int) -> Integers:
    """From a partner for each keypoint of A, or from (n, 2) pairs of rows."""
    is_pairs = array.ndim >= 2 and array.shape[-1] == 2 and name != "matches0"
    if is_pairs or not array.size:
        rows = array.reshape(-1, 2)
    elif array.size == count_a:
        rows = np.column_stack([np.arange(count_a), array.ravel()])
    else:
        raise InputError(f"{name} has {array.size} entries, for {count_a} keypoints of A.")
    if len(rows) > MAX_POINTS:
        raise InputError(f"{name} has {len(rows):,} matches; the limit is {MAX_POINTS:,}.")
    if not ((rows == np.rint(rows)) & (rows >= -1) & (rows < (count_a, count_b))).all():
        raise InputError(f"{name} must hold rows of the keypoints, counted from 0, or −1 for none.")
    return np.asarray(rows, int)
