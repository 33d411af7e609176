"""Array types, the base of the records that pass between stages, and small array helpers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Floats = NDArray[np.floating[Any]]
type Integers = NDArray[np.integer[Any]]
type Mask = NDArray[np.bool_]

MAX_CLOSE_PAIRS = 500_000


class ReadOnly:
    """Makes a frozen dataclass's arrays read-only, so that one cached result can serve everyone."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                view = value.view()  # the caller's own array stays writable
                view.flags.writeable = False
                object.__setattr__(self, name, view)


def fraction(part: Array | float, whole: Array | float) -> Floats:
    """part ÷ whole. A rate with no denominator is undefined (NaN), not 0."""
    return np.divide(part, np.where(whole, whole, np.nan))


def defined(value: Array | float) -> float | None:
    """A plain number, or None for one that is undefined."""
    return float(value) if np.isfinite(value) else None


def pairs_within(a: Floats, b: Floats, radius: float) -> tuple[Integers, Integers]:
    """The rows (i, j) of points a[i] and b[j] at most `radius` apart.

    Where points crowd so that those are over `MAX_CLOSE_PAIRS`, only each a[i]'s nearest.
    """
    from scipy.spatial import KDTree  # slow to import

    tree_a, tree_b = KDTree(a), KDTree(b)
    if len(a) * len(b) > MAX_CLOSE_PAIRS < tree_a.count_neighbors(tree_b, radius):
        distance, nearest = tree_b.query(a, MAX_CLOSE_PAIRS // len(a), distance_upper_bound=radius)
        return np.nonzero(np.isfinite(distance))[0], np.asarray(nearest)[np.isfinite(distance)]
    pairs = tree_a.sparse_distance_matrix(tree_b, radius, output_type="ndarray")
    return pairs["i"], pairs["j"]


def first_at_each(xy: Floats) -> Integers:
    """The rows, in order, at which each distinct point first appears."""
    return np.sort(np.unique(xy @ np.array([1, 1j]), return_index=True)[1])


def one_to_one(xy_a: Floats, xy_b: Floats) -> Integers:
    """The rows of matches that are the first at their pixel of A, and then at theirs of B."""
    rows = first_at_each(np.rint(xy_a))
    return np.asarray(rows[first_at_each(np.rint(xy_b[rows]))])
