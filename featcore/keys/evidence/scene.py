"""From tentative matches to verified anchors on epipolar lines."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from featcore.base.arrays import Floats
from featcore.base.runner import Runner, checkpoint
from featcore.features.keypoints import Features
from featcore.images.photo import Photo
from featcore.keys.evidence.captions import burnt_in
from featcore.keys.evidence.growing import corners_of, grow
from featcore.keys.evidence.repeats import are_repeats, planes_in, unexplained
from featcore.keys.evidence.tentative import sift_features, tentative_matches
from featcore.keys.evidence.tracking import Tracker
from featcore.keys.geometry.anchors import NO_ANCHORS, Anchors
from featcore.keys.geometry.curves import Curves
from featcore.matching.models import Homography

SIZE = 960  # px: all distances in estimation are at this size, where sensor noise has averaged out
MAX_SIFT_SIZE = 1280  # px: the usual working copy, whose pass the lab shares
MIN_SEEDS = 15  # twice the seven that fix epipolar lines
SEED_CORRELATION = 0.7  # less than a followed corner needs, since a descriptor has spoken too
CONFIDENT = 0.8  # a ratio: Lowe's
MAX_ZOOM = 10  # times: beyond it, one photo's patch is a few pixels of the other


def small_copy(photo: Photo) -> Photo:
    return replace(photo, pixels=photo.grey).within(SIZE)


def small_features(run: Runner | None, *photos: Photo) -> list[Features]:
    """Each holds the small copy of its photo."""
    sources = (each.within(MAX_SIFT_SIZE) for each in photos)
    return [
        sift_features(run or Runner(), source, small_copy(photo))
        for source, photo in zip(sources, photos, strict=True)
    ]


class _Swappable(Protocol):
    def swapped(self) -> Self: ...


@dataclass(frozen=True, eq=False)
class Scene:
    """Two small copies and their tentative matches. A is the one that shows things smaller."""

    a: Photo
    b: Photo
    tentative: Anchors
    burnt_in: Anchors
    has_dust: bool
    zoom: float
    is_swapped: bool

    @classmethod
    def of(cls, a: Photo, b: Photo, found: Anchors) -> Self:
        is_burnt_in, has_dust = burnt_in(found, a, b)
        # A caption may be matched rightly, whereas dust is never what a user wants matched.
        found, caption = found[~is_burnt_in], NO_ANCHORS if has_dust else found[is_burnt_in]
        zoom = float(np.clip(found.zoom, 1 / MAX_ZOOM, MAX_ZOOM)) if len(found) >= 3 else 1
        if zoom < 1:
            return cls(b, a, found.swapped(), caption.swapped(), has_dust, 1 / zoom, True)
        return cls(a, b, found, caption, has_dust, zoom, False)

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

    @property
    def trusted(self) -> Anchors:
        """What lines may be fitted to."""
        return self.seeds

    @cached_property
    def caption(self) -> Anchors:
        return self._confirmed(self.burnt_in) if len(self.burnt_in) else NO_ANCHORS

    def _confirmed(self, found: Anchors) -> Anchors:
        xy_b, correlation = self.tracker.refine(found.xy_a, found.xy_b, found.stretch)
        found = Anchors(found.xy_a, xy_b)[correlation > SEED_CORRELATION]
        return found[found.are_seconded()]

    @cached_property
    def corners(self) -> Floats:
        return corners_of(self.a)

    @cached_property
    def planes(self) -> list[Homography]:
        return list(planes_in(self.seeds))

    def anchors_on(self, curves: Curves) -> tuple[Anchors, Anchors]:
        """The anchors on these lines, and the seeds that are right although they are off them."""
        checkpoint()
        seeds, corners = self.seeds, self.corners
        is_sound = self.tracker.on_lines(curves, seeds)
        is_sound &= ~are_repeats(self.tracker, curves, seeds, self.planes, corners)
        anchors = grow(self.tracker, curves, seeds[is_sound], corners)
        return anchors, unexplained(seeds[~is_sound], anchors)

    def turned[Thing: _Swappable](self, thing: Thing) -> Thing:
        """From the order in which the photos were given to the scene's, or back."""
        return thing.swapped() if self.is_swapped else thing

    def in_originals(self, found: Anchors) -> Anchors:
        """Between the photos as they were given."""
        return self.turned(found.in_originals(self.a, self.b))


def confident_matches(a: Photo, b: Photo, run: Runner | None = None) -> Anchors:
    """Distinctive matches that their neighbours and the pixels confirm, in original pixels."""
    features_a, features_b = small_features(run, a, b)
    scene = Scene.matching(features_a, features_b, CONFIDENT)
    return scene.in_originals(scene.seeds)
