"""A calibrated camera: its place, its pixels and its lens."""

from dataclasses import dataclass, replace
from typing import Any, Self

import cv2
import numpy as np

from featcore.base.arrays import Floats
from featcore.base.errors import InputError
from featcore.images.coordinates import project
from featcore.images.decoding import Size
from featcore.images.photo import Photo

_UNTIL_EXACT = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-12)


@dataclass(frozen=True, eq=False)
class Camera:
    """Projects a point X to K · distort(R X + t)."""

    intrinsics: Floats
    """K. It also holds any turn or resizing of the photo since it was calibrated."""
    rotation: Floats
    translation: Floats
    distortion: tuple[float, ...] = ()
    """OpenCV's coefficients."""
    is_fisheye: bool = False
    size: Size | None = None
    """Of the pixels that K gives, where that is known."""

    def __post_init__(self) -> None:
        numbers = np.r_[self.intrinsics.flat, self.rotation.flat, self.translation, self.distortion]
        if not (np.abs(numbers) < 1e12).all() or abs(np.linalg.det(self.intrinsics)) < 1e-6:
            raise InputError("A camera needs finite numbers, and a focal length.")
        if np.abs(self.rotation @ self.rotation.T - np.eye(3)).max() > 0.02 or (
            np.linalg.det(self.rotation) < 0
        ):
            raise InputError("A camera's R is not a rotation.")

    @property
    def focal_length(self) -> float:
        return float(np.sqrt(abs(np.linalg.det(self.intrinsics[:2, :2]))))

    def rays(self, xy: Floats) -> Floats:
        """Where the rays through these pixels meet the plane z = 1."""
        bent = project(np.linalg.inv(self.intrinsics), xy)
        if not (self.distortion and len(xy)):
            return bent
        points, lens = np.nan_to_num(bent)[:, None], np.array(self.distortion)
        if self.is_fisheye:
            straight = cv2.fisheye.undistortPoints(points, np.eye(3), lens, criteria=_UNTIL_EXACT)
        else:
            straight = cv2.undistortImagePoints(points, np.eye(3), lens, None, _UNTIL_EXACT)
        return np.where(np.isnan(bent), np.nan, straight.reshape(-1, 2))

    def pixels(self, rays: Floats) -> Floats:
        """The reverse of `rays`."""
        if not (self.distortion and self.size and len(rays)):
            return project(self.intrinsics, rays)
        # Far outside the photo the polynomial would turn back into it, so it is continued straight.
        corners = np.array([[0.0, 0], [1, 0], [0, 1], [1, 1]]) * self.size
        beyond = (np.hypot(*rays.T) / np.hypot(*self.rays(corners).T).max()).clip(1)[:, None]
        points = np.column_stack([np.nan_to_num(rays / beyond), np.ones(len(rays))])[:, None]
        distort: Any = cv2.fisheye.projectPoints if self.is_fisheye else cv2.projectPoints
        bent = distort(points, np.zeros(3), np.zeros(3), np.eye(3), np.array(self.distortion))[0]
        return project(self.intrinsics, bent[:, 0] * beyond)

    def for_photo(self, photo: Photo) -> Self:
        """For its upright, original pixels. It may have been resized since the calibration."""
        if self.size is None:
            return self
        if (to_frame := photo.frame_like(self.size)) is not None:
            intrinsics = np.linalg.solve(to_frame, self.intrinsics)
            return replace(self, intrinsics=intrinsics, size=photo.original_size)
        raise InputError(
            "{} is {} × {}, but its camera is for {} × {}. Was it cropped or turned since?".format(
                photo.name, *photo.original_size, *self.size
            )
        )

    def angle_to(self, other: Self) -> float:
        """Degrees between the directions in which the two cameras look."""
        return float(np.degrees(np.arccos(np.clip(self.rotation[2] @ other.rotation[2], -1, 1))))

    def pose_of(self, other: Self) -> tuple[Floats, Floats]:
        """The R and t that take this camera's coordinates to the other's."""
        rotation = other.rotation @ self.rotation.T
        return rotation, other.translation - rotation @ self.translation

    def fundamental_to(self, other: Self) -> Floats:
        """Between pixels without distortion."""
        rotation, baseline = self.pose_of(other)
        if np.linalg.norm(baseline) <= 1e-9 * np.linalg.norm(other.translation):
            raise InputError(
                "The two cameras stand in the same place, so they have no epipolar lines."
            )
        essential = np.cross(baseline, rotation, axisb=0, axisc=0)
        to_ray, other_to_ray = np.linalg.inv(self.intrinsics), np.linalg.inv(other.intrinsics)
        return np.asarray(other_to_ray.T @ essential @ to_ray)


type Cameras = tuple[Camera, Camera]
"""A's and B's."""
