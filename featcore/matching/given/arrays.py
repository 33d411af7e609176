"""The arrays in which matchers give their matches, checked and brought to one form."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from featcore.base.arrays import Array, Floats, Integers
from featcore.base.errors import InputError
from featcore.features.precomputed.arrays import without_batch
from featcore.features.precomputed.files import SIDE_NAMES, as_numbers
from featcore.matching.given.points import GivenMatches

MAX_POINTS = 50_000

type Offered = Mapping[str, Callable[[], Array]]
"""The arrays that may be the matches’ merit, by name, read when called."""


def _both(*stems: str, end: str = "") -> list[tuple[str, str]]:
    sides = (*SIDE_NAMES[:3], ("a", "b"))
    return [(stem + a + end, stem + b + end) for stem in stems for a, b in sides]


KEYPOINT_NAMES = _both("keypoints", "kpts", "all_kpts", "points", "pts")
MATCHED_NAMES = [
    *_both("mkpts", end="_f"),
    *_both("mkpts", "m_kpts", "matched_kpts", "mkeypoints", "matched_keypoints"),
    *_both("mkpts", end="_c"),
]
TABLE_NAMES = ("matches", "warp", "arr_0")
INDEX_NAMES = ("matches0", "matches", "matches01")
# In order of preference. A distance is better the lower it is.
MERIT_NAMES = {
    **dict.fromkeys(("confidence", "confidences", "conf", "mconf", "certainty"), "confidence"),
    **dict.fromkeys(("matching_scores0", "match_confidence"), "confidence"),
    **dict.fromkeys(("distance", "distances", "dist", "dists", "cost"), "distance"),
    **dict.fromkeys(("matching_scores", "matching_score", "match_scores"), "confidence"),
    **dict.fromkeys(("mscores0", "mscores", "scores", "score", "similarity"), "confidence"),
    **dict.fromkeys(("ratio", "ratios"), "distance"),
}


def from_named(arrays: Mapping[str, Any], without: Collection[str] = ()) -> GivenMatches:
    """Point pairs, as LoFTR and RoMa give them, or keypoints with indices, as LightGlue does."""
    names = [name for name in arrays if name not in without]

    def get(name: str) -> Array:
        return as_numbers(arrays[name])

    def among(pairs: list[tuple[str, str]]) -> tuple[str, str] | None:
        return next((each for each in pairs if set(each) <= set(names)), None)

    indices = next((name for name in INDEX_NAMES if name in names), None)
    offered = {name: partial(get, name) for name in MERIT_NAMES if name in names}
    keypoints, matched = among(KEYPOINT_NAMES), among(MATCHED_NAMES)
    # Wrappers of several matchers save all keypoints beside the matched ones.
    if sides := (keypoints if indices else None) or matched or keypoints:
        xy_a, xy_b = (_points(get(name), name) for name in sides)
        if indices and (sides == keypoints or len(xy_a) != len(xy_b)):
            rows = _rows(get(indices), indices, len(xy_a), len(xy_b))
        elif not (matched or offered) and any(name.startswith("descriptors") for name in names):
            raise InputError("It holds descriptors, and no matches. Give it as features.")
        else:
            rows = _paired(xy_a, xy_b)
        return _with_merit(xy_a, xy_b, rows, offered)
    if table := next((name for name in (*TABLE_NAMES, *names[:1]) if name in names), None):
        values = without_batch(get(table))
        if values.shape[-1:] in ((4,), (5,)):
            return from_table(values, offered)
    raise InputError(
        "It must hold keypoints0 and keypoints1, row for row or with matches0, but holds: "
        f"{', '.join(names)[:120] or 'nothing'}."
    )


def _with_merit(xy_a: Floats, xy_b: Floats, rows: Integers, offered: Offered) -> GivenMatches:
    """It has a value for each row, or for each that has a partner."""
    exists = (rows >= 0).all(axis=1)
    if not offered:
        return GivenMatches(xy_a, xy_b, rows[exists], np.ones(exists.sum()))
    sizes = {name: get().size for name, get in offered.items()}
    name = next((each for each in sizes if sizes[each] in (len(rows), exists.sum())), None)
    if name is None:
        name, size = next(iter(sizes.items()))
        raise InputError(f"{name} has {size} values, for {len(rows)} matches.")
    merit = offered[name]().astype(float).ravel()  # bytes would wrap around when negated
    if not (np.abs(merit := merit[exists] if len(merit) == len(rows) else merit) < 1e15).all():
        raise InputError(f"{name} contains NaN or infinity.")
    if MERIT_NAMES[name] == "distance" and (merit < 0).any():
        raise InputError(f"{name} has values below 0, which no distance can.")
    return GivenMatches(xy_a, xy_b, rows[exists], merit, MERIT_NAMES[name])


def from_columns(columns: Sequence[Array]) -> GivenMatches:
    """The points of A, those of B, and perhaps their confidence. RoMa joins the first two."""
    if len(columns) == 2 and columns[0].shape[-1:] == (4,) and columns[0].ndim > columns[1].ndim:
        return from_named({"matches": columns[0], "confidence": columns[1]})
    if len(columns) not in (2, 3):
        raise InputError(
            "Matches must be (points_a, points_b) or (points_a, points_b, confidence)."
        )
    return from_named(dict(zip(("keypoints0", "keypoints1", "confidence"), columns, strict=False)))


def from_table(table: Array, offered: Offered | None = None) -> GivenMatches:
    table = without_batch(table)
    if table.ndim != 2 or table.shape[1] not in (4, 5):
        hint = " Of a dense warp, save the matches that RoMa's sample() draws." * (table.ndim > 2)
        raise InputError(
            "A table of matches has the columns x_a, y_a, x_b, y_b and perhaps confidence, "
            f"but this one has the shape {table.shape}.{hint}"
        )
    xy_a, xy_b = _points(table[:, :2], "The table"), _points(table[:, 2:4], "The table")
    fifth = {"confidence": lambda: table[:, 4]} if table.shape[1] == 5 else {}
    return _with_merit(xy_a, xy_b, _paired(xy_a, xy_b), offered or fifth)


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
