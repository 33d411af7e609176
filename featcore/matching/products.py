"""Three ways to a block of squared distances. This is the only part of the search that varies.

Since |a − b|² = |a|² − 2 a·b + |b|², one product of the rows [a, |a|², 1] and [−2b, 1, |b|²] gives
them for any numbers. Bytes and bits go faster as they are, through numkong, and exactly.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numkong
import numpy as np

from featcore.base.arrays import Array


class Product(ABC):
    block_rows: ClassVar[int] = 128
    """As many as keep a block in the processor's cache."""
    beyond: ClassVar[float] = np.iinfo(np.int32).max
    """More than any distance."""

    def __init__(self, a: Array, b: Array) -> None:
        self.shape = len(a), len(b)

    @abstractmethod
    def block(self, rows: slice) -> Array:
        """The distances from these rows of A to every row of B."""


class FloatProduct(Product):
    block_rows, beyond = 256, np.inf

    def __init__(self, a: Array, b: Array, dtype: Any, sign: int = 1) -> None:
        super().__init__(a, b)
        self.rows, self.columns = _with_norms(a, dtype), _with_norms(b, dtype)
        self.largest_norm = max(self.rows[:, -2].max(), self.columns[:, -2].max())
        self.columns[:, :-2] *= -2
        self.columns[:, -2:] = self.columns[:, :-3:-1]
        self.columns *= sign

    def block(self, rows: slice) -> Array:
        return np.asarray(self.rows[rows] @ self.columns.T)


class ByteProduct(Product):
    """For `uint8` values, as SIFT's are."""

    def __init__(self, a: Array, b: Array) -> None:
        super().__init__(a, b)
        self.a = np.ascontiguousarray(a)
        self.b = numkong.dots_pack(np.ascontiguousarray(b), dtype="uint8")
        self.norms_a, self.norms_b = (np.einsum("ij,ij->i", x, x, dtype=np.int32) for x in (a, b))

    def block(self, rows: slice) -> Array:
        block = np.asarray(numkong.dots_packed(self.a[rows], self.b)).view(np.int32)
        block *= -2
        block += self.norms_b
        block += self.norms_a[rows, None]
        return block


class BitProduct(Product):
    """For bits packed eight to a byte. Their squared distance is the Hamming distance."""

    def __init__(self, a: Array, b: Array) -> None:
        super().__init__(a, b)
        self.a, self.b = np.ascontiguousarray(a), numkong.hammings_pack(np.ascontiguousarray(b))

    def block(self, rows: slice) -> Array:
        return np.asarray(numkong.hammings_packed(self.a[rows], self.b)).view(np.int32)


def _with_norms(vectors: Array, dtype: type[np.floating]) -> Array:
    """The rows [v, |v|², 1]."""
    rows = np.ones((len(vectors), vectors.shape[1] + 2), dtype)
    with np.errstate(over="ignore"):  # an infinite norm sends the search to float64
        rows[:, :-2] = vectors
    rows[:, -2] = np.einsum("ij,ij->i", rows[:, :-2], rows[:, :-2])
    return rows
