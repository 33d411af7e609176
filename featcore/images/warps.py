"""A second photo made from a first, so that the answer key is known exactly."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from featcore.base.arrays import Array, Floats
from featcore.base.parameters import Parameters, parameter
from featcore.images.coordinates import project, translation
from featcore.images.photo import Photo


@dataclass(frozen=True)
class Warp(Parameters):
    """How `warped_pair` makes photo B from photo A.

    Parameters
    ----------
    rotation : float
        Degrees clockwise, about the centre.
    scale : float
        How much larger things are in B.
    perspective : float
        The angle in degrees from which B sees the photo, as if it hung on a wall.
    blur, noise : float
        Gaussian σ, in pixels and in grey levels.
    brightness, contrast : float
        Grey levels added, and gain about mid-grey.
    jpeg : int
        JPEG quality. 100 leaves B uncompressed.

    Examples
    --------
    >>> import featcore
    >>> featcore.Warp(rotation=30, noise=4).scale
    1.0
    """

    rotation: float = parameter(
        0.0, "Rotation (°)", "Clockwise, about the centre.", between=(-180, 180), step=5
    )
    scale: float = parameter(
        1.0, "Scale", "How much larger things are in B.", between=(0.2, 3), step=0.05
    )
    perspective: float = parameter(
        0.0,
        "Perspective (°)",
        "The angle from which B sees the photo, as if it hung on a wall.",
        between=(-70, 70),
        step=5,
    )
    blur: float = parameter(0.0, "Blur (px)", "Gaussian σ.", between=(0, 8), step=0.25)
    noise: float = parameter(0.0, "Noise", "Gaussian σ, in grey levels.", between=(0, 50), step=1)
    brightness: float = parameter(
        0.0, "Brightness", "Grey levels added.", between=(-120, 120), step=5
    )
    contrast: float = parameter(
        1.0, "Contrast", "Gain about mid-grey.", between=(0.1, 2.5), step=0.05
    )
    jpeg: int = parameter(100, "JPEG quality", "100 leaves B uncompressed.", between=(1, 100))

    @classmethod
    def only(cls, name: str, amount: Any) -> Warp:
        return cls(**{name: amount})


def warp_photo(photo: Photo, warp: Warp) -> tuple[Photo, Floats]:
    """The warped photo, and the homography to it from the original's pixels.

    It shows no padding, whose edges would be false corners.
    """
    from_working, size = _cropped_view(photo, _change_of_view(photo, warp))
    pixels = _degrade(_resample(photo.pixels, from_working, size), warp)
    homography = from_working @ photo.shrinking
    return Photo(pixels, size, f"{photo.name}, warped"), homography / homography[2, 2]


def _change_of_view(photo: Photo, warp: Warp) -> Floats:
    """From the photo's pixels to the view's, with the photo's centre at the origin."""
    turn, tilt = np.radians([warp.rotation, warp.perspective])
    cos, sin = warp.scale * np.cos(turn), warp.scale * np.sin(turn)
    distance = 1.5 * max(photo.size)
    return np.asarray(
        np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        @ np.array([[np.cos(tilt), 0, 0], [0, 1, 0], [np.sin(tilt) / distance, 0, 1]])
        @ translation((1 - np.array(photo.size)) / 2)
    )


def _cropped_view(photo: Photo, to_view: Floats) -> tuple[Floats, tuple[int, int]]:
    """The largest upright frame about the centre that the photo fills, no larger than the photo."""
    width, height = photo.size
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]]) - 0.5
    outline = project(to_view, corners)
    # A frame of half-sides (w, h) is inside the edge n·p = 1 when |n|·(w, h) ≤ 1.
    edges = np.stack([outline, np.roll(outline, -1, axis=0)], axis=1)
    normals = np.abs(np.linalg.solve(edges, np.ones((4, 2, 1)))[..., 0]).clip(1e-12)
    longest = max(photo.size)
    widths = np.arange(1, longest + 1)
    heights = ((2 + 1e-7 - np.outer(widths, normals[:, 0])) / normals[:, 1]).min(axis=1)
    heights = heights.clip(0, longest).astype(int)
    best = np.argmax(widths * heights)
    size = int(widths[best]), max(int(heights[best]), 1)
    return translation((np.array(size) - 1) / 2) @ to_view, size


def _resample(pixels: Array, homography: Floats, size: tuple[int, int]) -> Array:
    # A view that shrinks the photo is drawn larger and averaged down, as a sensor would.
    shrinkage = np.linalg.svd(homography[:2, :2] / homography[2, 2], compute_uv=False).min()
    factor = int(np.clip(np.ceil(0.9 / shrinkage), 1, 3))
    enlarge = translation(np.full(2, (factor - 1) / 2)) @ np.diag([factor, factor, 1])
    large = cv2.warpPerspective(
        pixels,
        enlarge @ homography,
        (size[0] * factor, size[1] * factor),
        flags=cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return cv2.resize(large, size, interpolation=cv2.INTER_AREA)


def _degrade(pixels: Array, warp: Warp) -> Array:
    light: Array = (pixels.astype(np.float32) - 128) * warp.contrast + 128 + warp.brightness
    if warp.blur:
        light = cv2.GaussianBlur(light, (0, 0), warp.blur)
    if warp.noise:
        light += warp.noise * np.random.default_rng(0).standard_normal(light.shape, np.float32)
    pixels = np.rint(light).clip(0, 255).astype(np.uint8)
    if warp.jpeg == 100:
        return pixels
    channels = np.atleast_3d(pixels)[..., ::-1]  # OpenCV's codec expects BGR
    _, compressed = cv2.imencode(".jpg", channels, [cv2.IMWRITE_JPEG_QUALITY, warp.jpeg])
    restored = np.asarray(cv2.imdecode(compressed, cv2.IMREAD_UNCHANGED))
    return np.ascontiguousarray(np.atleast_3d(restored)[..., ::-1].reshape(pixels.shape))
