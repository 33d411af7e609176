"""Spots of dust on the sensor, which two photos share whatever they show."""

import cv2
import numpy as np

from featcore.base.arrays import Array, Floats, Mask
from featcore.images.patches import blur, sample
from featcore.images.photo import Photo, rescale

SIZE = 480  # px: dust is out of focus, so a small copy shows it
WIDEST = 19  # px at that size: a dark thing that is wider is no spot
HALO = 9  # px across, by which a spot is widened to take in its soft rim
MIN_FILL, MAX_ASPECT = 0.5, 3  # of a spot's bounding box: letters and twigs fill less
MIN_ON_SPOTS = 0.5  # of the points: others lie between spots, or on two that have merged
MAX_COVER = 0.5  # of the photo: more spots than that are the scene
FAINT = 0.02  # of the light: the least detail that counts in full
MAX_AGREEMENT = 0.05  # of the detail away from the spots: a fixed camera's is twice that or more


def are_dust(xy_a: Floats, a: Photo, b: Photo) -> bool:
    """Whether these points, and all else that keeps its place in the frame, are dark spots."""
    if a.digest == b.digest:
        return False
    size = a.within(SIZE).size
    grey = [cv2.resize(each.grey, size, interpolation=cv2.INTER_AREA) for each in (a, b)]
    square = np.ones((WIDEST, WIDEST), np.uint8)
    wiped = [cv2.morphologyEx(each, cv2.MORPH_CLOSE, square).astype(np.float32) for each in grey]
    # Dust takes the same fraction of the light in both.
    light = [(each + 1.0) / (clean + 1) for each, clean in zip(grey, wiped, strict=True)]
    is_clear = ~_spots(1 - np.maximum(*light))
    on_spots = 1 - sample(is_clear.astype(np.float32), rescale(xy_a, a.size, size)).mean()
    if on_spots < MIN_ON_SPOTS or is_clear.mean() < 1 - MAX_COVER:
        return False
    detail_a, detail_b = (_detail(each)[is_clear] for each in light)
    return bool(np.mean(detail_a * detail_b) <= MAX_AGREEMENT)


def _spots(shade: Array) -> Mask:
    """The round ones among the darkest things."""
    is_dark = (shade > np.percentile(shade, 99.9) / 3).astype(np.uint8)
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(is_dark)
    width, height, area = boxes[:, 2:].T
    is_round = area >= MIN_FILL * width * height
    is_round &= np.maximum(width, height) <= MAX_ASPECT * np.minimum(width, height)
    spots = is_round[labels] * is_dark
    return np.asarray(cv2.dilate(spots, np.ones((HALO, HALO), np.uint8)) > 0)


def _detail(light: Array) -> Array:
    """From −1 to 1, so that a few spots which were missed cannot outweigh the rest."""
    return np.asarray(np.clip((light - blur(light, 2)) / FAINT, -1, 1))
