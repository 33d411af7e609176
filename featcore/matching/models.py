"""The two geometries that can relate two views: a homography and a fundamental matrix."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from featcore.base.arrays import Floats, ReadOnly
from featcore.images.coordinates import normalise_homography, project


@dataclass(frozen=True, eq=False)
class Model(ReadOnly, ABC):
    caption: ClassVar[str]
    """What the matrix does."""

    matrix: Floats

    @abstractmethod
    def nearest_allowed(self, xy_a: Floats, xy_b: Floats) -> Floats:
        """Of the places in B where each point of A may lie, the nearest to `xy_b`."""

    def __str__(self) -> str:
        """Three rows that read back exactly."""
        return "\n".join(" ".join(map(repr, row)) for row in self.matrix.tolist())

    def errors(self, xy_a: Floats, xy_b: Floats) -> Floats:
        return np.asarray(np.hypot(*(xy_b - self.nearest_allowed(xy_a, xy_b)).T))

    @abstractmethod
    def swapped(self) -> Self:
        """The model from B to A."""

    @abstractmethod
    def in_frames(self, from_a: Floats, from_b: Floats) -> Self:
        """The same model for other coordinates, given the maps from those to the present ones."""


class Homography(Model):
    caption = "From A to B"

    def locate(self, xy_a: Floats) -> Floats:
        return project(self.matrix, xy_a)

    def nearest_allowed(self, xy_a: Floats, xy_b: Floats) -> Floats:
        return self.locate(xy_a)

    def swapped(self) -> Self:
        return type(self)(normalise_homography(np.linalg.inv(self.matrix)))

    def in_frames(self, from_a: Floats, from_b: Floats) -> Self:
        return type(self)(normalise_homography(np.linalg.inv(from_b) @ self.matrix @ from_a))


class Fundamental(Model):
    caption = "F, with bᵀFa = 0"

    def lines(self, xy_a: Floats) -> Floats:
        """Each point's line in B as (nx, ny, c), with n a unit normal. NaN at the epipole."""
        lines = xy_a @ self.matrix[:, :2].T + self.matrix[:, 2]
        length = np.hypot(lines[:, :1], lines[:, 1:2])
        return np.asarray(lines / np.where(length, length, np.nan))

    def directions(self, xy_a: Floats) -> Floats:
        """Unit vectors along those lines."""
        nx, ny, _ = self.lines(xy_a).T
        return np.column_stack([-ny, nx])

    def nearest_allowed(self, xy_a: Floats, xy_b: Floats) -> Floats:
        lines = self.lines(xy_a)
        distance = (lines[:, :2] * xy_b).sum(axis=1) + lines[:, 2]
        return np.asarray(xy_b - distance[:, None] * lines[:, :2])

    def swapped(self) -> Self:
        return type(self)(self.matrix.T)

    def in_frames(self, from_a: Floats, from_b: Floats) -> Self:
        matrix = from_b.T @ self.matrix @ from_a
        return type(self)(matrix / np.linalg.norm(matrix))
