"""The key for a rectified stereo pair."""

from dataclasses import dataclass

import numpy as np

from featcore.arrays import Floats
from featcore.keys.base import AnswerKey


@dataclass(frozen=True, eq=False)
class DisparityKey(AnswerKey):
    kind = "disparity"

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
