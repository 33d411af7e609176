"""Exact nearest and second-nearest neighbours, with the mutual flag, in one blocked pass.

Since |a − b|² = |a|² − 2 a·b + |b|², one matrix product of the rows [a, |a|², 1] and
[−2b, 1, |b|²] gives a block of squared distances. Its row minima are A's neighbours and its column
minima are B's. On bits, the squared Euclidean distance is the Hamming distance.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from featcore.base.arrays import Array, Floats, Integers, Mask, ReadOnly
from featcore.base.errors import InputError
from featcore.base.forks import fork_safe
from featcore.base.threads import CORES, parallel_map, single_threaded_blas
from featcore.features.metrics import for_metric, metric_of

Metric = Literal["euclidean", "hamming"]

BLOCK_ROWS = 256
NONE = -1
# float32 holds whole numbers exactly up to 2²⁴, and no partial sum exceeds four squared norms.
EXACT_NORM = 2**22
# A squared distance below this fraction of the squared norms has too few digits left in float32.
DOUBTFUL = 1e-3


@dataclass(frozen=True, eq=False)
class Neighbours(ReadOnly):
    """One row for each descriptor of A. A neighbour that does not exist is −1, infinitely far."""

    nearest: Integers
    second: Integers
    d1: Floats
    d2: Floats
    mutual: Mask
    """Whether the nearest neighbour's own nearest neighbour in A is this row."""

    def __len__(self) -> int:
        return len(self.nearest)


@fork_safe
def nearest_neighbours(
    descriptors_a: ArrayLike, descriptors_b: ArrayLike, metric: Metric | None = None
) -> Neighbours:
    """Find the two nearest rows of B for every row of A, exactly.

    Parameters
    ----------
    descriptors_a, descriptors_b : (N, D) and (M, D) array_like
    metric : {"euclidean", "hamming"}, optional
        By default, binary descriptors (bits, 32 or 61 bytes of any type, or under 64 of uint8) are
        compared by Hamming distance, and all others by Euclidean distance, unsquared. Lengths that
        could be either, such as 64 bytes, need it.

    Returns
    -------
    neighbours : Neighbours
        Arrays of shape (N,): the rows ``nearest`` and ``second``, their distances ``d1`` and
        ``d2``, and whether the match is ``mutual``. Ties go to the lower index. A neighbour that
        does not exist is -1, infinitely far.

    Examples
    --------
    >>> import featcore
    >>> found = featcore.nearest_neighbours([[0.0, 0], [6, 8]], [[3.0, 4], [6, 8]])
    >>> found.nearest, found.d1, found.mutual
    (array([0, 1]), array([5., 0.]), array([ True,  True]))
    """
    a, b = np.asarray(descriptors_a), np.asarray(descriptors_b)
    for name, each in (("A", a), ("B", b)):
        if each.ndim != 2 or each.dtype.kind not in "buif":
            raise InputError(f"The descriptors of {name} must be numbers, one row a keypoint.")
        if not np.isfinite(each).all():
            raise InputError(f"The descriptors of {name} contain NaN or infinity.")
    return two_nearest(*for_metric(a, b, metric or "auto"))


def two_nearest(descriptors_a: Array, descriptors_b: Array) -> Neighbours:
    """`nearest_neighbours`, for descriptors whose type shows their metric."""
    a, b, metric = _as_vectors(descriptors_a, descriptors_b)
    if not len(a) or not len(b):
        nobody, far = np.full(len(a), NONE), np.full(len(a), np.inf)
        return Neighbours(nobody, nobody, far, far, np.zeros(len(a), bool))

    search = _search_whole_numbers(a, b) or _search_with_rounding(a, b)
    d1, d2 = search.squared if metric == "hamming" else np.sqrt(search.squared)
    nearest, second = search.indices
    return Neighbours(nearest, np.where(np.isfinite(d2), second, NONE), d1, d2, search.mutual)


def farthest_distances(descriptors_a: Array, descriptors_b: Array) -> Floats:
    """Each row of A's distance to the farthest row of B; infinite where B has none."""
    a, b, metric = _as_vectors(descriptors_a, descriptors_b)
    if not len(a) or not len(b):
        return np.full(len(a), np.inf)
    search = _search_about_one_row(a, b)
    search.columns *= -1  # the nearest by negated distance is the farthest
    search.run()
    squared = np.abs(search.squared[0])
    return np.asarray(squared if metric == "hamming" else np.sqrt(squared))


def nearest_distances(
    descriptors_a: Array, descriptors_b: Array, barred: tuple[Integers, Integers]
) -> Floats:
    """Each row of A's distance to the nearest row of B, leaving out the `barred` pairs."""
    a, b, metric = _as_vectors(descriptors_a, descriptors_b)
    if not len(a):
        return np.empty(0)
    search, nearest = _search_about_one_row(a, b), np.empty(len(a), int)
    with single_threaded_blas:
        for start in range(0, len(a), BLOCK_ROWS):
            block = search.rows[start : start + BLOCK_ROWS] @ search.columns.T
            here = barred[0] // BLOCK_ROWS == start // BLOCK_ROWS
            block[barred[0][here] - start, barred[1][here]] = np.inf
            nearest[start : start + BLOCK_ROWS] = block.argmin(axis=1)
    squared = ((a.astype(float) - b[nearest]) ** 2).sum(axis=1)
    squared[np.bincount(barred[0], minlength=len(a)) == len(b)] = np.inf
    return np.asarray(squared if metric == "hamming" else np.sqrt(squared))


