"""A lab for local image features: detect, describe, match, and choose a threshold."""

from featcore.errors import InputError
from featcore.images import load_image
from featcore.neighbours import nearest_neighbours
from featcore.pipeline import match_pair

__all__ = ["InputError", "load_image", "match_pair", "nearest_neighbours"]
