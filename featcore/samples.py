"""The sample pairs that work offline. Their photos ship with scikit-image."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from skimage import data

from featcore.arrays import Array
from featcore.images import Photo, load_photo
from featcore.keys.disparity import DisparityKey
from featcore.keys.homography import HomographyKey
from featcore.pairs import Pair
from featcore.warps import Warp, warped_pair

MIDDLEBURY = "Middlebury 2014 stereo data set, Scharstein et al., via scikit-image"


@dataclass(frozen=True)
class Sample:
    label: str
    credit: str
    build: Callable[[], Pair]


def _motorcycle() -> Pair:
    left, right, disparity = data.stereo_motorcycle()
    reason = "The depth of each pixel was measured with structured light; gaps are unjudged."
    key = DisparityKey(disparity, reason=reason)
    return Pair(_photo(left, "left view"), _photo(right, "right view"), key)


def _turned() -> Pair:
    return warped_pair(_photo(data.astronaut(), "astronaut"), Warp(rotation=30, scale=1.3, noise=4))


def _slanted() -> Pair:
    warp = Warp(perspective=45, scale=1.3, brightness=-20, contrast=0.8, noise=3)
    return warped_pair(_photo(data.coffee(), "coffee"), warp)


def _overlap() -> Pair:
    scene = data.stereo_motorcycle()[0]
    start = 270
    right = warped_pair(_photo(scene[:, start:], "right part"), Warp(4, 1.1, 15, blur=0.5, noise=4))
    assert isinstance(right.key, HomographyKey)
    a_to_b = right.key.a_to_b @ np.array([[1, 0, -start], [0, 1, 0], [0, 0, 1]])
    key = replace(right.key, a_to_b=a_to_b / a_to_b[2, 2])
    return Pair(_photo(scene[:, :-start], "left part"), right.b, key)


def _repeated() -> Pair:
    wall = (data.brick()[:400, :, None] * np.array([1.15, 0.8, 0.65])).astype(np.uint8)
    poster = load_photo(data.chelsea()[:, 80:380], max_size=110).pixels
    framed = np.pad(poster, ((5, 5), (5, 5), (0, 0)), constant_values=245)
    wall[80:320, 76:436] = np.tile(framed, (2, 3, 1))
    return warped_pair(
        _photo(wall, "posters"), Warp(rotation=3, scale=1.1, perspective=15, noise=4)
    )


def _photo(pixels: Array, name: str) -> Photo:
    return replace(load_photo(pixels), name=name)


SAMPLES = {
    "motorcycle": Sample("Motorcycle: stereo pair", MIDDLEBURY, _motorcycle),
    "turned": Sample("Astronaut: turned, zoomed", "NASA, public domain", _turned),
    "slanted": Sample("Coffee: from the side", "Rachel Michetti, CC0", _slanted),
    "overlap": Sample("Workshop: partial overlap", MIDDLEBURY, _overlap),
    "repeated": Sample(
        "Posters: repeated structure", "CC0Textures and Stefan van der Walt, CC0", _repeated
    ),
}


def load_sample(name: str) -> Pair:
    return SAMPLES[name].build()
