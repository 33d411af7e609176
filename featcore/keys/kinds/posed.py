"""The key that two calibrated cameras give: epipolar lines or, from one place, exact partners."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from featcore.base.arrays import Floats
from featcore.base.errors import refusing
from featcore.images.coordinates import normalise_homography
from featcore.images.photo import Photo
from featcore.keys.cameras.camera import Cameras
from featcore.keys.geometry.circles import curves_between
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.keys.kinds.epipolar import EpipolarKey
from featcore.keys.kinds.homography import HomographyKey
from featcore.keys.reading.formats import KeyInput
from featcore.keys.reading.saved import DAMAGED, saved_cameras, write_saved

OUT_OF_SIGHT = -1e6


def key_from_cameras(cameras: Cameras, a: Photo, b: Photo) -> AnswerKey:
    first, second = cameras = cameras[0].for_photo(a), cameras[1].for_photo(b)
    apart = f"{first.angle_to(second):.1f}° apart."
    if first.stands_at(second):
        return TurnKey.of(cameras, f"Calibrated cameras in one place, {apart}")
    reason = f"Epipolar lines of calibrated cameras, {apart}"
    return EpipolarKey(curves_between(cameras, a, b), cameras=cameras, reason=reason)


@dataclass(frozen=True, eq=False)
class TurnKey(HomographyKey):
    """Its matrix leaves out the lenses' distortion, and its partners do not."""

    file_name = "key.json"

    @classmethod
    def of(cls, cameras: Cameras, reason: str = "") -> Self:
        first, second = cameras
        matrix = second.intrinsics @ first.pose_of(second)[0] @ np.linalg.inv(first.intrinsics)
        return cls(normalise_homography(matrix), cameras=cameras, has_baseline=False, reason=reason)

    def locate(self, xy_a: Floats) -> Floats:
        assert self.cameras
        first, second = self.cameras
        xy_b = second.pixels(first.bearings(xy_a) @ first.pose_of(second)[0].T)
        return np.where(np.isnan(xy_b) & ~np.isnan(xy_a), OUT_OF_SIGHT, xy_b)

    def swapped(self) -> Self:
        return replace(super().swapped(), cameras=self.cameras and self.cameras[::-1])

    def with_matrix(self, a_to_b: Floats) -> HomographyKey:
        return HomographyKey(a_to_b, reason=self.reason)

    @classmethod
    def read(cls, given: KeyInput) -> Self | None:
        if "cameras" not in given.saved or "curves" in given.saved:
            return None
        with refusing(DAMAGED):
            return cls.of(saved_cameras(given.saved["cameras"]))

    def write(self) -> bytes:
        return write_saved(self.summary() | {"cameras": list(map(vars, self.cameras or ()))})
