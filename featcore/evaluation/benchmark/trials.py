"""What a method gives for an aim on one pair, at each of a few thresholds, with and without the
cross-check. A recommendation is chosen from these."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import product

from featcore.base.arrays import Floats
from featcore.base.runner import checkpoint
from featcore.evaluation.analysis.fit_error import fit_kept
from featcore.evaluation.pose import error_auc, pose_obstacle
from featcore.evaluation.results import Evaluation
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.matching.fitting import Fitter

AUC_LIMIT = 5  # degrees of pose, or working pixels at a homography's corners

_ROUND = tuple(
    float(f"{digit}e{power}") for power in range(-1, 4) for digit in (1, 1.5, 2, 3, 5, 7)
)
_RATIOS = (0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95)
THRESHOLDS = {
    "ratio": _RATIOS,
    "fginn": _RATIOS,
    "consistency": (0.6, 0.7, 0.8, 0.9),
    "confidence": (0.0, 0.9, *_ROUND),
}

type Setting = tuple[float, bool]
"""A threshold, and whether the cross-check is on."""
type Trials = dict[Setting, tuple[float, ...]]


@dataclass(frozen=True)
class Aim:
    noun: str
    axis: str
    """Of its `quality`, for a chart."""
    measure: Callable[[Evaluation, float], tuple[float, ...]]
    """On one pair, at one threshold."""
    quality: Callable[[Floats, float], float]
    """From a row of measures for each pair, and the target precision. Higher is better."""
    words: Callable[[Floats], str]

    @property
    def counts_verdicts(self) -> bool:
        return self.measure is _counts


def try_settings(evaluation: Evaluation, aim: str, settings: Iterable[Setting] = ()) -> Trials:
    """By default, all that suit its score. Empty if the key cannot judge the aim."""
    if not _serves(aim, evaluation.key):
        return {}
    thresholds = THRESHOLDS.get(evaluation.settings.score, _ROUND)
    variants = {
        mutual: replace(evaluation, settings=replace(evaluation.settings, mutual=mutual))
        for mutual in (False, True)
    }
    trials, by_kept = {}, {}
    for threshold, mutual in settings or product(thresholds, variants):
        kept = variants[mutual].ranking.kept_rows(threshold).tobytes()
        if kept not in by_kept:
            checkpoint()
            by_kept[kept] = AIMS[aim].measure(variants[mutual], threshold)
        trials[threshold, mutual] = by_kept[kept]
    return trials


def _pose(evaluation: Evaluation, threshold: float) -> tuple[float, ...]:
    pose = evaluation.pose_at(threshold)
    return (pose.worse if pose else math.inf,)


def _corners(evaluation: Evaluation, threshold: float) -> tuple[float, ...]:
    error = fit_kept(evaluation, threshold, Fitter()).corner_error
    error *= evaluation.pair.b.shrinking[0, 0]
    return (math.inf if math.isnan(error) else error,)


def _counts(evaluation: Evaluation, threshold: float) -> tuple[float, ...]:
    result = evaluation.at(threshold)
    return result.kept_correct, result.kept_incorrect, result.correct


def _auc(errors: Floats, _: float = 0) -> float:
    return error_auc(errors[:, 0], AUC_LIMIT)


def _precision(counts: Floats) -> float:
    return float(counts[:, 0].sum() / (counts[:, :2].sum() or 1))


def _correct_if_precise(counts: Floats, target: float) -> float:
    """Short of the target, below 0 by the shortfall."""
    shortfall = _precision(counts) - target
    return float(counts[:, 0].mean()) if shortfall >= 0 else shortfall


def _f1(counts: Floats, _: float = 0) -> float:
    return float(2 * counts[:, 0].sum() / (counts.sum() or 1))


AIMS = {
    "pose": Aim(
        "pose", "Pose AUC at 5°", _pose, _auc, lambda x: f"a pose AUC at 5° of {_auc(x):.3f}"
    ),
    "homography": Aim(
        "homography",
        "Corner AUC at 5 px",
        _corners,
        _auc,
        lambda x: f"a corner AUC at 5 px of {_auc(x):.3f}",
    ),
    "precision": Aim(
        "precision",
        "Correct matches a pair",
        _counts,
        _correct_if_precise,
        lambda x: f"{x[:, 0].mean():.0f} correct matches a pair at {_precision(x):.1%} precision",
    ),
    "f1": Aim("F1", "F1", _counts, _f1, lambda x: f"an F1 of {_f1(x):.3f}"),
}


def _serves(aim: str, key: AnswerKey) -> bool:
    has_pose = key.cameras is not None and not pose_obstacle()
    return {"pose": has_pose, "homography": key.model == "homography"}.get(aim, True)
