"""What an exercise asks, and how an answer is marked."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from featcore.base.errors import InputError
from featcore.base.parameters import Parameters
from featcore.evaluation.results import Evaluation
from featcore.evaluation.settings import Settings
from featcore.images.warps import Warp
from featcore.keys.pairs import Pair
from featcore.matching.method import Method
from featcore.matching.methods import choose_method

MIN_COUNT = 10
_PLAIN: dict[str, Any] = {"score": "ratio", "mutual": False, "ratio_cut": 1, "overlap_only": False}


@dataclass(frozen=True)
class Sight:
    """Where the lab shows a question's very numbers, with all else at its default."""

    page: str
    choices: tuple[tuple[str, object], ...] = ()
    """As in a link."""
    warp: Warp | None = None
    pixel: tuple[int, int] | None = None
    row: int | None = None
    """The keypoint of A whose match to show."""


def sight(page: str, **choices: object) -> Sight:
    return Sight(page, tuple(choices.items()))


@dataclass(frozen=True)
class Question:
    prompt: str
    answer: float | str | None
    """A number, or one of the options. None asks for free text, which is not marked."""
    explanation: str = ""
    margin: float = 0.0
    """How far a number may be off and still count."""
    options: tuple[str, ...] = ()
    sight: Sight | None = None

    def is_right(self, given: float | str) -> bool | None:
        if self.answer is None:
            return None
        if isinstance(self.answer, str):
            return given == self.answer
        return abs(float(given) - self.answer) <= self.margin + 1e-9


def count_margin(stated: int, fraction: float) -> int:
    """From a count that the question states. One taken from the answer would give it away."""
    return max(round(fraction * stated), 2)


@dataclass(frozen=True)
class Lab:
    """The pair at hand. The app passes its cached stages for the two functions."""

    pair: Pair
    settings: Settings
    evaluate: Callable[[Pair, Method, Settings], Evaluation]
    warp: Callable[..., Pair]

    def run(self, method: str = "sift", warp: Warp | None = None, **changes: Any) -> Evaluation:
        """By the plain ratio test, unless `changes` say otherwise."""
        settings = replace(self.settings, **_PLAIN | changes)
        pair = self.warp(self.pair.a, warp) if warp else self.pair
        evaluation = self.evaluate(pair, choose_method(method), settings)
        if evaluation.problem:
            raise InputError(evaluation.problem)
        return evaluation

    def judged(self, method: str = "sift", **changes: Any) -> Evaluation:
        evaluation = self.run(method, **changes)
        if min(evaluation.ranking.correct, evaluation.ranking.incorrect) < MIN_COUNT:
            raise InputError(
                f"This exercise needs at least {MIN_COUNT} correct and {MIN_COUNT} incorrect "
                f"{evaluation.method.label} matches, and so an answer key. Try other photos."
            )
        if evaluation.ranking.unfair_cuts[-1]:
            raise InputError(f"{evaluation.unfairness} For this exercise, try other photos.")
        return evaluation


class Exercise(Parameters, ABC):
    title: ClassVar[str]

    @abstractmethod
    def pose(self, lab: Lab) -> Question:
        """Raises `InputError` if these photos cannot carry the question."""
