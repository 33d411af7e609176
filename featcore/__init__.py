"""A lab for local image features: detect, describe, match, and choose a threshold."""

from featcore.advice import Goal, advise
from featcore.batch.folders import benchmark
from featcore.errors import InputError
from featcore.images import load_image, load_photo
from featcore.neighbours import nearest_neighbours
from featcore.pipeline import match_pair
from featcore.samples import load_sample
from featcore.warps import Warp, warped_pair

__all__ = [
    "Goal",
    "InputError",
    "Warp",
    "advise",
    "benchmark",
    "load_image",
    "load_photo",
    "load_sample",
    "match_pair",
    "nearest_neighbours",
    "warped_pair",
]
