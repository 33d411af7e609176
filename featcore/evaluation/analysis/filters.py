"""The tables that explain a threshold: against other filters, and step by step."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from featcore.base.arrays import Integers
from featcore.evaluation.ranking import Ranking
from featcore.evaluation.results import Evaluation, Result
from featcore.keys.kinds.verdicts import Verdict
from featcore.matching.scores import SCORES, round_step, score_matches


@dataclass(frozen=True, eq=False)
class Filter:
    label: str
    ranking: Ranking
    cuts: Integers
    """Where this filter cuts its own ranking, for each cut of the evaluation's."""


def rival_filters(evaluation: Evaluation) -> list[Filter]:
    """The score alone, the plain scores at the same count, the cross-check alone, and both."""

    def variant(score: str, mutual: bool = False, ratio_cut: float = 1) -> Ranking:
        settings = replace(evaluation.settings, score=score, mutual=mutual, ratio_cut=ratio_cut)
        varied = replace(evaluation, settings=settings)
        if score != own:
            other = score_matches(evaluation.matches, score)
            varied = replace(varied, scores=other.values, scale=other.scale)
        return varied.ranking

    own, ratio_cut = evaluation.settings.score, evaluation.settings.ratio_cut
    label, alone = SCORES[own].label, variant(own)
    every_cut = np.arange(len(alone.scores) + 1)
    filters = [Filter(f"{label} alone", alone, every_cut)]
    for score in ("ratio", "distance"):
        if score != own and score in evaluation.method.scores:
            rival = variant(score)
            cuts = rival.cut_keeping(alone.kept)
            filters.append(Filter(f"{SCORES[score].label} cut, same count", rival, cuts))
    checked = variant(own, mutual=True)
    filters.append(Filter("Cross-check alone", checked, np.full_like(every_cut, every_cut[-1])))
    filters.append(Filter(f"{label} and cross-check", checked, every_cut))
    if ratio_cut < 1 and evaluation.matches.has_rivals:
        with_cut = variant(own, ratio_cut=ratio_cut)
        filters.append(Filter(f"{label} and ratio below {ratio_cut:g}", with_cut, every_cut))
    return filters


def threshold_steps(evaluation: Evaluation) -> list[tuple[Result, Result]]:
    """Before and after each step between round thresholds, the default among them."""
    scale = evaluation.scale
    spacing = round_step((scale.top - scale.bottom) / 6)
    round_values = np.arange(scale.bottom, scale.top, spacing).round(12).tolist()
    thresholds = sorted({*round_values, scale.default, scale.top})[:: scale.sign]
    return list(pairwise(map(evaluation.at, thresholds)))


def median_score(ranking: Ranking, verdict: Verdict) -> float | None:
    scores = ranking.scores_of(verdict)
    return float(np.median(scores)) if len(scores) else None
