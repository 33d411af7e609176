"""Running every method and score over every pair. Each photo is read and extracted once."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featcore.base.arrays import Floats, defined
from featcore.base.errors import InputError
from featcore.base.threads import CORES
from featcore.evaluation.advice import Tally, tally
from featcore.evaluation.benchmark.sets import Case, Sequence
from featcore.evaluation.fit_error import fit_kept
from featcore.evaluation.pipeline import choose_key, describe, detect, match
from featcore.evaluation.repeatability import redetect
from featcore.evaluation.results import Evaluation, evaluate
from featcore.evaluation.settings import Settings
from featcore.features.keypoints import Detector, Features, Keypoints
from featcore.images.photo import Photo, load_photo
from featcore.images.warps import Warp
from featcore.keys.pairs import Pair, warped_pair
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
_Extracted = list[tuple[Features, float]]
"""One photo's features for each method of the plan, and the seconds that they took."""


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


def _reference(sequence: Sequence, plan: Plan) -> _Extracted | str:
    try:
        return sequence.problem or _extract(
            load_photo(sequence.reference, plan.settings.max_size), plan
        )
    except InputError as error:
        return str(error)


def _outcome(name: str, case: Case | None, reference: _Extracted | str, plan: Plan) -> Outcome:
    if case is None or isinstance(reference, str):
        return Failure(name, case.image if case else None, str(reference))
    try:
        pair = _pair(reference[0][0].photo, case, plan.settings)
    except InputError as error:
        return Failure(name, case.image, str(error))
    if not pair.key.exists:
        return Failure(name, case.image, pair.key.reason)

    rows = []
    for method, (a, seconds_a), (b, seconds_b) in zip(
        plan.methods, reference, _extract(pair.b, plan), strict=True
    ):
        matches, searching = _timed(match, a, b)
        repeatability = redetect(
            pair, a.keypoints, b.keypoints, plan.settings.tolerance
        ).repeatability
        for score in plan.scores:
            evaluation, scoring = _timed(
                evaluate, matches, pair.key, method, replace(plan.settings, score=score)
            )
            if evaluation.key_is_inverted:
                return Failure(name, case.image, str(evaluation.warning))
            summary: dict[str, Any] = {"sequence": name, "image": case.image, "step": case.step}
            summary |= _measure(evaluation, plan.threshold) | {
                "repeatability": defined(repeatability),
                "seconds": seconds_a + seconds_b + searching + scoring,
            }
            rows.append(Row(summary, tally(evaluation, across_pairs=True), _is_planar(evaluation)))
    return rows


def _pair(a: Photo, case: Case, settings: Settings) -> Pair:
    if isinstance(case.source, Warp):
        return warped_pair(a, case.source)
    b = load_photo(case.source, settings.max_size)
    return Pair(a, b, choose_key(case.key, a, b))


def _extract(photo: Photo, plan: Plan) -> _Extracted:
    shortlists: dict[Detector, tuple[Keypoints, float]] = {
        detector: _timed(detect, photo, detector, plan.settings)
        for detector in {method.detector for method in plan.methods}
    }
    extracted = []
    for method in plan.methods:
        found, detecting = shortlists[method.detector]
        features, describing = _timed(describe, photo, found, method, plan.settings)
        extracted.append((features, detecting + describing))
    return extracted


def _measure(evaluation: Evaluation, threshold: float | None) -> dict[str, Any]:
    result = evaluation.at(threshold)
    errors: Floats = evaluation.judgement.error[evaluation.ranking.kept_rows(result.threshold)]
    errors = errors[~np.isnan(errors)]
    corner_error = None
    if _is_planar(evaluation):
        corner_error = defined(fit_kept(evaluation, result.threshold, Fitter()).corner_error)
    accuracy = (errors[:, None] <= PIXELS).sum(axis=0) / max(len(errors), 1)
    return result.summary() | {"matching_accuracy": accuracy.tolist(), "corner_error": corner_error}


def _timed(stage: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return stage(*arguments), time.perf_counter() - start


def _is_planar(evaluation: Evaluation) -> bool:
    return evaluation.key.model == "homography"
