"""What a method gives for an aim on one pair, at many thresholds, with and without the cross-check.
A recommendation is chosen from these.

Measures have the pairs on their first axis, and the numbers of one trial on their last.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from featcore.base.arrays import Array, Floats, Mask
from featcore.base.runner import checkpoint
from featcore.evaluation.analysis.advice import MIN_CORRECT, tally
from featcore.evaluation.analysis.fit_error import fit_kept
from featcore.evaluation.pose import error_auc, pose_obstacle
from featcore.evaluation.results import Evaluation
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.matching.fitting import Fitter

AUC_LIMIT = 5  # degrees of pose, or working pixels at a homography's corners
SLACK = 0.02  # of precision: a threshold that just meets the target misses it as often on new pairs

_ROUND = tuple(
    float(f"{digit}e{power}") for power in range(-1, 4) for digit in (1, 1.5, 2, 3, 5, 7)
)
_RATIOS = (0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95)
FIT_THRESHOLDS = {
    "ratio": _RATIOS,
    "fginn": _RATIOS,
    "consistency": (0.6, 0.7, 0.8, 0.9),
    "confidence": (0.0, 0.9, *_ROUND),
}


@dataclass(frozen=True, eq=False)
class Trials:
    thresholds: Floats
    measures: Array
    """A row for each threshold without the cross-check, and then for each with it."""


class Aim(ABC):
    noun: ClassVar[str]
    axis: ClassVar[str]
    """Of its `quality`, for a chart."""
    needs: ClassVar[str] = ""
    """What a key must have to judge it. Without any, it counts verdicts."""
    success: ClassVar[str]
    """What a pair has where the method `works`."""

    def serves(self, key: AnswerKey) -> bool:
        return True

    @abstractmethod
    def try_settings(self, plain: Evaluation, mutual: Evaluation) -> Trials: ...

    @abstractmethod
    def quality(self, measures: Array, target: float) -> Floats:
        """Over all the pairs. Higher is better."""

    @abstractmethod
    def works(self, measures: Array) -> Mask: ...

    @abstractmethod
    def badness(self, measures: Array) -> Floats:
        """Of each pair."""

    @abstractmethod
    def words(self, measures: Array) -> str: ...

    @abstractmethod
    def pair_words(self, measure: Array) -> str: ...

    def beats(self, ours: Array, theirs: Array, target: float) -> bool:
        return bool(self.quality(ours, target) > self.quality(theirs, target))


class _Fit(Aim):
    """Its one measure is the error of a fit. Those are slow, so few thresholds are tried."""

    unit: ClassVar[str]

    @abstractmethod
    def error(self, evaluation: Evaluation, threshold: float) -> float: ...

    def try_settings(self, plain: Evaluation, mutual: Evaluation) -> Trials:
        thresholds = FIT_THRESHOLDS.get(plain.settings.score, _ROUND)
        errors, by_kept = [], {}
        for evaluation in (plain, mutual):
            for threshold in thresholds:
                if (kept := evaluation.ranking.kept_rows(threshold).tobytes()) not in by_kept:
                    checkpoint()
                    by_kept[kept] = self.error(evaluation, threshold)
                errors.append([by_kept[kept]])
        return Trials(np.array(thresholds), np.array(errors))

    def quality(self, measures: Array, target: float = 0) -> Floats:
        return np.apply_along_axis(error_auc, 0, measures[..., 0], AUC_LIMIT)

    def works(self, measures: Array) -> Mask:
        return measures[..., 0] < AUC_LIMIT

    def badness(self, measures: Array) -> Floats:
        return measures[..., 0]

    def words(self, measures: Array) -> str:
        return f"a {self.axis[0].lower()}{self.axis[1:]} of {self.quality(measures):.3f}"

    def pair_words(self, measure: Array) -> str:
        return f"{measure[0]:.1f}{self.unit}" if measure[0] < math.inf else f"no {self.noun}"


class _Pose(_Fit):
    noun, axis, needs, unit = "pose", "Pose AUC at 5°", "cameras", "°"
    success = "a pose within 5°"

    def serves(self, key: AnswerKey) -> bool:
        return key.cameras is not None and not pose_obstacle()

    def error(self, evaluation: Evaluation, threshold: float) -> float:
        pose = evaluation.pose_at(threshold)
        return pose.worse if pose else math.inf


class _Homography(_Fit):
    noun, axis, needs, unit = "homography", "Corner AUC at 5 px", "a homography", " px"
    success = "a homography within 5 px"

    def serves(self, key: AnswerKey) -> bool:
        return key.model == "homography"

    def error(self, evaluation: Evaluation, threshold: float) -> float:
        error = fit_kept(evaluation, threshold, Fitter()).corner_error
        return math.inf if math.isnan(error) else float(error * evaluation.pair.b.shrinking[0, 0])


class _Counts(Aim):
    """Its measures are the kept correct, the kept incorrect, and all correct."""

    success = f"{MIN_CORRECT} correct matches"

    def try_settings(self, plain: Evaluation, mutual: Evaluation) -> Trials:
        both = [tally(each, across_pairs=True) for each in (plain, mutual)]
        columns = [np.broadcast_arrays(c.correct, c.incorrect, c.all_correct) for c in both]
        return Trials(both[0].thresholds, np.hstack(columns).T.astype(np.int32))

    def works(self, measures: Array) -> Mask:
        return measures[..., 0] >= MIN_CORRECT

    def badness(self, measures: Array) -> Floats:
        return -_precision(measures[None])

    def pair_words(self, measure: Array) -> str:
        return f"{measure[0]} correct of {measure[0] + measure[1]}"


class _Precision(_Counts):
    noun, axis = "precision", "Correct matches a pair"

    def quality(self, measures: Array, target: float) -> Floats:
        """Short of the target, below 0 by the shortfall. A handful of matches prove nothing."""
        correct, precision = measures[..., 0].sum(axis=0), _precision(measures)
        shortfall = np.where(correct >= MIN_CORRECT, precision, 0) - target
        return np.asarray(np.where(shortfall >= 0, correct / len(measures), shortfall))

    def words(self, measures: Array) -> str:
        correct = measures[:, 0].mean()
        return f"{correct:.0f} correct matches a pair at {_precision(measures):.1%} precision"

    def beats(self, ours: Array, theirs: Array, target: float) -> bool:
        is_precise = _precision(ours) >= min(target, float(_precision(theirs))) - SLACK
        return bool(is_precise and ours[:, 0].sum() > theirs[:, 0].sum())


class _F1(_Counts):
    noun = axis = "F1"

    def quality(self, measures: Array, target: float = 0) -> Floats:
        return np.asarray(2 * measures[..., 0].sum(axis=0) / measures.sum(axis=(0, -1)).clip(1))

    def badness(self, measures: Array) -> Floats:
        return -self.quality(measures[None])

    def words(self, measures: Array) -> str:
        return f"an F1 of {self.quality(measures):.3f}"


def _precision(counts: Array) -> Floats:
    return np.asarray(counts[..., 0].sum(axis=0) / counts[..., :2].sum(axis=(0, -1)).clip(1))


AIMS: dict[str, Aim] = {
    "pose": _Pose(),
    "homography": _Homography(),
    "precision": _Precision(),
    "f1": _F1(),
}


def try_settings(evaluation: Evaluation, aim: str) -> Trials | None:
    """None if the key cannot judge the aim."""
    if not AIMS[aim].serves(evaluation.key):
        return None
    plain, mutual = (
        replace(evaluation, settings=replace(evaluation.settings, mutual=is_on))
        for is_on in (False, True)
    )
    return AIMS[aim].try_settings(plain, mutual)
