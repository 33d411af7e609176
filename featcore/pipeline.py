"""From two photos to a result, in one call."""

import os
from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from featcore.cores import side_by_side
from featcore.errors import InputError
from featcore.evaluation import Result, evaluate
from featcore.features import Features, extract
from featcore.images import Photo, PhotoSource, load_photo
from featcore.keys.base import AnswerKey, NoKey
from featcore.keys.files import load_key
from featcore.keys.homography import HomographyKey, as_homography
from featcore.matches import Matches
from featcore.methods import Method, choose_method
from featcore.neighbours import nearest_neighbours
from featcore.settings import Settings

KeySource = AnswerKey | str | os.PathLike[str] | ArrayLike | None


def match_pair(
    a: PhotoSource,
    b: PhotoSource,
    *,
    key: KeySource = None,
    method: str = "sift",
    threshold: float | None = None,
    parameters: Mapping[str, object] | None = None,
    **settings: Any,
) -> Result:
    """Match two photos and judge every match.

    Args:
        a, b: Files, or grey, RGB or RGBA arrays.
        key: A homography from A to B in original pixels, a key file, or an `AnswerKey`.
        method: A name from `featcore.methods.METHODS`, or "detector+descriptor".
        threshold: Matches that score below it are kept. Each score has a default.
        parameters: Changes to the method, such as `{"sift.threshold": 0.02}`.
        settings: Any field of `featcore.settings.Settings`, such as `mutual=True`.

    Raises:
        InputError: With a message fit to show, for any input that cannot be used.
    """
    chosen, options = choose_method(method, parameters), Settings(**settings)
    for name in parameters or {}:
        if name.partition(".")[0] not in (chosen.detector_name, chosen.descriptor_name):
            raise InputError(f"The method {chosen.name} has no parameter {name}.")
    photos = side_by_side(lambda source: load_photo(source, options.max_size), (a, b))
    answer_key = _as_key(key)
    each = map if chosen.detector.uses_all_cores else side_by_side
    features_a, features_b = each(lambda photo: find_features(photo, chosen, options), photos)
    return evaluate(match(features_a, features_b), answer_key, chosen, options).at(threshold)


def find_features(photo: Photo, method: Method, settings: Settings) -> Features:
    budget = settings.max_keypoints
    shortlist = method.detector.shortlist(photo, budget)
    return extract(photo, shortlist, method.descriptor, budget, settings.distinct)


def match(a: Features, b: Features) -> Matches:
    return Matches(a, b, nearest_neighbours(a.descriptors, b.descriptors))


def _as_key(key: KeySource) -> AnswerKey:
    if key is None:
        return NoKey(reason="No answer key was given.")
    if isinstance(key, AnswerKey):
        return key
    if isinstance(key, str | os.PathLike):
        return load_key(key)
    return HomographyKey(as_homography(key), reason="A given homography.")
