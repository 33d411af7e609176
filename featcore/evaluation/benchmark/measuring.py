"""What a benchmark measures on one pair, for each method and score."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featcore.base.arrays import defined
from featcore.base.errors import InputError
from featcore.base.runner import Memo, Runner
from featcore.evaluation.analysis.advice import Tally, tally
from featcore.evaluation.analysis.fit_error import fit_kept
from featcore.evaluation.analysis.repeatability import redetect
from featcore.evaluation.benchmark.sets import Case
from featcore.evaluation.benchmark.trials import Trials, serves, try_settings
from featcore.evaluation.own_methods import OwnFiles
from featcore.evaluation.pipeline import evaluate, find_matches
from featcore.evaluation.results import Evaluation
from featcore.evaluation.settings import Settings
from featcore.features.extractor import NoExtractor
from featcore.images.masks import MaskSource
from featcore.keys.kinds.verdicts import Verdict
from featcore.keys.mismatches import MismatchError
from featcore.keys.pairs import Pair
from featcore.matching.fitting import Fitter
from featcore.matching.matcher import NoMatcher
from featcore.matching.methods import Method, choose_method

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
    own: tuple[OwnFiles, ...] = ()
    """Each makes one more method."""
    mask: MaskSource = None
    """For every photo, or a folder with one for each."""
    depth: str | os.PathLike[str] | None = None
    seeks_anchors: bool = False
    """Whether the keys will need features of their own, which pairs can then share."""

    def runner(self, memo: Memo) -> Runner:
        return Runner(memo, max_numbers=self.max_numbers)


@dataclass(frozen=True, eq=False)
class Row:
    """One pair, method and score. It keeps no photo or descriptor, so memory stays level."""

    summary: dict[str, Any]
    counts: Tally
    is_planar: bool
    """Whether a homography should fit, so that a failed fit counts against the method."""
    trials: Trials
    """Empty if the pair cannot judge the aim."""
    is_asked_for: bool = True
    """SIFT's ratio is run in any case, to compare the recommendation with."""

    @property
    def is_textbook(self) -> bool:
        return (self.summary["method"], self.summary["score"]) == ("sift", "ratio")


def measure_pair(
    pair: Pair, case: Case, plan: Plan, memo: Memo, place: dict[str, Any]
) -> list[Row]:
    """`place` names the pair in each row."""
    rows = [
        row
        for method in _methods(pair, case, plan)
        for row in _rows(pair, method, plan, memo, place)
    ]
    if not any(row.is_textbook for row in rows):
        rows.append(_textbook_row(pair, plan, memo, place))
    return rows


def reason_of(error: InputError) -> str:
    return error.finding if isinstance(error, MismatchError) else str(error)


def _methods(pair: Pair, case: Case, plan: Plan) -> Iterator[Method]:
    yield from plan.methods
    paths = [os.path.abspath(str(view.source)) for view in (case.a, case.b)]  # noqa: PTH100 (links keep their names)
    for files in plan.own:
        try:
            make = files.read(paths)
            assert make
            yield make(pair, mismatch="ignore" if case.is_vouched_for else plan.mismatch)
        except InputError as error:
            yield _failed(files.stand_in, error)


def _failed(method: Method, error: InputError) -> Method:
    """One that finds nothing, so that the pair counts against it."""
    matcher = NoMatcher(method.matcher.scores)
    return Method(method.label, NoExtractor(), matcher, name=method.name, warning=reason_of(error))


def _rows(
    pair: Pair, method: Method, plan: Plan, memo: Memo, place: dict[str, Any]
) -> Iterator[Row]:
    try:
        matches = find_matches(plan.runner(memo), pair.a, pair.b, method, plan.settings)
    except InputError as error:
        method = _failed(method, error)
        matches = find_matches(plan.runner(memo), pair.a, pair.b, method, plan.settings)
    found_again = redetect(pair, matches.a.keypoints, matches.b.keypoints, plan.settings.tolerance)
    for score in dict.fromkeys(map(method.offered, plan.scores)):
        runner = plan.runner(memo)
        evaluation = evaluate(runner, pair, method, replace(plan.settings, score=score))
        summary = place | _measure(evaluation, plan.threshold)
        summary |= {"repeatability": defined(found_again.repeatability), "seconds": runner.seconds}
        trials = try_settings(evaluation, plan.aim) if serves(plan.aim, pair.key) else {}
        yield Row(summary, tally(evaluation, across_pairs=True), _is_planar(evaluation), trials)


def _textbook_row(pair: Pair, plan: Plan, memo: Memo, place: dict[str, Any]) -> Row:
    runner, settings = plan.runner(memo), replace(plan.settings, score="ratio", ratio_cut=1)
    evaluation = evaluate(runner, pair, choose_method("sift"), settings)
    summary = place | {"method": "sift", "score": "ratio", "seconds": runner.seconds}
    trials = try_settings(evaluation, plan.aim, [TEXTBOOK]) if serves(plan.aim, pair.key) else {}
    return Row(summary, tally(evaluation), _is_planar(evaluation), trials, is_asked_for=False)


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
    return result.summary() | {"matching_accuracy": accuracy.tolist(), "corner_error": corner_error}


def _is_planar(evaluation: Evaluation) -> bool:
    return evaluation.key.model == "homography"
