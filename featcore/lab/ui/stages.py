"""The cached core that pages call. Each stage is cached on its own, by content and parameters."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from featcore.base.errors import InputError
from featcore.evaluation import advice, pipeline
from featcore.evaluation.results import Evaluation, evaluate
from featcore.evaluation.settings import Settings
from featcore.features.keypoints import Descriptor, Detector, Features, Keypoints, extract
from featcore.features.precomputed.extractor import MAX_NUMBERS
from featcore.images.photo import Photo
from featcore.keys import pairs
from featcore.keys.answer_key import AnswerKey, NoKey
from featcore.keys.clicked import key_from_clicks
from featcore.keys.estimation import estimate
from featcore.keys.pairs import Pair
from featcore.lab.live import answer_key, geometry, matching, roc
from featcore.lab.live.view import View
from featcore.lab.ui.cache import Cache
from featcore.lab.ui.queue import in_turn
from featcore.lab.ui.quota import CACHE_BYTES
from featcore.matching.fitting import Fitter
from featcore.matching.matches import Matches
from featcore.matching.methods import Method
from featcore.samples.table import load_sample

Outcome = TypeVar("Outcome")
Timed = tuple[Outcome, float]
"""A stage's result, and the seconds that it and the stages before it took."""

cached = Cache(CACHE_BYTES)

sample = cached(load_sample)
warped_pair = cached(in_turn(pairs.warped_pair))
estimate_key = cached(in_turn(estimate.estimate_key))
within = cached(Photo.within)


@cached
def swapped(key: AnswerKey) -> AnswerKey:
    return key.swapped()


@cached
def clicked_key(numbers: tuple[float, ...]) -> AnswerKey:
    clicks = np.reshape(numbers, (-1, 4))
    try:
        return key_from_clicks(clicks[:, :2], clicks[:, 2:])
    except InputError as error:
        return NoKey(reason=f"The clicked pairs give no key yet. {error}")


@cached
def shortlist(photo: Photo, detector: Detector, limit: int) -> Timed[Keypoints]:
    return _timed(lambda: detector.shortlist(photo, limit))


@cached
def _features(
    photo: Photo, detector: Detector, descriptor: Descriptor, limit: int, distinct: bool
) -> Timed[Features]:
    found, seconds = shortlist(photo, detector, limit)
    check_size(descriptor, min(len(found), limit))
    return _timed(
        lambda: extract(photo, found, descriptor, detector.allowance(limit), distinct), seconds
    )


def check_size(descriptor: Descriptor, count: int) -> None:
    """The largest window at the largest budget would take gigabytes to search."""
    length = descriptor.length
    if count * length > MAX_NUMBERS:
        raise InputError(
            f"{count} descriptors of {length} numbers are more than a shared server should search. "
            f"Lower the keypoint budget to {MAX_NUMBERS // length}, or use the command line."
        )


@cached
def _match(a: Features, b: Features) -> Timed[Matches]:
    return _timed(lambda: pipeline.match(a, b))


def _matches(pair: Pair, method: Method, settings: Settings) -> Timed[Matches]:
    rest = method.descriptor, settings.max_keypoints, settings.distinct
    a, seconds_a = _features(pair.a, method.detector.for_side(0), *rest)
    b, seconds_b = _features(pair.b, method.detector.for_side(1), *rest)
    matches, seconds = _match(a, b)
    return matches, seconds + seconds_a + seconds_b


@cached
def evaluation(pair: Pair, method: Method, settings: Settings) -> Evaluation:
    return evaluate(_matches(pair, method, settings)[0], pair.key, method, settings)


photos_view = cached(answer_key.photos_view)
matching_view = cached(matching.matching_view)
geometry_view = cached(in_turn(geometry.geometry_view))
fit_panel = cached(geometry.fit_panel)
check_view = cached(in_turn(answer_key.check_view))


@cached
def advise(evaluated: Evaluation, goal: advice.Goal, fitter: Fitter | None = None) -> advice.Advice:
    work = in_turn(advice.advise) if goal.aim == "geometry" else advice.advise
    return work(evaluated, goal, fitter)


@cached
def roc_view(
    pair: Pair, methods: tuple[Method, ...], scores: tuple[str, ...], settings: Settings
) -> View:
    """The first method and the first score lead: the slider holds their threshold."""
    evaluations = [
        evaluation(pair, method, replace(settings, score=score))
        for method in methods
        for score in scores
    ]
    seconds = {method.name: _matches(pair, method, settings)[1] for method in methods}
    return roc.roc_view(evaluations, seconds)


@in_turn
def _timed(stage: Callable[[], Outcome], earlier: float = 0.0) -> Timed[Outcome]:
    start = time.perf_counter()
    return stage(), earlier + time.perf_counter() - start
