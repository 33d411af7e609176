"""Exact nearest and second-nearest neighbours, with the mutual flag, in one blocked pass.

The row minima of a block of squared distances are A's neighbours, and its column minima are B's.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from featcore.base.arrays import Array, Floats, Integers, Mask, ReadOnly
from featcore.base.errors import InputError
from featcore.base.forks import fork_safe
from featcore.base.threads import CORES, parallel_map, single_threaded_blas
from featcore.features.metrics import for_metric, metric_of
from featcore.matching.products import BitProduct, ByteProduct, FloatProduct, Product

type Metric = Literal["euclidean", "hamming"]

NONE = -1
MIN_STRETCH = 256  # rows that are worth a thread
MAX_BYTES = 8192  # in a descriptor, for sums of their products to fit in 32 bits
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
    a, b, metric = descriptors_a, descriptors_b, metric_of(descriptors_a)
    if not len(a) or not len(b):
        nobody, far = np.full(len(a), NONE), np.full(len(a), np.inf)
        return Neighbours(nobody, nobody, far, far, np.zeros(len(a), bool))

    search = _Search(exact) if (exact := _exact_product(a, b)) else _search_with_rounding(a, b)
    d1, d2 = search.squared if metric == "hamming" else np.sqrt(search.squared)
    nearest, second = search.indices
    return Neighbours(nearest, np.where(np.isfinite(d2), second, NONE), d1, d2, search.mutual)


def farthest_distances(descriptors_a: Array, descriptors_b: Array) -> Floats:
    """Each row of A's distance to the farthest row of B; infinite where B has none."""
    a, b, metric = _as_vectors(descriptors_a, descriptors_b)
    if not len(a) or not len(b):
        return np.full(len(a), np.inf)
    search = _Search(_about_one_row(a, b, sign=-1))  # the nearest by negated distance
    squared = np.abs(search.squared[0])
    return np.asarray(squared if metric == "hamming" else np.sqrt(squared))


def nearest_distances(
    descriptors_a: Array, descriptors_b: Array, barred: Callable[[slice], Mask]
) -> Floats:
    """Each row of A's distance to the nearest row of B, leaving out some pairs.

    `barred` marks those for a few rows of A at a time, since they may be most of all pairs.
    """
    a, b, metric = _as_vectors(descriptors_a, descriptors_b)
    if not len(a):
        return np.empty(0)
    product, nearest = _about_one_row(a, b), np.empty(len(a), int)
    size, is_alone = product.block_rows, np.empty(len(a), bool)
    with single_threaded_blas:
        for rows in (slice(start, start + size) for start in range(0, len(a), size)):
            block = product.block(rows)
            block[barred(rows)] = np.inf
            nearest[rows], is_alone[rows] = block.argmin(axis=1), np.isinf(block.min(axis=1))
    squared = ((a.astype(float) - b[nearest]) ** 2).sum(axis=1)
    squared[is_alone] = np.inf
    return np.asarray(squared if metric == "hamming" else np.sqrt(squared))


def _about_one_row(a: Array, b: Array, sign: int = 1) -> Product:
    """Moving the origin to a row keeps norms small, and whole numbers whole."""
    centre = b[0].astype(np.result_type(b, np.float32))
    return FloatProduct(a - centre, b - centre, centre.dtype, sign)


def _exact_product(a: Array, b: Array) -> Product | None:
    """For bits, and for whole numbers that are not too large."""
    if metric_of(a) == "hamming":
        return BitProduct(*(np.packbits(x, axis=1) if x.dtype == bool else x for x in (a, b)))
    if 0 < a.shape[1] <= MAX_BYTES:
        with np.errstate(invalid="ignore"):
            bytes_a, bytes_b = a.astype(np.uint8), b.astype(np.uint8)
        if (a == bytes_a).all() and (b == bytes_b).all():
            return ByteProduct(bytes_a, bytes_b)
    if not all((each == np.rint(each)).all() for each in (a, b)):
        return None
    product = FloatProduct(a, b, np.float32)
    return product if product.largest_norm <= EXACT_NORM else None


def _search_with_rounding(a: Array, b: Array) -> _Search:
    """Search descriptors whose products float32 rounds, and measure the winners directly."""
    centre = b.mean(axis=0)  # smaller norms leave more digits for the distances
    product = FloatProduct(a - centre, b - centre, np.float32)
    search = _Search(product) if 1e-20 < product.largest_norm < 1e30 else None
    if not search or (search.squared[1] < DOUBTFUL * product.rows[:, -2]).any():
        search = _Search(FloatProduct(a.astype(float) - centre, b.astype(float) - centre, float))
    for winners, squared in zip(search.indices[: len(b)], search.squared, strict=False):
        difference = a.astype(centre.dtype, copy=False) - b[winners]
        squared[:] = np.einsum("ij,ij->i", difference, difference)
    swapped = search.squared[1] < search.squared[0]
    search.indices[:, swapped] = search.indices[::-1, swapped]
    search.squared[:, swapped] = search.squared[::-1, swapped]
    return search


class _Search:
    """One pass over all squared distances, each core taking a stretch of A's rows."""

    def __init__(self, product: Product) -> None:
        self.product, count = product, product.shape[0]
        self.indices = np.empty((2, count), np.intp)
        self.squared = np.empty((2, count))
        self.mutual = np.zeros(count, bool)
        stretches = np.array_split(np.arange(count), min(CORES, -(-count // MIN_STRETCH)))
        with single_threaded_blas:
            minima, owners = zip(*parallel_map(self._scan, stretches), strict=True)
        owner = np.choose(np.argmin(minima, axis=0), owners)
        self.mutual[owner[owner != NONE]] = True
        self.squared[self.squared == product.beyond] = np.inf

    def _scan(self, stretch: Integers) -> tuple[Array, Integers]:
        """Fill in these rows. Returns each column's minimum, and its row if that is mutual."""
        product, size = self.product, self.product.block_rows
        column_minimum = np.full(product.shape[1], product.beyond)
        owner = np.full(product.shape[1], NONE)
        for start in range(stretch[0], stretch[-1] + 1, size):
            here = slice(start, min(start + size, stretch[-1] + 1))
            local, block = np.arange(here.stop - start), product.block(here)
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

            block[local, nearest] = product.beyond
            second = block.argmin(axis=1)
            self.indices[:, here] = nearest, second
            self.squared[:, here] = smallest, block[local, second]
        return column_minimum, owner


def _as_vectors(a: Array, b: Array) -> tuple[Array, Array, str]:
    metric = metric_of(a)
    a, b = (np.unpackbits(each, axis=1) if each.dtype == np.uint8 else each for each in (a, b))
    return a, b, metric
