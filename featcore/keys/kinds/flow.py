"""The key for any two photos whose optical flow is known."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np

from featcore.base.arrays import Floats
from featcore.images.photo import Photo
from featcore.keys.geometry.anchors import Anchors
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.keys.kinds.dense import GAPS, DenseKey
from featcore.keys.kinds.slips import ROWS_AND_COLUMNS, Slip
from featcore.keys.reading.formats import KeyInput


class FlowKey(DenseKey):
    """The partner of a pixel is at (x, y) + its two values."""

    kind = "flow"

    def motion(self, values: Floats) -> Floats:
        return values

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
        return cls(values.astype(np.float32), reason=GAPS)
