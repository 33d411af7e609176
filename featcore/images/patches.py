"""Reading an image between its pixels, and at coarser scales."""

import math

import cv2
import numpy as np

from featcore.base.arrays import Array, Floats

_REMAP_ROWS = 32_000  # cv2.remap refuses 32,767


def blur(image: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(image, (0, 0), sigma) if sigma else image


def pyramid(grey: Array, levels: int) -> list[Array]:
    """float32 levels, each blurred by σ = 1 and halved. Pixel x of level l lies at 2ˡx."""
    images: list[Array] = [grey.astype(np.float32)]
    while len(images) < levels:
        images.append(cv2.pyrDown(images[-1]))
    return images


def sample(image: Array, xy: Floats) -> Array:
    """Bilinear values at points of shape (n, ..., 2). Past the border, the image is mirrored."""
    x, y = (
        xy[..., axis].astype(np.float32).reshape(len(xy), math.prod(xy.shape[1:-1]))
        for axis in (0, 1)
    )
    values = np.empty(x.shape + image.shape[2:], image.dtype)
    for start in range(0, len(xy), _REMAP_ROWS):
        rows = slice(start, start + _REMAP_ROWS)
        values[rows] = cv2.remap(
            image, x[rows], y[rows], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT
        )
    return values.reshape(xy.shape[:-1] + image.shape[2:])


def grid(xy: Floats, count: int, spacing: Floats | float, angle: Floats | float = 0.0) -> Floats:
    """A square grid about each point, its x axis along `angle`: (n, count, count, 2)."""
    steps = np.arange(count, dtype=np.float32) - (count - 1) / 2
    offsets = steps + 1j * steps[:, None]
    # As complex numbers, to multiply by e^(iθ) is to turn by θ.
    turn = np.asarray(spacing * np.exp(1j * angle), np.complex64).reshape(-1, 1, 1)
    centres = (xy @ np.array([1, 1j])).astype(np.complex64)[:, None, None]
    return np.asarray((centres + turn * offsets)[..., None].view(np.float32))


def standardise(rows: Array) -> Array:
    """Each row at zero mean and unit variance, which cancels brightness and contrast."""
    centred = rows - rows.mean(axis=1, keepdims=True)
    return np.asarray(centred / centred.std(axis=1, keepdims=True).clip(1e-3))
