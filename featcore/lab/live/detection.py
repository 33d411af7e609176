"""The Detection page's live view: keypoints under a threshold, and the stages that led to them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from featcore.base.arrays import Floats, fraction
from featcore.evaluation.analysis.repeatability import Redetection
from featcore.features.detectors import peaks, scale_space
from featcore.features.detectors.fast import FastDetector, best_arc
from featcore.features.detectors.harris import HarrisDetector
from featcore.features.detectors.orb import OrbDetector
from featcore.features.detectors.sift import SiftDetector
from featcore.features.keypoints import Keypoints
from featcore.features.pairing import Detector
from featcore.images.photo import Photo
from featcore.keys.pairs import Pair
from featcore.lab.live.points import Dot, dots, keypoint_columns, points_layer
from featcore.lab.live.view import (
    Boundary,
    Chart,
    Cut,
    Point,
    Slider,
    View,
    data_url,
    jpeg_url,
    render,
)
from featcore.plots import maps
from featcore.plots.detection import decision_regions, eigenvalue_plane, response_histogram
from featcore.plots.style import PALETTE

KEYPOINTS = "keypoints"
_HARRIS_STAGES = {
    "ix": "Ix",
    "iy": "Iy",
    "response": "Response",
    "regions": "Corner/edge/flat",
    "candidates": "Candidates",
    KEYPOINTS: "Survivors",
}
_SIFT_STAGES = {
    "levels": "Difference of Gaussians",
    "tests": "Contrast and edge tests",
    KEYPOINTS: "Keypoints",
}
_LAST_STAGE = {"redetected": "Re-detected"}
STAGES = tuple(_HARRIS_STAGES | _SIFT_STAGES | _LAST_STAGE)


@dataclass(frozen=True, eq=False)
class Detection:
    """Keypoints of both photos at the detector's lowest threshold, strongest first."""

    pair: Pair
    name: str
    detector: Detector
    keypoints: tuple[Keypoints, Keypoints]
    redetection: Redetection


@dataclass(frozen=True, eq=False)
class _Side:
    """One photo's part of a stage."""

    layer: dict[str, Any]
    tallies: dict[str, Floats] = field(default_factory=dict)
    """Responses to count above the threshold, for the stage's caption."""


def stages_of(detector: Detector) -> dict[str, str]:
    if isinstance(detector, HarrisDetector):
        return _HARRIS_STAGES | _LAST_STAGE
    own = _SIFT_STAGES if isinstance(detector, SiftDetector) else {KEYPOINTS: "Keypoints"}
    return own | _LAST_STAGE


def lesson_of(detector: Detector) -> tuple[str, list[Callable[..., Any]]]:
    """Which explanation suits it, and the functions to show."""
    if isinstance(detector, HarrisDetector):
        return "harris", [HarrisDetector.tensor, HarrisDetector.response, HarrisDetector.candidates]
    if isinstance(detector, SiftDetector):
        return "sift", [scale_space.blurred_at, SiftDetector.detect]
    is_ring = isinstance(detector, FastDetector | OrbDetector)
    return ("ring", [best_arc, type(detector).detect]) if is_ring else ("", [type(detector).detect])


def threshold_slider(name: str, detector: Detector) -> Slider:
    """The slider is the detector's own `threshold` parameter, so the other pages use it too."""
    parameter = detector.described()["threshold"]
    assert parameter.between
    low, high = parameter.between
    step = 0.02 if high / low > 1000 else 0.005
    return Slider(f"{name}.threshold", detector.threshold, high, step, low, "above", True)


