"""From pixels of any depth, with or without alpha, to 8-bit grey or RGB."""

import math
from typing import Any

import cv2
import numpy as np

from featcore.base.arrays import Array

SAMPLE = 2**20
TAIL = 0.2  # percent, at each end


def flatten(pixels: Array) -> Array:
    """Any depth and one to four channels, as 8-bit grey or RGB on a white ground."""
    pixels = np.atleast_3d(pixels)
    if pixels.shape[2] in (2, 4):
        alpha = pixels[..., -1]
        if alpha.dtype != np.uint8:
            alpha = cv2.convertScaleAbs(
                np.nan_to_num(alpha.astype(np.float32)),
                alpha=255 / _white(alpha.dtype, float(alpha.max())),
            )
        colours = np.moveaxis(_to_8_bits(pixels[..., :-1]), 2, 0)
        pixels = np.dstack(
            [~np.asarray(cv2.multiply(~each, alpha, scale=1 / 255), np.uint8) for each in colours]
        )
    pixels = _to_8_bits(pixels)
    return np.ascontiguousarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def _white(dtype: np.dtype[Any], highest: float) -> float:
    """The value that stands for white. Arrays hold 0..1, 0..255 or 0..65535 in any type."""
    if dtype.kind == "u" and dtype.itemsize <= 2:
        return float(np.iinfo(dtype).max)
    return next((white for white in (1.0, 255.0, 65535.0) if highest <= white), highest)


def _to_8_bits(pixels: Array) -> Array:
    if pixels.dtype == np.uint8:
        return pixels
    low, high = _range(pixels)
    black, white = 0.0, _white(pixels.dtype, high)
    # Twelve bits stored in sixteen would otherwise come out almost black.
    if low < high and (low < 0 or high - low < white / 2):
        black, white = low, high

    def scaled(values: Array) -> Array:
        with np.errstate(over="ignore"):  # no-data values may be the largest that there are
            floats = values.astype(np.float32)
        floats = np.nan_to_num(floats, copy=False, nan=black).clip(black, white, out=floats)
        floats -= black
        floats *= 255 / (white - black)
        return np.asarray(np.rint(floats, out=floats), np.uint8)

    if pixels.dtype == np.uint16:  # a table spares the float copy
        return np.asarray(scaled(np.arange(2**16))[pixels])
    return scaled(pixels)


def _range(pixels: Array) -> tuple[float, float]:
    """The darkest and brightest values, leaving out dead and hot pixels and marks for no data."""
    step = math.ceil(math.sqrt(pixels.size / SAMPLE))
    values = pixels[::step, ::step].astype(float).ravel()
    values = values[np.isfinite(values)]
    if not len(values):
        return 0.0, 0.0
    # A no-data value may cover much of the photo, but it is one value, and an extreme one.
    inner = values[(values > values.min()) & (values < values.max())]
    low, high = np.percentile(inner, [TAIL, 100 - TAIL]) if len(inner) else (0, 0)
    if low < high:
        values = values[(values >= low - (high - low)) & (values <= high + (high - low))]
    return float(values.min()), float(values.max())
