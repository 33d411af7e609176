"""Anchors: verified correspondences, which say where the points around them go.

Nearby points of one surface move almost affinely. So each anchor predicts the place of a point near
it, and the anchors that predict the same place are taken to lie on one surface.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from featcore.base.arrays import Array, Floats, Integers, Mask, ReadOnly
from featcore.images.coordinates import project
from featcore.images.photo import Photo
from featcore.matching.matches import Matches

NEIGHBOURS = 10  # that vote: enough for two surfaces to be seconded at an edge
NEAR = 40  # px, as all distances here, at the size at which the anchors were verified
VOUCHING = 60  # px: from further, one of ten anchors would pass a wrong match by luck
SELF = 1.5  # an anchor this near to a point is that point, and may not vouch for it
AGREE, AGREE_SLOPE = 1.5, 0.1  # two predictions agree within so many px, plus this of their reach
ALIKE, ALIKE_SLOPE = 3, 0.3  # the same for a patch of matches, which need not be flat
STRETCH_NEIGHBOURS = 16  # anchors: four unknowns, of which half may lie on another surface
SLACKS = 0.3, 0.1, 0.04, 0.04  # of the distance, in each pass: from any surface to the anchor's own
JITTER = 0.4  # px by which a tracked corner is off
PRIOR = 2e-3  # weight of the typical turn and zoom, beside the neighbours' 1


@dataclass(frozen=True, eq=False)
class Votes:
    """What the nearest anchors say of some points: a row a point, a column an anchor."""

    place: Floats
    """(n, k, 2): where in B the anchor and those that agree with it put the point."""
    reach: Floats
    """How far the anchor is from the point, as B shows that distance."""
    is_near: Mask
    """Whether, in either photo, it is near enough to vouch for the point."""
    weight: Floats
    """The fraction of the vote, weighted by nearness, that agrees with the anchor."""
    is_seconded: Mask
    """Whether another anchor agrees."""


@dataclass(frozen=True, eq=False)
class Anchors(ReadOnly):
    xy_a: Floats
    xy_b: Floats
    pixel: tuple[float, float] = (1.0, 1.0)
    """The size, in these coordinates of A and of B, of the pixels that verified them."""
    inherited: Floats | None = None
    """A `stretch` that is known already, and so need not be fitted."""

    def __len__(self) -> int:
        return len(self.xy_a)

    def __getitem__(self, rows: Integers | Mask | slice) -> Self:
        return type(self)(self.xy_a[rows], self.xy_b[rows], self.pixel)

    def __add__(self, other: Self) -> Self:
        xy_a, xy_b = np.vstack([self.xy_a, other.xy_a]), np.vstack([self.xy_b, other.xy_b])
        return type(self)(xy_a, xy_b, self.pixel)

    def joined(self, others: Self) -> Self:
        """With those of the others that are not among these already."""
        if not (len(self) and len(others)):
            return self or others
        return self + others[self.nearest(others.xy_a, 1)[0][:, 0] > SELF * self.pixel[0]]

    def thinned(self, most: int) -> Self:
        return self[:: len(self) // most + 1]

    def swapped(self) -> Self:
        return type(self)(self.xy_b, self.xy_a, self.pixel[::-1])

    def moved(self, to_a: Floats, to_b: Floats) -> Self:
        return type(self)(project(to_a, self.xy_a), project(to_b, self.xy_b))

    def in_originals(self, a: Photo, b: Photo) -> Self:
        """From pixels of these working copies. Rounded, so that a saved key is small and exact."""
        pixel = a.original_size[0] / a.size[0], b.original_size[0] / b.size[0]
        return type(self)(
            a.to_original(self.xy_a).round(2), b.to_original(self.xy_b).round(2), pixel
        )

    def in_working(self, a: Photo, b: Photo) -> Self:
        return self.moved(a.shrinking, b.shrinking)

    def nearest(self, xy_a: Floats, count: int) -> tuple[Floats, Integers]:
        """Distances and rows of up to `count` anchors, nearest first: (n, count)."""
        distance, rows = self._tree.query(xy_a, np.arange(min(count, len(self))) + 1)
        return distance, rows

    def predict(self, xy_a: Floats, rows: Integers) -> Floats:
        """Where the anchors in each row of `rows` put that point: (n, k, 2)."""
        return self.xy_b[rows] + _apply(self.stretch[rows], xy_a[:, None] - self.xy_a[rows])

    def are_seconded(self, start: int = 0) -> Mask:
        """Which anchors, from row `start` on, are put where they are by at least two others."""
        if len(self) < 3:
            return np.zeros(len(self.xy_a[start:]), bool)
        distance, rows, miss = self._misses(NEIGHBOURS, start)
        agree = (miss <= 1 + AGREE_SLOPE * distance * self._zoom[rows]) & (distance > 2 * SELF)
        return np.asarray(agree.sum(axis=1) >= 2)

    def alike(self, count: int) -> tuple[Mask, Integers]:
        """Which of each anchor's nearest, itself included, move much as it does; and their rows."""
        distance, rows, miss = self._misses(count)
        return miss <= (ALIKE + ALIKE_SLOPE * distance) * self._zoom[rows].clip(1), rows

    def _misses(self, count: int, start: int = 0) -> tuple[Floats, Integers, Floats]:
        """Each anchor's `nearest`, and how far from its partner each of those puts it."""
        xy_a, xy_b = self.xy_a[start:], self.xy_b[start:]
        distance, rows = self.nearest(xy_a, count)
        return distance, rows, np.linalg.norm(self.predict(xy_a, rows) - xy_b[:, None], axis=2)

    def votes(self, xy_a: Floats) -> Votes:
        distance, rows = self.nearest(xy_a, NEIGHBOURS)
        place = self.predict(xy_a, rows) @ np.array([1, 1j])
        reach = distance * self._zoom[rows]
        nearness = (distance > SELF * self.pixel[0]) / (distance / self.pixel[0] + 2) ** 2
        pixel = np.maximum(self.pixel[1], self.pixel[0] * self._zoom[rows])  # the coarser, in B
        room = (AGREE * pixel + AGREE_SLOPE * reach) / 2
        agree = np.abs(place[:, None] - place[..., None]) <= room[:, None] + room[..., None]
        backing = agree * nearness[:, None]
        total = backing.sum(axis=2).clip(1e-30)
        mean = np.where(total > 1e-30, np.einsum("nij,nj->ni", backing, place) / total, place)
        return Votes(
            np.stack([mean.real, mean.imag], axis=2),
            reach,
            np.minimum(distance / self.pixel[0], reach / self.pixel[1]) <= VOUCHING,
            total / nearness.sum(axis=1, keepdims=True).clip(1e-30),
            (np.count_nonzero(backing, axis=2) >= 2) & (nearness > 0),
        )

    def resemble(self, matches: Matches, rows: Integers, tolerance: float) -> Mask:
        """Which of these matches move as some anchor near them does."""
        if not len(self):
            return np.zeros(len(rows), bool)
        a, b = matches.a.photo, matches.b.photo
        xy_a = a.to_original(matches.xy_a[rows])
        distance, near = self.nearest(xy_a, NEIGHBOURS)
        place = b.to_working(self.predict(xy_a, near))
        miss = np.linalg.norm(place - matches.xy_b[rows][:, None], axis=2)
        reach = distance * self._zoom[near] * b.shrinking[0, 0]
        is_near = distance <= NEAR * self.pixel[0]
        return np.asarray((is_near & (miss <= tolerance + AGREE_SLOPE * reach)).any(axis=1))

    @cached_property
    def stretch(self) -> Floats:
        """How each anchor's surroundings are stretched and turned from A to B: (n, 2, 2)."""
        if self.inherited is not None:
            return self.inherited
        distance, rows = self.nearest(self.xy_a, STRETCH_NEIGHBOURS + 1)
        z_a, z_b = ((xy @ np.array([1, 1j])).astype(np.complex64) for xy in (self.xy_a, self.xy_b))
        steps = z_a[rows] - z_a[:, None], z_b[rows] - z_b[:, None]
        p, q = _fit_linear(*steps, (distance + 2 * self.pixel[0]).astype(np.float32), self.pixel[1])
        columns = np.stack([p + q, 1j * (p - q)], axis=1).astype(complex)
        return np.stack([columns.real, columns.imag], axis=1)

    @property
    def zoom(self) -> float:
        """How much larger B typically shows things."""
        return float(np.sqrt(np.median(np.abs(np.linalg.det(self.stretch)))))

    @cached_property
    def _zoom(self) -> Floats:
        return np.asarray(np.sqrt((self.stretch**2).sum(axis=(1, 2)) / 2))

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree  # slow to import

        return KDTree(self.xy_a)


