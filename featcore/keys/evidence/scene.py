"""From tentative matches to verified anchors on epipolar lines."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from featcore.base.runner import Runner, checkpoint
from featcore.features.keypoints import Features
from featcore.images.photo import Photo
from featcore.keys.evidence.captions import are_burnt_in
from featcore.keys.evidence.growing import corners_of, grow
from featcore.keys.evidence.lines import fit_curves, refine_curves
from featcore.keys.evidence.repeats import are_repeats, planes_in, unexplained
from featcore.keys.evidence.tentative import sift_features, tentative_matches
from featcore.keys.evidence.tracking import MIN_CORRELATION, ON_LINE, Tracker
from featcore.keys.geometry.anchors import NO_ANCHORS, Anchors
from featcore.keys.geometry.curves import Curves
from featcore.matching.models import Homography

SIZE = 960
MAX_SIFT_SIZE = 1280
MIN_SEEDS = 15
CONFIDENT = 0.8  # a ratio


def small_copy(photo: Photo) -> Photo:
    return replace(photo, pixels=photo.grey).within(SIZE)


def small_features(run: Runner | None, *photos: Photo) -> list[Features]:
    """Each holds the small copy of its photo."""
    sources = (each.within(MAX_SIFT_SIZE) for each in photos)
    return [
        sift_features(run or Runner(), source, small_copy(photo))
        for source, photo in zip(sources, photos, strict=True)
    ]


@dataclass(frozen=True, eq=False)
class Scene:
    """Two small copies and their tentative matches. A is the one that shows things smaller."""

    a: Photo
    b: Photo
    tentative: Anchors
    burnt_in: Anchors
    zoom: float
    is_swapped: bool

    @classmethod
    def of(cls, a: Photo, b: Photo, found: Anchors) -> Scene:
        is_burnt_in = are_burnt_in(found, a, b)
        found, burnt_in = found[~is_burnt_in], found[is_burnt_in]
        areas = np.abs(np.linalg.det(found.stretch)) if len(found) >= 3 else 1
        zoom = float(np.sqrt(np.median(areas)).clip(0.1, 10))
        if zoom < 1:
            return cls(b, a, found.swapped(), burnt_in.swapped(), 1 / zoom, True)
        return cls(a, b, found, burnt_in, zoom, False)

    @classmethod
    def matching(cls, a: Features, b: Features, max_ratio: float = 1) -> Scene:
        return cls.of(a.photo, b.photo, tentative_matches(a, b, max_ratio))

    @cached_property
    def tracker(self) -> Tracker:
        return Tracker.between(self.a, self.b, self.zoom)

    @cached_property
    def seeds(self) -> Anchors:
        """The tentative matches that the pixels and their neighbours confirm."""
        return self._confirmed(self.tentative) if len(self.tentative) >= MIN_SEEDS else NO_ANCHORS

    @cached_property
    def caption(self) -> Anchors:
        return self._confirmed(self.burnt_in) if len(self.burnt_in) else NO_ANCHORS

    def _confirmed(self, found: Anchors) -> Anchors:
        xy_b, correlation = self.tracker.refine(found.xy_a, found.xy_b, found.stretch)
        found = Anchors(found.xy_a, xy_b)[correlation > MIN_CORRELATION - 0.1]
        return found[found.are_seconded()]

    @cached_property
    def planes(self) -> list[Homography]:
        return planes_in(self.seeds)

    def anchors_on(self, curves: Curves) -> tuple[Anchors, Anchors]:
        """The anchors on these lines, and the seeds that are right although they are off them."""
        checkpoint()
        seeds, corners = self.seeds, corners_of(self.a)
        is_sound = self.tracker.on_lines(curves, seeds)
        is_sound &= ~are_repeats(self.tracker, curves, seeds, self.planes, corners)
        anchors = grow(self.tracker, curves, seeds[is_sound], corners)
        return anchors, unexplained(seeds[~is_sound], anchors)


def anchors_on(
    curves: Curves, a: Photo, b: Photo, slack: float, run: Runner | None
) -> tuple[Curves, Anchors]:
    """Given lines as the photos refine them, and their anchors. All in original pixels."""
    features_a, features_b = small_features(run, a, b)
    scene = Scene.matching(features_a, features_b)
    a, b, seeds = scene.a, scene.b, scene.seeds
    lines = (curves.swapped() if scene.is_swapped else curves).in_working(a, b)
    near = seeds[
        lines.errors(seeds.xy_a, seeds.xy_b) <= 2 * ON_LINE + 2 * slack * b.shrinking[0, 0]
    ]
    if len(near) < MIN_SEEDS:
        return curves, NO_ANCHORS
    # Exact lines need refining too, since they know of no distortion.
    refit = fit_curves(near, a, b, next(iter(scene.planes), None)) if slack > 1 else None
    lines = refit or refine_curves(lines, seeds, noise=1.0)
    lines, anchors = lines.in_originals(a, b), scene.anchors_on(lines)[0].in_originals(a, b)
    return (lines.swapped(), anchors.swapped()) if scene.is_swapped else (lines, anchors)


def confident_matches(a: Photo, b: Photo, run: Runner | None = None) -> Anchors:
    """Distinctive matches that their neighbours and the pixels confirm, in original pixels."""
    features_a, features_b = small_features(run, a, b)
    scene = Scene.matching(features_a, features_b, CONFIDENT)
    seeds = scene.seeds.in_originals(scene.a, scene.b)
    return seeds.swapped() if scene.is_swapped else seeds
