"""What a benchmark measures on one pair, for each method and score."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from featcore.base.arrays import defined
from featcore.base.errors import InputError
from featcore.base.files import FilePath
from featcore.base.runner import Memo, Runner
from featcore.evaluation.analysis.advice import Tally, tally
from featcore.evaluation.analysis.fit_error import fit_kept
from featcore.evaluation.analysis.repeatability import redetect
from featcore.evaluation.benchmark.trials import AIMS, Trials, try_settings
from featcore.evaluation.own_methods import OwnMethod
from featcore.evaluation.pipeline import evaluate
from featcore.evaluation.request import Prepared
from featcore.evaluation.results import Evaluation
from featcore.evaluation.settings import Settings
from featcore.evaluation.witnesses import networks
from featcore.images.masks import MaskSource
from featcore.keys.checking.fit import MismatchError
from featcore.keys.kinds.slips import Slip
from featcore.keys.kinds.verdicts import Verdict
from featcore.keys.pairs import Pair
from featcore.matching.fitting import Fitter
from featcore.matching.method import Method
from featcore.matching.methods import choose_method

PIXELS = np.arange(1, 11)
"""The tolerances at which accuracies are measured."""
TEXTBOOK = 0.8, False
"""SIFT's ratio threshold, and the cross-check."""


@dataclass(frozen=True)
class Plan:
    methods: tuple[Method, ...]
    scores: tuple[str, ...]
    settings: Settings
    threshold: float | None = None
    max_numbers: float = math.inf
    mismatch: str = "refuse"
    aim: str = "precision"
    own: tuple[OwnMethod, ...] = ()
    mask: MaskSource = None
    """For every photo, or a folder with one for each."""
    depth: FilePath | None = None
    networks: tuple[Method, ...] = field(default_factory=networks)
    """Those that are asked where SIFT's evidence for a key is thin."""

    @cached_property
    def textbook(self) -> Method:
        """SIFT as it comes, under a name that no other method has."""
        sift = choose_method("sift")
        is_plain = self.settings.ratio_cut == 1
        is_taken = any(m.name == "sift" and not (is_plain and m == sift) for m in self.methods)
        return replace(sift, name="textbook sift", label="Textbook SIFT") if is_taken else sift

    def runner(self, memo: Memo) -> Runner:
        return Runner(memo, max_numbers=self.max_numbers)


@dataclass(frozen=True, eq=False)
class Row:
    """One pair, method and score. It keeps no photo or descriptor, so memory stays level."""

    summary: dict[str, Any]
    counts: Tally
    is_planar: bool
    """Whether a homography should fit, so that a failed fit counts against the method."""
    trials: Trials | None
    """None if the pair cannot judge the aim."""
    is_asked_for: bool = True
    """SIFT's ratio is run in any case, to compare the recommendation with."""
    is_textbook: bool = False
    slip: Slip[None] | None = None
    """For which a user's file was refused."""
    is_rated: bool = True
    """Whether the key judges every method fairly on this pair, so that it counts in the means."""

    @classmethod
    def of(cls, evaluation: Evaluation, summary: dict[str, Any], plan: Plan) -> Row:
        counts, trials = tally(evaluation, across_pairs=True), try_settings(evaluation, plan.aim)
        is_textbook = (summary["method"], summary["score"]) == (plan.textbook.name, "ratio")
        return cls(summary, counts, _is_planar(evaluation), trials, is_textbook=is_textbook)


def measure_pair(prepared: Prepared, plan: Plan, memo: Memo, place: dict[str, Any]) -> list[Row]:
    """`place` names the pair in each row."""
    pair, rows = prepared.pair, []
    for method in (*plan.methods, *plan.own):
        try:
            rows += _rows(pair, prepared.ready(method), plan, memo, place)
        except InputError as error:
            slip = error.slip if isinstance(error, MismatchError) else None
            failed = _rows(pair, method, plan, memo, place, reason_of(error))
            rows += (replace(row, slip=slip and slip.giving(None)) for row in failed)
    if not any(row.is_textbook for row in rows):
        rows.append(_textbook_row(pair, plan, memo, place))
    if not any(row.summary.get("doubt") for row in rows):
        return rows
    # For every method, so that all are compared on the same pairs.
    keeps_trials = AIMS[plan.aim].needs
    return [
        replace(row, is_rated=False, trials=row.trials if keeps_trials else None) for row in rows
    ]


def reason_of(error: InputError) -> str:
    return error.finding if isinstance(error, MismatchError) else str(error)


def _rows(
    pair: Pair, method: Method, plan: Plan, memo: Memo, place: dict[str, Any], failure: str = ""
) -> list[Row]:
    rows, found_again = [], None
    for score in dict.fromkeys(map(method.offered, plan.scores)):
        runner, settings = plan.runner(memo), replace(plan.settings, score=score)
        evaluation = evaluate(runner, pair, method, settings, failure)
        a, b = evaluation.matches.a.keypoints, evaluation.matches.b.keypoints
        found_again = found_again or redetect(pair, a, b, settings.tolerance)
        summary = place | _measure(evaluation, plan.threshold)
        summary |= {"repeatability": defined(found_again.repeatability), "seconds": runner.seconds}
        rows.append(Row.of(evaluation, summary, plan))
    return rows


def _textbook_row(pair: Pair, plan: Plan, memo: Memo, place: dict[str, Any]) -> Row:
    runner, settings = plan.runner(memo), replace(plan.settings, score="ratio", ratio_cut=1)
    evaluation = evaluate(runner, pair, plan.textbook, settings)
    summary = place | {"method": plan.textbook.name, "score": "ratio", "seconds": runner.seconds}
    return replace(Row.of(evaluation, summary, plan), is_asked_for=False)


def _measure(evaluation: Evaluation, threshold: float | None) -> dict[str, Any]:
    result = evaluation.at(threshold)
    judgement = evaluation.judgement
    # As in HPatches results: over the mutual nearest neighbours, whatever the threshold.
    rows = evaluation.matches.neighbours.mutual & (judgement.verdict != Verdict.UNJUDGED)
    is_measured = judgement.is_located | bool(evaluation.key.blind_spot)
    errors = np.where(is_measured, judgement.error, np.inf)[rows]
    corner_error = None
    if _is_planar(evaluation):
        corner_error = defined(fit_kept(evaluation, result.threshold, Fitter()).corner_error)
    accuracy = (errors[:, None] <= PIXELS).sum(axis=0) / max(len(errors), 1)
    accuracies = accuracy.tolist() if evaluation.ranking.is_fair else [None] * len(PIXELS)
    return result.summary() | {"matching_accuracy": accuracies, "corner_error": corner_error}


def _is_planar(evaluation: Evaluation) -> bool:
    return evaluation.key.model == "homography"
