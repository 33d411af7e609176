"""The key for a rectified stereo pair."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np

from featcore.base.arrays import Floats
from featcore.base.errors import InputError
from featcore.images.photo import Photo
from featcore.keys.evidence.scene import confident_matches
from featcore.keys.geometry.anchors import Anchors
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.keys.kinds.dense import GAPS, DenseKey
from featcore.keys.kinds.slips import Slip
from featcore.keys.reading.formats import KeyInput

MIDDLEBURY_SCALES = (1, 2, 3, 4, 8, 16)
KITTI_SCALE = 256


class DisparityKey(DenseKey):
    """The partner of a pixel is at x − its value."""

    kind = "disparity"

    def motion(self, values: Floats) -> Floats:
        return np.column_stack([-values, np.zeros(len(values))])

    def slips(self, seen: Anchors, a: Photo, b: Photo) -> Iterator[Slip[AnswerKey]]:
        from scipy.stats import siegelslopes  # slow to import

        yield from super().slips(seen, a, b)
        depth, shift = self.values_at(seen.xy_a), seen.xy_a[:, 0] - seen.xy_b[:, 0]
        if len(np.unique(depth[known := np.isfinite(depth) & (depth > 0)])) > 2:
            slope, offset = np.float32(siegelslopes(shift[known], 1 / depth[known].astype(float)))
            values = np.where(self.values > 0, self.values, np.nan)
            values = np.add(np.divide(slope, values, out=values), offset, out=values)
            mended = replace(self, values=values)
            yield Slip("it is taken for depth, not disparity", "Read it as depth", mended)

    @classmethod
    def read(cls, given: KeyInput) -> Self | None:
        """An array that is too large to be a matrix. In a picture, 0 is unknown."""
        values = given.array
        if values is None or values.size <= 16 or values.ndim != 2:
            return None
        given.check_size(values.shape)
        if not given.is_picture:
            return cls(values.astype(np.float32), given.b.original_size, reason=GAPS)
        unscaled = cls(np.where(values, values, np.float32(np.nan)), given.b.original_size)
        scale = KITTI_SCALE if values.dtype == np.uint16 else unscaled._scale(given.a, given.b)
        reason = f"It holds disparity × {scale}. {GAPS}"
        return replace(unscaled, values=unscaled.values / scale, reason=reason)

    def _scale(self, a: Photo, b: Photo) -> int:
        """An 8-bit file does not say its scale, but the photos do."""
        if not (factor := self.best_factor(confident_matches(a, b))):
            raise InputError(
                "An 8-bit disparity map does not say its scale, and the photos match too little to "
                "tell it. Save the disparities as PFM or .npy."
            )
        return min(MIDDLEBURY_SCALES, key=lambda scale: abs(math.log(abs(factor) * scale)))
