"""A user's function of two photos as a method."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from featcore.base.runner import Runner, one_at_a_time
from featcore.features.extractor import Budget
from featcore.images.photo import Photo
from featcore.matching.given.files import load_matches
from featcore.matching.matches import Matches
from featcore.matching.method import Method


@dataclass(frozen=True)
class FunctionMethod(Method):
    function: Callable[..., Any]

    def match(self, run: Runner, a: Photo, b: Photo, budget: Budget) -> Matches:
        return run(self._call, a, b)

    def _call(self, a: Photo, b: Photo) -> Matches:
        with one_at_a_time():
            given = load_matches(self.function(a.rgb.copy(), b.rgb.copy()))
        if given.score == "distance":  # known only now, when the score has been chosen
            given = replace(given, merit=-given.merit, score="confidence")
        return given.in_pixels([a.size, b.size]).as_matches(a, b)