def _fit_linear(a: Array, b: Array, distance: Floats, pixel: float) -> tuple[Array, Array]:
    """For each row of complex steps, the p and q of a robust fit b = p·a + q·ā.

    It starts from the typical turn and zoom, which also stands in where the steps are in line.
    """
    turns = b[a != 0] / a[a != 0] if a.any() else np.ones(1)
    typical = complex(np.median(turns.real), np.median(turns.imag))
    p, q = np.full(len(a), typical, a.dtype), np.zeros(len(a), a.dtype)
    terms = np.stack([a * a.conj(), a * a, b * a.conj(), b * a], axis=2) / distance[..., None] ** 2
    for slack in SLACKS:
        miss = b - p[:, None] * a - q[:, None] * a.conj()
        allowed = JITTER * pixel * max(1, abs(typical)) + slack * abs(typical) * distance
        weight = 1 / (1 + (miss.real**2 + miss.imag**2) / allowed**2) ** 2
        weight /= weight.sum(axis=1, keepdims=True)
        norm, square, turned, mirrored = (
            (weight[:, None] @ terms.view(np.float32)).view(a.dtype)[:, 0].T
        )
        norm, turned = norm.real + PRIOR, turned + PRIOR * typical
        determinant = norm**2 - np.abs(square) ** 2
        p = (turned * norm - mirrored * square.conj()) / determinant
        q = (mirrored * norm - turned * square) / determinant
    return p, q


def _apply(matrices: Floats, vectors: Floats) -> Floats:
    return matrices[..., 0] * vectors[..., :1] + matrices[..., 1] * vectors[..., 1:]


NO_ANCHORS = Anchors(np.empty((0, 2)), np.empty((0, 2)))
