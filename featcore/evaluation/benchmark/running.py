"""Running every method and score over every pair. Each photo is read and extracted once."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featcore.base.arrays import defined
from featcore.base.errors import InputError
from featcore.base.forks import fork_safe
from featcore.base.runner import Memo, Runner
from featcore.base.threads import CORES
from featcore.evaluation.advice import Tally, tally
from featcore.evaluation.benchmark.sets import Case, Sequence
from featcore.evaluation.fit_error import fit_kept
from featcore.evaluation.pipeline import evaluate, find_features, find_matches
from featcore.evaluation.repeatability import redetect
from featcore.evaluation.results import Evaluation
from featcore.evaluation.settings import Settings
from featcore.images.photo import Photo, load_photo
from featcore.images.warps import Warp
from featcore.keys.mismatches import MismatchError
from featcore.keys.pairs import Pair, warped_pair
from featcore.keys.sources import choose_key
from featcore.keys.verdicts import Verdict
from featcore.matching.fitting import Fitter
from featcore.matching.methods import Method

PIXELS = np.arange(1, 11)
"""The tolerances at which accuracies are measured."""


@dataclass(frozen=True)
class Plan:
    methods: tuple[Method, ...]
    scores: tuple[str, ...]
    settings: Settings
    threshold: float | None = None
    max_numbers: float = math.inf
    mismatch: str = "refuse"

    def runner(self, memo: Memo) -> Runner:
        return Runner(memo, max_numbers=self.max_numbers)


@dataclass(frozen=True, eq=False)
class Row:
    """One pair, method and score. It keeps no photo or descriptor, so memory stays level."""

    summary: dict[str, Any]
    counts: Tally
    is_planar: bool
    """Whether a homography should fit, so that a failed fit counts against the method."""


@dataclass(frozen=True)
class Failure:
    sequence: str
    image: int | str | None
    reason: str


Outcome = list[Row] | Failure
_Reference = tuple[Photo, Memo]
"""A sequence's photo A, and the stages already run on it."""


def run(sequences: list[Sequence], plan: Plan, jobs: int = CORES) -> Iterator[Outcome]:
    """One outcome for each pair, in order. `joblib.parallel_config` can send the work elsewhere."""
    from joblib import Parallel, delayed  # slow to import

    with Parallel(jobs, prefer="threads", return_as="generator") as parallel:
        for start in range(0, len(sequences), 2 * jobs):  # only these references are held at once
            some = sequences[start : start + 2 * jobs]
            references = list(parallel(delayed(_reference)(each, plan) for each in some))
            yield from parallel(
                delayed(_outcome)(sequence.name, case, reference, plan)
                for sequence, reference in zip(some, references, strict=True)
                for case in sequence.cases or [None]
            )


def count_pairs(sequences: list[Sequence]) -> int:
    return sum(len(each.cases) or 1 for each in sequences)


@fork_safe
def _reference(sequence: Sequence, plan: Plan) -> _Reference | str:
    if sequence.problem:
        return sequence.problem
    try:
        photo, memo = load_photo(sequence.reference, plan.settings.max_size), Memo()
        for method in plan.methods:
            find_features(plan.runner(memo), photo, method.extractor, plan.settings)
    except InputError as error:
        return str(error)
    return photo, memo


@fork_safe
def _outcome(name: str, case: Case | None, reference: _Reference | str, plan: Plan) -> Outcome:
    if case is None or isinstance(reference, str):
        return Failure(name, case.image if case else None, str(reference))
    photo, memo = reference[0], Memo(reference[1])
    place = {"sequence": name, "image": case.image, "step": case.step}
    try:
        pair = _pair(photo, case, plan, memo)
        if not pair.key.exists:
            raise InputError(pair.key.reason)
        return [row for method in plan.methods for row in _rows(pair, method, plan, memo, place)]
    except InputError as error:
        reason = error.finding if isinstance(error, MismatchError) else str(error)
        return Failure(name, case.image, reason)


def _rows(
    pair: Pair, method: Method, plan: Plan, memo: Memo, place: dict[str, Any]
) -> Iterator[Row]:
    matches = find_matches(plan.runner(memo), pair.a, pair.b, method, plan.settings)
    found_again = redetect(pair, matches.a.keypoints, matches.b.keypoints, plan.settings.tolerance)
    for score in dict.fromkeys(map(method.offered, plan.scores)):
        runner = plan.runner(memo)
        evaluation = evaluate(runner, pair, method, replace(plan.settings, score=score))
        summary = place | _measure(evaluation, plan.threshold)
        summary |= {"repeatability": defined(found_again.repeatability), "seconds": runner.seconds}
        yield Row(summary, tally(evaluation, across_pairs=True), _is_planar(evaluation))


def _pair(a: Photo, case: Case, plan: Plan, memo: Memo) -> Pair:
    if isinstance(case.source, Warp):
        return warped_pair(a, case.source)
    settings, b = plan.settings, load_photo(case.source, plan.settings.max_size)
    found = find_matches(plan.runner(memo), a, b, plan.methods[0], settings)
    key = choose_key(case.key, a, b, settings.line_only, mismatch=plan.mismatch, found=found)
    return Pair(a, b, key)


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
