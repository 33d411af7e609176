"""Matchers that hand on a user's own matches."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featcore.base.runner import one_at_a_time
from featcore.features.extractor import NoExtractor
from featcore.features.keypoints import Features, Keypoints
from featcore.images.photo import Photo
from featcore.matching.given.arrays import RawMatches
from featcore.matching.given.files import load_matches
from featcore.matching.matcher import Matcher
from featcore.matching.matches import Matches
from featcore.matching.neighbours import NONE

NAME, LABEL = NoExtractor.name, "Your matches"


@dataclass(frozen=True)
class GivenMatcher(Matcher):
    name, scores = NAME, ("confidence", "consistency")

    raw: RawMatches
    """In original pixels."""

    def match(self, a: Features, b: Features) -> Matches:
        return _as_matches(self.raw.moved(a.photo.shrinking, b.photo.shrinking), a.photo, b.photo)


class GivenByDistance(GivenMatcher):
    scores = ("distance", "consistency")


@dataclass(frozen=True)
class FunctionMatcher(Matcher):
    name, scores = NAME, GivenMatcher.scores

    function: Callable[..., Any]

    def match(self, a: Features, b: Features) -> Matches:
        with one_at_a_time():
            raw = load_matches(self.function(a.photo.rgb.copy(), b.photo.rgb.copy()))
        if raw.score == "distance":  # known only now, when the score has been chosen
            raw = replace(raw, merit=-raw.merit, score="confidence")
        return _as_matches(raw, a.photo, b.photo)


def given_matcher(raw: RawMatches) -> GivenMatcher:
    return GivenByDistance(raw) if raw.score == "distance" else GivenMatcher(raw)


def _as_matches(raw: RawMatches, a: Photo, b: Photo) -> Matches:
    """`raw` is in working pixels. A keypoint of A with several matches gets a row for each."""
    is_allowed = a.allows(raw.xy_a)[raw.rows[:, 0]] & b.allows(raw.xy_b)[raw.rows[:, 1]]
    (in_a, in_b), merit = raw.rows[is_allowed].T, raw.merit[is_allowed]
    alone = np.setdiff1d(np.arange(len(raw.xy_a)), in_a)
    index = np.append(in_a, alone)
    order = np.argsort(index, kind="stable")
    return Matches.chosen(
        Features.bare(a, Keypoints.at(raw.xy_a[index[order]], index=index[order])),
        Features.bare(b, Keypoints.at(raw.xy_b)),
        np.append(in_b, np.full(len(alone), NONE))[order],
        **{raw.score: np.append(merit, np.zeros(len(alone)))[order]},
    )
