"""Matches scored and judged: everything that a threshold can then be applied to for free."""

import math
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from featcore.base.arrays import Floats, ReadOnly, defined
from featcore.base.errors import InputError
from featcore.base.forks import fork_safe
from featcore.evaluation.pose import PoseError, pose_error, pose_obstacle
from featcore.evaluation.ranking import TOO_FEW, Ranking, rank
from featcore.evaluation.settings import Settings
from featcore.features.metrics import metric_of
from featcore.keys.geometry.findings import UNCONFIRMED
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.keys.kinds.verdicts import Judgement
from featcore.keys.pairs import Pair
from featcore.matching.matches import Matches
from featcore.matching.method import Method
from featcore.matching.scores import SCORES, Scale, ratio


@dataclass(frozen=True, eq=False)
class Evaluation(ReadOnly):
    method: Method
    settings: Settings
    key: AnswerKey
    matches: Matches
    judgement: Judgement
    scores: Floats
    """One for each keypoint of A."""
    scale: Scale
    failure: str = ""
    """Why the method could not run on this pair, which then counts against it."""
    ranking: Ranking = field(init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        matches, settings, judgement = self.matches, self.settings, self.judgement
        counted = matches.exists & ~judgement.outside if settings.overlap_only else matches.exists
        passes = matches.neighbours.mutual if settings.mutual else np.ones(len(matches), bool)
        if settings.ratio_cut < 1 and matches.has_rivals:
            passes = passes & (ratio(matches) < settings.ratio_cut)
        doubts = judgement.findings.among(UNCONFIRMED), self.key.can_confirm
        ranking = rank(self.scores, judgement.verdict, counted, passes, self.scale, *doubts)
        object.__setattr__(self, "ranking", ranking)

    @property
    def pair(self) -> Pair:
        return Pair(self.matches.a.photo, self.matches.b.photo, self.key)

    @property
    def problem(self) -> str | None:
        """Why there is nothing to match, if that is so."""
        for side, features in (("A", self.matches.a), ("B", self.matches.b)):
            if not len(features):
                photo = f"{side} ({features.photo.name})" if features.photo.name else side
                return self.failure or self.method.label + self.method.nothing_found.format(photo)
        return None

    @property
    def warning(self) -> str | None:
        lacking = pose_obstacle() if self.key.cameras else None
        return self.failure or self.method.warning or self.problem or lacking

    @property
    def unfairness(self) -> str:
        """Why rates are undefined where the ranking is unfair, and what would help."""
        remedy = "spread widely" if self.key.rests_on else "or a learned matcher"
        return f"No fair rates: {TOO_FEW} More clicked points, {remedy}, would help."

    def pose_at(self, threshold: float) -> PoseError | None:
        """None unless the key knows the cameras, and PoseLib is there."""
        rows, key = self.ranking.kept_rows(threshold), self.key
        if not key.cameras or pose_obstacle():
            return None
        return pose_error(self.matches, rows, key.cameras, key.has_baseline)

    @fork_safe
    def at(self, threshold: float | None = None) -> Result:
        """The counts at one threshold; without one, at the score's default."""
        score = self.settings.score
        threshold = self.scale.default if threshold is None else check_threshold(threshold, score)
        ranking = self.ranking
        cut = ranking.cut(threshold)
        return Result(
            evaluation=self,
            threshold=threshold,
            keypoints_a=len(self.matches.a),
            keypoints_b=len(self.matches.b),
            correct=ranking.correct,
            incorrect=ranking.incorrect,
            kept=int(ranking.kept[cut]),
            kept_correct=int(ranking.kept_correct[cut]),
            kept_incorrect=int(ranking.kept_incorrect[cut]),
            kept_unjudged=int(ranking.kept_unjudged[cut]),
            lost=int(ranking.lost[cut]),
            precision=defined(ranking.precision[cut]),
            recall=defined(ranking.recall[cut]),
        )


@dataclass(frozen=True, eq=False)
class Result:
    """What `match_pair` found, at one threshold. A rate is None where it is undefined.

    Attributes
    ----------
    threshold : float
    keypoints_a, keypoints_b : int
    correct, incorrect : int
        Among all matches, kept or not.
    kept, kept_correct, kept_incorrect, kept_unjudged : int
        Among those that pass the threshold and the filters.
    lost : int
        Correct matches that were not kept.
    precision, recall, roc_auc, average_precision : float or None
    doubt : str or None
        If the judged matches are no fair sample, so that rates are None: that, and what would help.
    kept_points : two (kept, 2) ndarrays
        (x, y) in original pixels of A and of B, best first.
    pose : PoseError or None
        With cameras, the ``rotation`` and ``translation`` error of the kept matches, in degrees.
    key : AnswerKey
    evaluation : Evaluation
        Every match with its score and verdict. ``evaluation.at(threshold)`` gives the result at
        another threshold, and recomputes nothing.

    Examples
    --------
    >>> import featcore
    >>> pair = featcore.load_sample("turned")
    >>> result = featcore.match_pair(pair.a, pair.b, key=pair.key)
    >>> result.evaluation.at(0.5).kept < result.kept
    True
    """

    evaluation: Evaluation
    threshold: float
    keypoints_a: int
    keypoints_b: int
    correct: int
    incorrect: int
    kept: int
    kept_correct: int
    kept_incorrect: int
    kept_unjudged: int
    lost: int
    precision: float | None
    recall: float | None

    @property
    @fork_safe
    def roc_auc(self) -> float | None:
        return self.evaluation.ranking.roc_auc

    @property
    @fork_safe
    def average_precision(self) -> float | None:
        return self.evaluation.ranking.average_precision

    @cached_property
    @fork_safe
    def pose(self) -> PoseError | None:
        return self.evaluation.pose_at(self.threshold)

    @property
    def key(self) -> AnswerKey:
        return self.evaluation.key

    @property
    def doubt(self) -> str | None:
        evaluation, ranking = self.evaluation, self.evaluation.ranking
        is_unfair = self.key.exists and ranking.unfair_cuts[ranking.cut(self.threshold)]
        return evaluation.unfairness if is_unfair else None

    @property
    def kept_points(self) -> tuple[Floats, Floats]:
        """The kept matches, best first, as (n, 2) points in original pixels of A and of B."""
        matches, rows = self.evaluation.matches, self.evaluation.ranking.kept_rows(self.threshold)
        return (
            matches.a.photo.to_original(matches.xy_a[rows]),
            matches.b.photo.to_original(matches.xy_b[rows]),
        )

    @fork_safe
    def summary(self) -> dict[str, Any]:
        """What `featcore match --json` prints."""
        evaluation, matches = self.evaluation, self.evaluation.matches
        return {
            "method": evaluation.method.name,
            "metric": metric_of(matches.a.descriptors) if matches.has_rivals else None,
            **vars(evaluation.settings),
            **{each.name: getattr(self, each.name) for each in fields(self)[1:]},
            **(self.pose.summary() if self.pose else {}),
            "roc_auc": self.roc_auc,
            "average_precision": self.average_precision,
            "dropped_a": matches.a.dropped,
            "dropped_b": matches.b.dropped,
            "key": self.key.summary(),
            "doubt": self.doubt,
            "warning": evaluation.warning,
        }

    def __repr__(self) -> str:
        return f"Result({self.summary()})"


def check_threshold(raw: float | str, score: str) -> float:
    try:
        threshold = float(raw)
    except TypeError, ValueError:
        threshold = math.nan
    is_signed = SCORES[score].keeps == "above"  # a confidence may be a logarithm
    if not math.isfinite(threshold) or (threshold < 0 and not is_signed):
        raise InputError(f"threshold must be a number, 0 or more, not {str(raw)[:40]!r}.")
    if (scale := SCORES[score].scale) and threshold > scale.top:
        raise InputError(f"The threshold of {score} is at most {scale.top:g}, not {threshold:g}.")
    return threshold
