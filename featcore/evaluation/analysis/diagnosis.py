"""Why matches are wrong, and which stage loses the most."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from featcore.base.arrays import Integers, ReadOnly, fraction
from featcore.evaluation.analysis.repeatability import redetect
from featcore.evaluation.results import Evaluation, Result
from featcore.keys.kinds.verdicts import NEAR_MISS, Verdict


class Cause(IntEnum):
    NONE = 0
    OUTSIDE = 1
    NEAR_MISS = 2
    NOT_DETECTED = 3
    OUTRANKED = 4
    UNKNOWN = 5


CAUSES = {
    Cause.OUTSIDE: "Outside the overlap",
    Cause.NOT_DETECTED: "Partner not detected",
    Cause.OUTRANKED: "Partner detected, another descriptor nearer",
    Cause.NEAR_MISS: "Near miss",
    Cause.UNKNOWN: "Wrong, but the key cannot place its partner",
}

REMEDIES = (
    "Improve the detector: most partners that are lost were never found in B. Try a larger "
    "keypoint budget, a lower detector threshold, or another detector.",
    "Improve the descriptor: partners are detected, but others’ descriptors are nearer. Try one "
    "that withstands this pair’s change of view.",
    "Improve the filter: correct matches are found and then rejected. Raise the threshold, or try "
    "the consistency score.",
)


@dataclass(frozen=True, eq=False)
class Diagnosis(ReadOnly):
    causes: Integers
    """One `Cause` for each keypoint of A."""
    funnel: dict[str, int]
    """How many of A's keypoints are left after each stage, up to the correct matches."""
    weakest: Integers | None
    """For each cut of the ranking, the row of `REMEDIES` for the stage that passes the least on."""

    def summary(self, result: Result) -> dict[str, Any]:
        counts = np.bincount(self.causes, minlength=len(Cause))
        cut = result.evaluation.ranking.cut(result.threshold)
        return {
            "funnel": self.funnel | {"Kept and correct": result.kept_correct},
            "causes": {
                label: int(counts[cause]) for cause, label in CAUSES.items() if counts[cause]
            },
            "remedy": None if self.weakest is None else REMEDIES[self.weakest[cut]],
        }


def diagnose(evaluation: Evaluation) -> Diagnosis:
    matches, judgement, ranking = evaluation.matches, evaluation.judgement, evaluation.ranking
    tolerance, names_places = evaluation.settings.tolerance, not evaluation.key.blind_spot
    partners = redetect(evaluation.pair, matches.a.keypoints, matches.b.keypoints, tolerance).a
    is_judged = judgement.verdict != Verdict.UNJUDGED
    is_correct = judgement.verdict == Verdict.CORRECT
    has_partner = np.isin(np.arange(len(matches)), partners) | is_correct
    causes = np.select(
        [
            is_correct | ~is_judged,
            judgement.outside,
            ~judgement.is_located,
            judgement.error <= NEAR_MISS * tolerance,
            has_partner,
        ],
        [Cause.NONE, Cause.OUTSIDE, Cause.UNKNOWN, Cause.NEAR_MISS, Cause.OUTRANKED],
        Cause.NOT_DETECTED,
    )

    funnel = {"Keypoints in A": len(matches)}
    if not matches.exists.all():
        funnel["Given a match"] = int(matches.exists.sum())
    funnel["Judged by the key"] = int(is_judged.sum())
    weakest = None
    if names_places and matches.has_rivals:
        is_placed = is_judged & judgement.is_located
        is_inside = is_placed & ~judgement.outside
        inside, detected = int(is_inside.sum()), int((has_partner & is_inside).sum())
        if not np.array_equal(is_placed, is_judged):
            funnel["Placed by the key"] = int(is_placed.sum())
        funnel |= {"Inside the overlap": inside, "Re-detected in B": detected}
        passed_on = np.broadcast_arrays(
            fraction(detected, inside), fraction(ranking.correct, detected), ranking.recall
        )
        weakest = (
            np.nan_to_num(passed_on, nan=1).argmin(axis=0) if inside and ranking.is_fair else None
        )
    return Diagnosis(causes, funnel | {"Nearest is correct": ranking.correct}, weakest)
