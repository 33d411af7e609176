"""The key for a rectified stereo pair."""

import io
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from featcore.base.arrays import Floats, Integers, Mask
from featcore.base.errors import InputError
from featcore.keys.answer_key import AnswerKey, KeyInput
from featcore.matching.matches import Matches

RADIUS = 4.0  # px, of a keypoint of scale 1
_SQUARE = np.mgrid[-5:6, -5:6].reshape(2, -1).T / 5
_DISC = _SQUARE[np.hypot(*_SQUARE.T) <= 1]


@dataclass(frozen=True, eq=False)
class DisparityKey(AnswerKey):
    kind = "disparity"
    file_name = "disparity.npy"

    disparity: Floats
    """One value for each pixel of A, whose partner is at x − disparity. Non-finite is unknown."""

    def locate(self, xy_a: Floats) -> Floats:
        height, width = self.disparity.shape
        # The nearest pixel: interpolating across an object's edge would invent a depth.
        column, row = np.rint(xy_a).clip(0, (width - 1, height - 1)).astype(int).T
        shift = self.disparity[row, column]
        partner = np.column_stack([xy_a[:, 0] - shift, xy_a[:, 1]])
        partner[~np.isfinite(shift)] = np.nan
        return partner

    def excuses(self, matches: Matches, rows: Integers, tolerance: float) -> Mask:
        """A keypoint on a depth edge shows two surfaces, and its match may follow either."""
        a, b = matches.a.photo, matches.b.photo
        offsets = _DISC * (RADIUS * matches.a.keypoints.scale[rows])[:, None, None]
        centres = a.to_original(matches.xy_a[rows])[:, None]
        around = a.to_original(matches.xy_a[rows][:, None] + offsets)
        moved = self.locate(around.reshape(-1, 2)).reshape(around.shape) - around + centres
        miss = np.linalg.norm(b.to_working(moved) - matches.xy_b[rows][:, None], axis=2)
        return np.asarray((miss <= tolerance).any(axis=1))

    def swapped(self) -> Self:
        """Where two pixels of A land on one of B, the nearer object hides the other."""
        row, column = np.nonzero(np.isfinite(self.disparity))
        shift = self.disparity[row, column]
        landing = np.rint(column - shift)
        seen = np.flatnonzero((landing >= 0) & (landing < self.disparity.shape[1]))
        seen = seen[np.argsort(np.abs(shift[seen]))]
        reverse = np.full_like(self.disparity, np.nan)
        reverse[row[seen], landing[seen].astype(int)] = -shift[seen]
        return replace(self, disparity=reverse)

    @classmethod
    def read(cls, given: KeyInput) -> Self | None:
        """An array that is too large to be a matrix."""
        values = given.array
        if values is None or values.size <= 16 or values.ndim != 2:
            return None
        if values.shape[::-1] != given.a.original_size:
            raise InputError(
                "A disparity map must be as large as photo A, {} × {}, not {} × {}.".format(
                    *given.a.original_size, *values.shape[::-1]
                )
            )
        return cls(values.astype(np.float32), reason="Gaps in the map are unjudged.")

    def write(self) -> bytes:
        file = io.BytesIO()
        np.save(file, self.disparity)
        return file.getvalue()