def _search_about_one_row(a: Array, b: Array) -> _Search:
    """Moving the origin to a row keeps norms small, and whole numbers whole."""
    centre = b[0].astype(np.result_type(b, np.float32))
    return _Search(a - centre, b - centre, centre.dtype.type)


def _search_whole_numbers(a: Array, b: Array) -> _Search | None:
    """Search descriptors whose products are exact in float32, as SIFT's and bits are."""
    if a.dtype.kind == "f" and not all((each == np.rint(each)).all() for each in (a, b)):
        return None
    search = _Search(a, b, np.float32)
    if search.largest_norm > EXACT_NORM:
        return None
    search.run()
    return search


def _search_with_rounding(a: Array, b: Array) -> _Search:
    """Search descriptors whose products float32 rounds, and measure the winners directly."""
    centre = b.mean(axis=0)  # smaller norms leave more digits for the distances
    search = _Search(a - centre, b - centre, np.float32)
    if fits := 1e-20 < search.largest_norm < 1e30:
        search.run()
    if not fits or (search.squared[1] < DOUBTFUL * search.rows[:, -2]).any():
        search = _Search(a.astype(float) - centre, b.astype(float) - centre, np.float64)
        search.run()
    for winners, squared in zip(search.indices[: len(b)], search.squared, strict=False):
        difference = a.astype(centre.dtype, copy=False) - b[winners]
        squared[:] = np.einsum("ij,ij->i", difference, difference)
    swapped = search.squared[1] < search.squared[0]
    search.indices[:, swapped] = search.indices[::-1, swapped]
    search.squared[:, swapped] = search.squared[::-1, swapped]
    return search


class _Search:
    """One pass over all squared distances, each core taking a stretch of A's rows."""

    def __init__(self, a: Array, b: Array, dtype: type[np.floating]) -> None:
        self.rows, self.columns = _with_norms(a, dtype), _with_norms(b, dtype)
        self.largest_norm = max(self.rows[:, -2].max(), self.columns[:, -2].max())
        self.columns[:, :-2] *= -2
        self.columns[:, -2:] = self.columns[:, :-3:-1]
        self.indices = np.empty((2, len(a)), np.intp)
        self.squared = np.empty((2, len(a)))
        self.mutual = np.zeros(len(a), bool)

    def run(self) -> None:
        count = len(self.rows)
        stretches = np.array_split(np.arange(count), min(CORES, -(-count // BLOCK_ROWS)))
        # One allocation, because a large one gets huge pages and so far fewer page faults.
        buffers = np.empty((len(stretches), BLOCK_ROWS, len(self.columns)), self.rows.dtype)
        with single_threaded_blas:
            scans = parallel_map(lambda job: self._scan(*job), zip(stretches, buffers, strict=True))
        minima, owners = zip(*scans, strict=True)
        owner = np.choose(np.argmin(minima, axis=0), owners)
        self.mutual[owner[owner != NONE]] = True

    def _scan(self, stretch: Integers, buffer: Array) -> tuple[Array, Integers]:
        """Fill in these rows. Returns each column's minimum, and its row if that is mutual."""
        column_minimum = np.full(len(self.columns), np.inf, self.rows.dtype)
        owner = np.full(len(self.columns), NONE)
        for start in range(stretch[0], stretch[-1] + 1, BLOCK_ROWS):
            here = slice(start, min(start + BLOCK_ROWS, stretch[-1] + 1))
            local = np.arange(here.stop - start)
            block = np.matmul(self.rows[here], self.columns.T, out=buffer[: len(local)])
            nearest = block.argmin(axis=1)
            smallest = block[local, nearest]

            # argmin down every column is slow, so it runs only on those a row could be mutual with.
            minimum = block.min(axis=0)
            improved = minimum < column_minimum
            np.minimum(column_minimum, minimum, out=column_minimum)
            owner[improved] = NONE
            hopeful = local[improved[nearest] & (smallest == minimum[nearest])]
            hopeful = hopeful[block.T[nearest[hopeful]].argmin(axis=1) == hopeful]
            owner[nearest[hopeful]] = start + hopeful

            block[local, nearest] = np.inf
            second = block.argmin(axis=1)
            self.indices[:, here] = nearest, second
            self.squared[:, here] = smallest, block[local, second]
        return column_minimum, owner


def _with_norms(vectors: Array, dtype: type[np.floating]) -> Array:
    """The rows [v, |v|², 1]."""
    rows = np.ones((len(vectors), vectors.shape[1] + 2), dtype)
    with np.errstate(over="ignore"):  # an infinite norm sends the search to float64
        rows[:, :-2] = vectors
    rows[:, -2] = np.einsum("ij,ij->i", rows[:, :-2], rows[:, :-2])
    return rows


def _as_vectors(a: Array, b: Array) -> tuple[Array, Array, str]:
    metric = metric_of(a)
    a, b = (np.unpackbits(each, axis=1) if each.dtype == np.uint8 else each for each in (a, b))
    return a, b, metric
