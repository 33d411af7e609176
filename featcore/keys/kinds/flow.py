"""The key for any two photos whose optical flow is known."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Self

import numpy as np

from featcore.base.arrays import Floats
from featcore.images.coordinates import spots_across
from featcore.images.photo import Photo
from featcore.keys.geometry.anchors import Anchors
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.keys.kinds.dense import GAPS, DenseKey
from featcore.keys.kinds.slips import ROWS_AND_COLUMNS, Slip
from featcore.keys.reading.formats import KeyInput

MAX_CRACK = 4  # px, which closes the cracks of a fivefold zoom


class FlowKey(DenseKey):
    """The partner of a pixel is at (x, y) + its two values."""

    kind = "flow"

    def motion(self, values: Floats) -> Floats:
        return values

    def fill_cracks(self, reverse: Floats) -> None:
        """Where B shows things larger, A's pixels land apart, so each serves those around it."""
        spots = spots_across((self.values.shape[1], len(self.values)), 30)
        steps = np.hypot(*(self.locate(spots + 1) - self.locate(spots)).T)
        is_known = ~np.isnan(reverse[..., 0])
        # Half a pixel's diagonal in B, and a little for rounding.
        reach = min(np.nanmedian(steps) / 2 + 0.4, MAX_CRACK) if np.isfinite(steps).any() else 0
        around = product(range(-int(reach), int(reach) + 1), repeat=2)
        for dx, dy in sorted(
            (s for s in around if math.hypot(*s) <= reach), key=lambda s: math.hypot(*s)
        ):
            to = np.s_[max(dy, 0) : dy if dy < 0 else None, max(dx, 0) : dx if dx < 0 else None]
            of = np.s_[max(-dy, 0) : -dy if dy > 0 else None, max(-dx, 0) : -dx if dx > 0 else None]
            is_crack = np.isnan(reverse[to][..., 0]) & is_known[of]
            reverse[to][is_crack] = reverse[of][is_crack] - (dx, dy)

    def slips(self, seen: Anchors, a: Photo, b: Photo) -> Iterator[Slip[AnswerKey]]:
        yield from super().slips(seen, a, b)
        yield Slip(*ROWS_AND_COLUMNS, replace(self, values=self.values[..., ::-1]))

    @classmethod
    def read(cls, given: KeyInput) -> Self | None:
        """An array of shape (height, width, 2)."""
        values = given.array
        if values is None or values.ndim != 3 or values.shape[2] != 2:
            return None
        given.check_size(values.shape)
        return cls(values.astype(np.float32), given.b.original_size, reason=GAPS)
