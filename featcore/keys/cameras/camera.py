"""A calibrated camera: its place, its pixels and its lens."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from featcore.base.arrays import Floats
from featcore.base.errors import InputError, refusing
from featcore.images.coordinates import project
from featcore.images.decoding import Size
from featcore.images.photo import Photo
from featcore.keys.cameras.lenses import FAMILIES


@dataclass(frozen=True, eq=False)
class Camera:
    """Projects a point X to K · lens(R X + t)."""

    intrinsics: Floats
    """K. It also holds any turn or resizing of the photo since it was calibrated."""
    rotation: Floats = field(default_factory=lambda: np.eye(3))
    translation: Floats = field(default_factory=lambda: np.zeros(3))
    distortion: tuple[float, ...] = ()
    lens: str = "pinhole"
    """One of the `FAMILIES`, whose values the distortion holds. A pinhole's are OpenCV's."""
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
        if len(self.distortion) not in FAMILIES[self.lens].counts:
            raise InputError("A camera has the wrong number of distortion terms.")

    @property
    def focal_length(self) -> float:
        return float(np.sqrt(abs(np.linalg.det(self.intrinsics[:2, :2]))))

    @property
    def is_wide(self) -> bool:
        """Whether it may see past 90°."""
        return self.lens != "pinhole"

    def bearings(self, xy: Floats) -> Floats:
        """The unit vectors along which these pixels look: (n, 3)."""
        flat = project(np.linalg.inv(self.intrinsics), xy) @ np.array([1, 1j])
        with np.errstate(invalid="ignore"):  # a point may be unknown
            return FAMILIES[self.lens].unproject(flat, self.distortion)

    def pixels(self, rays: Floats) -> Floats:
        """The reverse, for rays of any length. NaN behind a pinhole."""
        with np.errstate(invalid="ignore"):
            flat = FAMILIES[self.lens].project(rays, self.distortion)
        return project(self.intrinsics, np.column_stack([flat.real, flat.imag]))

    def reframed(self, to_pixels: Floats) -> Self:
        """For other pixels, given the map to those."""
        return replace(self, intrinsics=to_pixels @ self.intrinsics, size=None)

    def posed(self, matrix: Floats) -> Self:
        """With the pose [R | t]."""
        return replace(self, rotation=matrix[:3, :3], translation=matrix[:3, 3])

    def inverse(self) -> Self:
        """For a pose that was given from the camera to the world."""
        return self.posed(self.rotation.T @ np.column_stack([np.eye(3), -self.translation]))

    def with_other_axes(self) -> Self:
        """OpenGL's y points up and its z backwards, where OpenCV's point down and ahead."""
        return self.posed(np.column_stack([self.rotation, self.translation]) * [[1], [-1], [-1]])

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

    def stands_at(self, other: Self) -> bool:
        baseline = self.pose_of(other)[1]
        return bool(np.linalg.norm(baseline) <= 1e-9 * np.linalg.norm(other.translation))

    def fundamental_to(self, other: Self) -> Floats:
        """Between pixels without distortion."""
        rotation, baseline = self.pose_of(other)
        essential = np.cross(baseline, rotation, axisb=0, axisc=0)
        to_ray, other_to_ray = np.linalg.inv(self.intrinsics), np.linalg.inv(other.intrinsics)
        return np.asarray(other_to_ray.T @ essential @ to_ray)


type Cameras = tuple[Camera, Camera]
"""A's and B's."""


def pinhole(fx: float, fy: float, cx: float, cy: float) -> Floats:
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]], float)


def rotation_of(quaternion: ArrayLike) -> Floats:
    """With w first."""
    from scipy.spatial.transform import Rotation  # slow to import

    with refusing("A camera's quaternion must be four numbers, and not zero.", ValueError):
        return Rotation.from_quat(np.asarray(quaternion, float), scalar_first=True).as_matrix()


def quaternion_of(rotation: Floats) -> Floats:
    from scipy.spatial.transform import Rotation

    return Rotation.from_matrix(rotation).as_quat(scalar_first=True)