def detection_view(found: Detection, stage: str, level: int) -> View:
    detector = found.detector
    pair, slider = found.pair, threshold_slider(found.name, found.detector)
    stage = stage if stage in stages_of(found.detector) else KEYPOINTS
    level_count = scale_space.level_count(pair.a)
    level = min(level, level_count - 1)
    responses = [each.response for each in found.keypoints]

    sides = _keypoint_sides(found, stage)
    if stage in _SIFT_STAGES.keys() - {KEYPOINTS} and isinstance(detector, SiftDetector):
        sides = [_sift_side(photo, detector, stage, level) for photo in (pair.a, pair.b)]
    elif stage in _HARRIS_STAGES.keys() - {KEYPOINTS} and isinstance(detector, HarrisDetector):
        sides = [
            _harris_side(photo, detector, keypoints, stage)
            for photo, keypoints in zip((pair.a, pair.b), found.keypoints, strict=True)
        ]

    histogram = response_histogram(responses, detector.response_label, slider.low, slider.high)
    charts = {"responses": Chart(histogram, shows_threshold=True)}
    if isinstance(detector, HarrisDetector):
        charts["plane"] = Chart(
            eigenvalue_plane(detector.tensor(pair.a.grey)),
            [Point("pixel.larger", "pixel.smaller", PALETTE[0])],
            Boundary(decision_regions(detector), "pixel.boundary"),
        )
    kind, code = lesson_of(detector)
    html = render(
        "detection.html",
        kind=kind,
        code=code,
        stage=stage,
        stages=stages_of(found.detector),
        level=level,
        sigmas=[scale_space.level_sigma(each) for each in range(level_count)],
        totals={name: len(values) for name, values in sides[0].tallies.items()},
        colours=PALETTE,
    )
    tallies = {"keypoints_a": responses[0], "keypoints_b": responses[1], **sides[0].tallies}
    cuts = [_repeatability_cut(found), *(_tally(name, values) for name, values in tallies.items())]
    return View(html, slider, cuts, charts, points_layer([side.layer for side in sides]))


def _tally(name: str, values: Floats) -> Cut:
    above = np.arange(len(values) + 1)
    return Cut(np.sort(values)[::-1], {name: above, f"{name}.below": len(values) - above})


def _repeatability_cut(found: Detection) -> Cut:
    a, b = (each.response for each in found.keypoints)
    values = np.unique(np.concatenate([a, b]))[::-1]
    shared, again = found.redetection.counts_above(a, b, np.append(values, -np.inf))
    series = {"shared": shared, "redetected": again, "repeatability": fraction(again, shared)}
    if found.pair.key.blind_spot:
        return Cut(np.empty(0), dict.fromkeys(series, np.full(1, np.nan)))
    return Cut(values, series)


def _keypoint_sides(found: Detection, stage: str) -> list[_Side]:
    if stage != "redetected":
        return [
            _Side(dots(each.xy, each.response, Dot.KEPT) | keypoint_columns(each))
            for each in found.keypoints
        ]
    a, b = found.keypoints
    level_a, level_b = found.redetection.levels(a.response, b.response)
    alone = np.where(found.redetection.shared, Dot.INCORRECT, Dot.UNJUDGED)
    return [
        _Side(dots(a.xy, a.response, alone) | {"correct_above": level_a}),
        _Side(dots(b.xy, b.response, Dot.UNJUDGED) | {"correct_above": level_b}),
    ]


def _harris_side(photo: Photo, harris: HarrisDetector, keypoints: Keypoints, stage: str) -> _Side:
    if stage in ("ix", "iy"):
        gradient = harris.gradients(photo.grey)[stage == "iy"]
        return _Side({"backdrop": jpeg_url(maps.signed(gradient, power=0.6))})
    tensor = harris.tensor(photo.grey)
    response = harris.response(tensor)
    largest = peaks.largest(response, harris.border)
    if stage == "response":
        return _Side({"backdrop": jpeg_url(maps.signed(response, 0.25, largest))})
    if stage == "regions":
        levels = maps.region_levels(harris, tensor, largest)
        return _Side({"regions": data_url(levels, compress_level=1)})
    pixels, strength = replace(harris, neighbourhood=3).candidates(response)
    finest = keypoints[keypoints.scale == 1].response
    marks = np.where(np.isin(strength, finest), Dot.KEPT, Dot.REMOVED)
    return _Side(dots(1.0 * pixels, strength, marks), {"candidates": strength, "survivors": finest})


def _sift_side(photo: Photo, sift: SiftDetector, stage: str, level: int) -> _Side:
    if stage == "levels":
        difference = scale_space.difference_of_gaussians(photo, level)
        return _Side({"backdrop": jpeg_url(maps.signed(difference, power=0.7))})
    extrema = scale_space.find_extrema(photo)
    contrast, on_edge = extrema.contrast, extrema.on_edge(sift.edge)
    layer = dots(extrema.xy, contrast, np.where(on_edge, Dot.REMOVED, Dot.KEPT), Dot.FAINT)
    tallies = {"extrema": contrast, "edges": contrast[on_edge], "passed": contrast[~on_edge]}
    return _Side(layer, tallies)
