"""The cached stages behind the Detection and Descriptors pages."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from featcore.evaluation.analysis import robustness
from featcore.evaluation.analysis.repeatability import redetect
from featcore.evaluation.settings import Settings
from featcore.features.detectors import peaks
from featcore.features.detectors.harris import HarrisDetector, Tensor
from featcore.features.detectors.orb import OrbDetector
from featcore.features.detectors.sift import SiftDetector
from featcore.features.extractor import Budget
from featcore.features.keypoints import Keypoints
from featcore.features.pairing import Descriptor, Detector
from featcore.features.table import DESCRIPTORS, DETECTORS
from featcore.images.photo import Photo
from featcore.keys.pairs import Pair
from featcore.lab.live import comparisons, descriptors, pixel, spots
from featcore.lab.live import detection as views
from featcore.lab.live.detection import Detection
from featcore.lab.live.view import Panel, Pick, View
from featcore.lab.ui.server.queue import in_turn
from featcore.lab.ui.state.stages import cached, runner
from featcore.matching.method import Method

descriptors_view = cached(descriptors.descriptors_view)
detection_view = cached(in_turn(views.detection_view))
_trial = cached(in_turn(robustness.prepare_trial))


def at_lowest_threshold(detector: Detector) -> Detector:
    lowest: dict[str, Any] = {"threshold": views.threshold_slider("", detector).low}
    return replace(detector, **lowest)


def is_adaptive(detector: Detector) -> bool:
    """Whether a new threshold changes which keypoints win the budget, and not only how many."""
    return isinstance(detector, HarrisDetector) and detector.suppression == "adaptive"


def detection(pair: Pair, name: str, detector: Detector, settings: Settings) -> Detection:
    pooled = detector if is_adaptive(detector) else at_lowest_threshold(detector)
    return _detection(pair, name, pooled, settings.budget(runner()), settings.tolerance)


def spot_panel(
    pair: Pair, name: str, detector: Detector, settings: Settings, pick: Pick | None
) -> Panel:
    """What this detector sees where the visitor has tapped."""
    side = pick.side if pick else 0
    photo, lowest = (pair.a, pair.b)[side], at_lowest_threshold(detector)
    if isinstance(lowest, HarrisDetector):
        largest, strongest = _strongest(photo, lowest)
        return pixel.pixel_panel(photo, lowest, _tensor(photo, lowest), largest, pick or strongest)
    keypoints = detection(pair, name, detector, settings).keypoints[side]
    if isinstance(detector, SiftDetector):
        return spots.blob_panel(photo, keypoints, pick)
    needed = detector.contrast if isinstance(detector, OrbDetector) else None
    return spots.ring_panel(photo, keypoints, pick, needed)


def without_thresholds(parameters: Mapping[str, object]) -> dict[str, object]:
    """Detectors are compared at their defaults, so that the page's slider leaves that alone."""
    return {name: value for name, value in parameters.items() if not name.endswith(".threshold")}


def repeatability_view(
    pair: Pair, parameters: Mapping[str, object], settings: Settings, learned: Method | None = None
) -> View:
    detectors = tuple(each.changed(name, parameters) for name, each in DETECTORS.items())
    return _repeatability(pair, detectors, learned, settings.budget(runner()), settings.tolerance)


def robustness_view(photo: Photo, detector: Detector, parameters: Mapping[str, object]) -> View:
    chosen = tuple(each.changed(name, parameters) for name, each in DESCRIPTORS.items())
    return _robustness(photo, detector, chosen)


@cached
def _tensor(photo: Photo, harris: HarrisDetector) -> Tensor:
    return harris.tensor(photo.grey)


@cached
def _strongest(photo: Photo, harris: HarrisDetector) -> tuple[float, Pick]:
    response = harris.response(_tensor(photo, harris))
    y, x = np.unravel_index(response.argmax(), response.shape)
    return peaks.largest(response, harris.border), Pick(0, float(x), float(y))


def _best(photo: Photo, detector: Detector, budget: Budget) -> Keypoints:
    found = detector.shortlist_with(runner(), photo, budget.max_keypoints)
    return (found.distinct() if budget.distinct else found)[: budget.max_keypoints]


@cached
@in_turn
def _detection(
    pair: Pair, name: str, detector: Detector, budget: Budget, tolerance: float
) -> Detection:
    """The keypoints at the detector's threshold, and the weaker ones that a lower one would add."""
    lowest = at_lowest_threshold(detector)

    def pool(photo: Photo) -> Keypoints:
        now, more = (_best(photo, each, budget) for each in (detector, lowest))
        both = Keypoints.joined([now, more[more.response <= detector.threshold]])
        return both.strongest(2 * budget.max_keypoints)

    a, b = pool(pair.a), pool(pair.b)
    return Detection(pair, name, detector, (a, b), redetect(pair, a, b, tolerance))


@cached
def _repeatability(
    pair: Pair,
    detectors: tuple[Detector, ...],
    learned: Method | None,
    budget: Budget,
    tolerance: float,
) -> View:
    photos = pair.a, pair.b
    found = {each.label: [_best(photo, each, budget) for photo in photos] for each in detectors}
    if learned:
        both = (learned.features(runner(), photo, budget).keypoints for photo in photos)
        found[learned.label] = [each.strongest(budget.max_keypoints) for each in both]
    return in_turn(comparisons.repeatability_view)(pair, found, tolerance)


@cached
def _match_rates(
    photo: Photo, detector: Detector, descriptor: Descriptor
) -> dict[str, list[float]]:
    return in_turn(robustness.match_rates)(_trial(photo, detector), descriptor)


@cached
def _robustness(photo: Photo, detector: Detector, chosen: tuple[Descriptor, ...]) -> View:
    rates = {each.label: _match_rates(photo, detector, each) for each in chosen}
    return comparisons.robustness_view(detector.label, rates)
