"""From two photos to a result, in one call."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from featcore.base.errors import InputError
from featcore.base.files import read_bytes
from featcore.base.threads import parallel_map
from featcore.evaluation.results import Result, evaluate
from featcore.evaluation.settings import Settings
from featcore.features.keypoints import Detector, Features, Keypoints, extract
from featcore.features.precomputed.extractor import check_features, precomputed_method
from featcore.features.precomputed.files import read_features
from featcore.images.photo import Photo, PhotoSource, load_photo
from featcore.keys.answer_key import UNWANTED, AnswerKey, KeyInput
from featcore.keys.estimation.estimate import estimate_key
from featcore.keys.files import key_from, load_key
from featcore.keys.homography import as_homography
from featcore.matching.matches import Matches
from featcore.matching.methods import Method, choose_methods
from featcore.matching.neighbours import nearest_neighbours

FilePath = str | os.PathLike[str]
KeySource = AnswerKey | FilePath | ArrayLike | None


def match_pair(
    a: PhotoSource,
    b: PhotoSource,
    *,
    key: KeySource = None,
    invert_key: bool = False,
    method: str = "sift",
    features: FilePath | Sequence[FilePath] = (),
    metric: str = "auto",
    threshold: float | None = None,
    parameters: Mapping[str, object] | None = None,
    **settings: Any,
) -> Result:
    """Match two photos and judge every match.

    Args:
        a, b: Files, or grey, RGB or RGBA arrays.
        key: A homography from A to B or a disparity map, in original pixels; a key file; an
            `AnswerKey`; or "none" to leave the matches unjudged. Without one, it is estimated.
        invert_key: The key leads from B to A.
        method: A name from `featcore.methods.METHODS`, or "detector+descriptor".
        features: Your own keypoints and descriptors, which replace the method: one `.npz` or CSV
            file for both photos, or one for each. `metric` says how to compare them.
        threshold: Matches that score below it are kept. Each score has a default.
        parameters: Changes to the method, such as `{"sift.threshold": 0.02}`.
        settings: Any field of `featcore.settings.Settings`, such as `mutual=True`.

    Raises:
        InputError: With a message fit to show, for any input that cannot be used.
    """
    (chosen,), options = choose_methods([method], parameters or {}), Settings(**settings)
    photos = parallel_map(lambda source: load_photo(source, options.max_size), (a, b))
    if features:
        paths = [features] if isinstance(features, str | os.PathLike) else features
        raw = read_features([(Path(path).name, read_bytes(path)) for path in paths])
        chosen = precomputed_method(check_features(raw, photos, metric))
    if invert_key and key is None:
        raise InputError("Only a given key can be inverted; an estimated one leads from A to B.")
    answer_key = choose_key(key, *photos)
    answer_key = answer_key.swapped() if invert_key else answer_key
    each = map if chosen.detector.uses_all_cores else parallel_map
    features_a, features_b = each(
        lambda side: find_features(photos[side], chosen, options, side), (0, 1)
    )
    return evaluate(match(features_a, features_b), answer_key, chosen, options).at(threshold)


def find_features(photo: Photo, method: Method, settings: Settings, side: int = 0) -> Features:
    return describe(
        photo, detect(photo, method.detector.for_side(side), settings), method, settings
    )


def detect(photo: Photo, detector: Detector, settings: Settings) -> Keypoints:
    return detector.shortlist(photo, settings.max_keypoints)


def describe(photo: Photo, shortlist: Keypoints, method: Method, settings: Settings) -> Features:
    budget = method.detector.allowance(settings.max_keypoints)
    return extract(photo, shortlist, method.descriptor, budget, settings.distinct)


def match(a: Features, b: Features) -> Matches:
    return Matches(a, b, nearest_neighbours(a.descriptors, b.descriptors))


def choose_key(key: KeySource, a: Photo, b: Photo) -> AnswerKey:
    if key is None:
        return estimate_key(a, b)
    if isinstance(key, AnswerKey):
        return key
    if isinstance(key, str) and key == "none":
        return UNWANTED
    if isinstance(key, str | os.PathLike):
        return load_key(key, a, b)
    return key_from(
        KeyInput(a, b, array=key if isinstance(key, np.ndarray) else as_homography(key))
    )
