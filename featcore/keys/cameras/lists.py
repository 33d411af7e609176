"""Calibrated cameras, as Middlebury's `*_par.txt` files list them."""

from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from featcore.base.arrays import Floats
from featcore.base.delimited import is_number
from featcore.base.errors import InputError

NUMBERS = 21


@dataclass(frozen=True, eq=False)
class Camera:
    """Projects a point X to K (R X + t)."""

    intrinsics: Floats
    rotation: Floats
    translation: Floats

    def angle_to(self, other: "Camera") -> float:
        """Degrees between the directions in which the two cameras look."""
        return float(np.degrees(np.arccos(np.clip(self.rotation[2] @ other.rotation[2], -1, 1))))

    def fundamental_to(self, other: "Camera") -> Floats:
        rotation = other.rotation @ self.rotation.T
        baseline = other.translation - rotation @ self.translation
        if np.linalg.norm(baseline) <= 1e-9 * np.linalg.norm(other.translation):
            raise InputError(
                "The two cameras stand in the same place, so they have no epipolar lines."
            )
        essential = np.cross(baseline, rotation, axisb=0, axisc=0)
        to_ray, other_to_ray = np.linalg.pinv(self.intrinsics), np.linalg.pinv(other.intrinsics)
        return np.asarray(other_to_ray.T @ essential @ to_ray)


def lists_cameras(text: str) -> bool:
    return any(
        len(line.split()) > NUMBERS and line.split()[0][-1].isalpha()
        for line in text.splitlines()[:5]
    )


def read_cameras(text: str) -> dict[str, Camera]:
    """Cameras by `photo_id`. Each line is a photo's name, then K, R and t row by row."""
    cameras = {}
    for number, line in enumerate(text.splitlines(), 1):
        words = line.split()
        if len(words) <= 1:  # the count of cameras, or a blank line
            continue
        try:
            values = np.array(words[-NUMBERS:], float)
        except ValueError:
            values = np.array(np.nan)
        if len(words) <= NUMBERS or is_number(words[-NUMBERS - 1]) or not np.isfinite(values).all():
            raise InputError(f"Line {number} must be a photo's name and {NUMBERS} numbers.")
        camera = Camera(values[:9].reshape(3, 3), values[9:18].reshape(3, 3), values[18:])
        if np.abs(camera.rotation).max() > 1.01 or abs(np.linalg.det(camera.rotation) - 1) > 0.01:
            raise InputError(f"In line {number}, the numbers 10 to 18 are not a rotation.")
        cameras[photo_id(" ".join(words[:-NUMBERS]))] = camera
    return cameras


def photo_id(name: str) -> str:
    """Without the suffix, so that a photo converted to another format still finds its camera."""
    return PurePath(name).stem.casefold()


def cameras_of(cameras: dict[str, Camera], *names: str) -> list[Camera]:
    for name in names:
        if photo_id(name) not in cameras:
            raise InputError(f"It has no camera for the photo {name or 'given as an array'}.")
    return [cameras[photo_id(name)] for name in names]
