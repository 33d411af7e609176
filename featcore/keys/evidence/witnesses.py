"""Another matcher's matches as evidence, where SIFT and Lucas-Kanade find too little.

A learned matcher's mistakes come in patches that agree with each other, so agreement proves
nothing. A patch counts only where the photos' own `edges` confirm some of it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from featcore.base.arrays import Mask, one_to_one
from featcore.images.photo import rescale
from featcore.keys.evidence.edges import CLEAR, Sightings, sight
from featcore.keys.evidence.scene import MIN_SEEDS, Scene, small_copy
from featcore.keys.geometry.anchors import NEAR, NO_ANCHORS, Anchors
from featcore.keys.geometry.curves import Curves
from featcore.matching.consistency import disagreement
from featcore.matching.matches import Matches
from featcore.matching.scores import ratio_or_rank

MAX_HEARD = 8000  # matches, the most confident: a dense matcher's others are mostly guesses
MAX_SIGHTED = 1500  # points, which cover a photo, and take 0.2 s to look for
MAX_DISAGREEMENT = 10  # px from the neighbours' motion: learned keypoints are coarser than SIFT's
ON_LINE = 2  # px, for the same reason more than for tracked corners
CONFIRMED = 2.5  # px between a match and the place that the edges give
CORRECTED = 4  # px, up to which that place is taken instead
ROUNDS = 2  # of looking for corners around what is known, each reaching further
AROUND = 24  # nearest matches, of which those that move alike are a match's patch
MIN_BACKING, BACKING = 3, 0.15  # of those, confirmed: 0.25 to 0.6 if they are right, 0.02 by luck


@dataclass(frozen=True)
class Witness:
    """A method, and its matches between the whole photos."""

    name: str
    label: str
    matches: Matches


class Testimony(Scene):
    """A scene whose tentative matches are a witness's."""

    @classmethod
    def heard(cls, witness: Witness) -> Self | None:
        """None if too few of the matches move as their neighbours do."""
        found = witness.matches.only(np.flatnonzero(witness.matches.neighbours.mutual))
        found = found.only(np.argsort(ratio_or_rank(found), kind="stable")[:MAX_HEARD])
        if (pixels := disagreement(found, ratio_or_rank(found))) is None:
            return None
        a, b = small_copy(found.a.photo), small_copy(found.b.photo)
        xy_a = rescale(found.xy_a, found.a.photo.size, a.size)
        xy_b = rescale(found.xy_b, found.b.photo.size, b.size)
        agreed = Anchors(xy_a, xy_b)[pixels < MAX_DISAGREEMENT]
        if len(agreed) >= MIN_SEEDS:  # a keypoint's error in A is magnified in B
            agreed = Anchors(xy_a, xy_b)[pixels < MAX_DISAGREEMENT * max(agreed.zoom, 1)]
        scene = cls.of(a, b, agreed[one_to_one(agreed.xy_a, agreed.xy_b)].thinned(MAX_SIGHTED))
        return scene if len(scene.tentative) >= MIN_SEEDS else None

    @cached_property
    def sightings(self) -> Sightings:
        return sight(self.a, self.b, self.tentative)

    @cached_property
    def is_confirmed(self) -> Mask:
        return self.sightings.confirm(CONFIRMED)

    @cached_property
    def is_backed(self) -> Mask:
        """Confirmed or not, a match is as good as the confirmed ones that move like it."""
        alike, near = self.tentative.alike(AROUND)
        confirmed = (alike & self.is_confirmed[near]).sum(axis=1)
        enough = np.maximum(MIN_BACKING, BACKING * alike.sum(axis=1))
        return np.asarray(confirmed >= np.where(self.is_confirmed, MIN_BACKING - 1, enough))

    @cached_property
    def backed(self) -> Anchors:
        """At the edges' own places where those are clear, since they owe nothing to the matcher."""
        found, is_clear = self.tentative, self.sightings.confirm(CORRECTED)[:, None]
        xy_b = np.where(is_clear, self.sightings.xy_b, found.xy_b)
        return Anchors(found.xy_a, xy_b)[self.is_backed]

    @cached_property
    def seeds(self) -> Anchors:
        return self._confirmed(self.backed) if len(self.backed) >= MIN_SEEDS else NO_ANCHORS

    @cached_property
    def trusted(self) -> Anchors:
        """With the corners that their edges place around those, free of any lines."""
        found, pending = self.backed, self.corners
        for _ in range(ROUNDS if len(found) >= MIN_SEEDS else 0):
            distance, nearest = found.nearest(pending, 1)
            if not len(rows := np.flatnonzero(distance[:, 0] < NEAR)[:MAX_SIGHTED]):
                break
            xy_a, nearest, pending = pending[rows], nearest[rows], np.delete(pending, rows, axis=0)
            guess, stretch = found.predict(xy_a, nearest)[:, 0], found.stretch[nearest[:, 0]]
            seen = sight(self.a, self.b, Anchors(xy_a, guess, inherited=stretch))
            found = found.joined(Anchors(xy_a, seen.xy_b)[seen.lead > CLEAR])
        return found

    def on_lines(self, curves: Curves, found: Anchors, pixels: float = ON_LINE) -> Mask:
        return self.tracker.on_lines(curves, found, pixels)

    def anchors_on(self, curves: Curves) -> tuple[Anchors, Anchors]:
        """With the corners that Lucas-Kanade can follow from there, where the photos are alike."""
        if self.on_lines(curves, self.backed).sum() < MIN_SEEDS:
            return NO_ANCHORS, NO_ANCHORS
        tracked = super().anchors_on(curves)[0] if len(self.seeds) >= MIN_SEEDS else NO_ANCHORS
        return tracked.joined(self.trusted[self.on_lines(curves, self.trusted)]), NO_ANCHORS
