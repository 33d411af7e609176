"""What the keys that know every pixel's motion share."""

import io
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from featcore.base.arrays import Floats, Integers, Mask
from featcore.base.limits import check_array
from featcore.images.decoding import Size
from featcore.images.photo import Photo
from featcore.keys.geometry.anchors import Anchors
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.keys.kinds.slips import Slip
from featcore.matching.matches import Matches

RADIUS = 4.0  # px, of a keypoint of scale 1
_SQUARE = np.mgrid[-5:6, -5:6].reshape(2, -1).T / 5
_DISC = _SQUARE[np.hypot(*_SQUARE.T) <= 1]
BAND = 2**19  # pixels that are moved at once
GAPS = "Gaps in the map are unjudged."


@dataclass(frozen=True, eq=False)
class DenseKey(AnswerKey):
    values: Floats
    """One entry for each pixel of A. Non-finite is unknown."""
    size_b: Size

    @property
    def file_name(self) -> str:
        return f"{self.kind}.npy"

    @abstractmethod
    def motion(self, values: Floats) -> Floats:
        """The steps from A to B, (n, 2), that some entries stand for."""

    def values_at(self, xy_a: Floats) -> Floats:
        """Of the nearest pixel: interpolating across an object's edge would invent a depth."""
        last = np.subtract(self.values.shape[1::-1], 1)
        column, row = np.rint(xy_a).clip(0, last).astype(int).T
        return np.asarray(self.values[row, column])

    def locate(self, xy_a: Floats) -> Floats:
        partner = xy_a + self.motion(self.values_at(xy_a))
        return np.where(np.isfinite(partner).all(axis=1, keepdims=True), partner, np.nan)

    def excuses(self, matches: Matches, rows: Integers, tolerance: float) -> Mask:
        return follow_another_surface(self, matches, rows, tolerance)

    def swapped(self) -> Self:
        return self._swapped

    @cached_property
    def _swapped(self) -> Self:
        """Where two pixels of A land on one of B, the faster is nearer, and hides the other."""
        (width, height), rows = self.size_b, max(BAND // self.values.shape[1], 1)
        check_array((height, width, *self.values.shape[2:]))
        reverse = np.full((height, width, *self.values.shape[2:]), np.nan, np.float32)
        for top in range(0, len(self.values), rows):
            band = self.values[top : top + rows]
            row, column = np.nonzero(np.isfinite(np.atleast_3d(band)).all(axis=2))
            step = self.motion(values := band[row, column])
            x, y = np.rint(column + step[:, 0]), np.rint(top + row + step[:, 1])
            speed = np.hypot(*step.T)
            seen = np.flatnonzero((x >= 0) & (x < width) & (y >= 0) & (y < height))
            seen = seen[np.argsort(speed[seen])]
            y, x = y[seen].astype(int), x[seen].astype(int)
            shows = ~(np.hypot(*self.motion(reverse[y, x]).T) > speed[seen])
            reverse[y[shows], x[shows]] = -values[seen[shows]]
        self.fill_cracks(reverse)
        return replace(self, values=reverse, size_b=(self.values.shape[1], len(self.values)))

    def fill_cracks(self, reverse: Floats) -> None:
        """In the map from B to A. Photos of one scale leave none."""

    def slips(self, seen: Anchors, a: Photo, b: Photo) -> Iterator[Slip[AnswerKey]]:
        yield from super().slips(seen, a, b)
        if factor := self.best_factor(seen):
            mended = replace(self, values=self.values * factor)
            yield Slip(f"its values are multiplied by {factor:.4g}", "Rescale the key", mended)

    def best_factor(self, seen: Anchors) -> float | None:
        """By which the map's steps are shorter than those of the matches, at the median."""
        ours, theirs = self.motion(self.values_at(seen.xy_a)), seen.xy_b - seen.xy_a
        rows = np.isfinite(ours).all(axis=1) & ours.any(axis=1)
        ours, theirs = ours[rows].astype(float), theirs[rows]
        factors = (ours * theirs).sum(axis=1) / (ours**2).sum(axis=1)
        return float(np.median(factors)) if len(factors) else None

    def write(self) -> bytes:
        np.save(file := io.BytesIO(), self.values)
        return file.getvalue()


def follow_another_surface(
    key: AnswerKey, matches: Matches, rows: Integers, tolerance: float
) -> Mask:
    """A keypoint on a depth edge shows two surfaces, and its match may follow either."""
    a, b = matches.a.photo, matches.b.photo
    offsets = _DISC * (RADIUS * matches.a.keypoints.scale[rows])[:, None, None]
    centres = a.to_original(matches.xy_a[rows])[:, None]
    around = a.to_original(matches.xy_a[rows][:, None] + offsets)
    moved = key.locate(around.reshape(-1, 2)).reshape(around.shape) - around + centres
    miss = np.linalg.norm(b.to_working(moved) - matches.xy_b[rows][:, None], axis=2)
    return np.asarray((miss <= tolerance).any(axis=1))
