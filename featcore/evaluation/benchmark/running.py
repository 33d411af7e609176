"""Running every method and score over every pair. Each photo is read and extracted once."""

import math
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from featcore.base.arrays import defined
from featcore.base.errors import InputError
from featcore.base.forks import fork_safe
from featcore.base.runner import Memo, Runner
from featcore.base.threads import CORES
from featcore.evaluation.advice import Tally, tally
from featcore.evaluation.benchmark.sets import Case, Sequence, View
from featcore.evaluation.benchmark.trials import Trials, serves, try_settings
from featcore.evaluation.fit_error import fit_kept
from featcore.evaluation.own_methods import OwnFiles
from featcore.evaluation.pipeline import evaluate, find_features, find_matches
from featcore.evaluation.repeatability import redetect
from featcore.evaluation.results import Evaluation
from featcore.evaluation.settings import Settings
from featcore.features.extractor import NoExtractor
from featcore.images.masks import MaskSource, masked
from featcore.images.photo import Photo, load_photo
from featcore.images.warps import Warp
from featcore.keys.estimation.scene import small_features
from featcore.keys.mismatches import MismatchError
from featcore.keys.pairs import Pair, warped_pair
from featcore.keys.sources import KeySource, choose_key
from featcore.keys.verdicts import Verdict
from featcore.matching.fitting import Fitter
from featcore.matching.matcher import NoMatcher
from featcore.matching.methods import Method, choose_method

PIXELS = np.arange(1, 11)
"""The tolerances at which accuracies are measured."""
TEXTBOOK = 0.8, False
"""SIFT's ratio threshold, and the cross-check."""
MAX_HELD = 64
"""Photos whose features wait for their next pair."""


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


@dataclass(frozen=True)
class Failure:
    sequence: str
    image: int | str | None
    reason: str


Outcome = list[Row] | Failure
_Prepared = tuple[Photo, Memo] | str
"""A working copy and the stages already run on it, or why it cannot be read."""


def run(
    sequences: list[Sequence], plan: Plan, jobs: int = CORES, start: int = 0
) -> Iterator[Outcome]:
    """One outcome for each pair from `start` on. `joblib.parallel_config` says where they run."""
    from joblib import Parallel, delayed  # slow to import

    work = [(each, case) for each in sequences for case in each.cases or [None]][start:]
    anchored = (
        case.key is None or case.is_vouched_for
        for _, case in work
        if case and not isinstance(case.b.source, Warp)
    )
    plan = replace(
        plan, seeks_anchors=any(anchored) and not (plan.depth or plan.settings.line_only)
    )
    uses = Counter(view for _, case in work for view in _views(case))
    held: dict[View, _Prepared] = {}
    with Parallel(jobs, prefer="threads", return_as="generator") as parallel:
        while work:
            # A photo that serves one pair only is left to that pair's job.
            shared: dict[View, None] = {}
            count = 0
            while count < len(work) and len(shared) < 4 * jobs - 3:
                views = _views(work[count][1])
                shared |= {each: None for each in views if uses[each] > 1 and each not in held}
                count += 1
            batch, work = work[:count], work[count:]
            prepared = list(parallel(delayed(_prepare)(each, plan) for each in shared))
            held |= zip(shared, prepared, strict=True)
            yield from parallel(
                delayed(_outcome)(sequence, case, [held.get(v) for v in _views(case)], plan)
                for sequence, case in batch
            )
            uses.subtract(view for _, case in batch for view in _views(case))
            held = dict([(view, each) for view, each in held.items() if uses[view]][-MAX_HELD:])


def count_pairs(sequences: list[Sequence]) -> int:
    return sum(len(each.cases) or 1 for each in sequences)


def with_cameras_checked(sequence: Sequence, plan: Plan) -> Sequence:
    """If they contradict the photos of the easiest pair, each pair is left to check its own."""
    easiest = min(
        (c for c in sequence.cases if c.is_vouched_for), key=lambda c: c.step, default=None
    )
    if easiest is None or plan.mismatch == "ignore":
        return sequence
    try:
        a, b = (_load(view, plan) for view in (easiest.a, easiest.b))
        choose_key(_key_source(easiest, a, b), a, b, line_only=True, depth=plan.depth)
    except MismatchError:
        return replace(
            sequence, cases=tuple(replace(c, is_vouched_for=False) for c in sequence.cases)
        )
    except InputError:
        pass  # that pair will say so
    return sequence


def _views(case: Case | None) -> tuple[View, ...]:
    return (case.a, case.b) if case else ()


def _load(view: View, plan: Plan) -> Photo:
    assert not isinstance(view.source, Warp)
    return load_photo(view.source, plan.settings.max_size)


def _masked(photo: Photo, plan: Plan) -> Photo:
    """In a folder, a mask is named after its photo, as COLMAP has it."""
    mask = plan.mask
    if isinstance(mask, str | os.PathLike) and os.path.isdir(mask):  # noqa: PTH112 (it may be a polygon)
        names = (f"{photo.name}.png", f"{Path(photo.name).stem}.png", photo.name)
        mask = next((path for name in names if (path := Path(mask, name)).is_file()), None)
    return photo if plan.mask is None else masked(photo, mask)


@fork_safe
def _prepare(view: View, plan: Plan) -> _Prepared:
    try:
        photo, memo = _masked(_load(view, plan), plan), Memo()
    except InputError as error:
        return str(error)
    for method in (*plan.methods, choose_method("sift")):
        with suppress(InputError):  # each pair will meet it again, and count it
            find_features(plan.runner(memo), photo, method.extractor, plan.settings)
    if plan.seeks_anchors:
        small_features(plan.runner(memo), replace(photo, mask=None))
    return photo, memo


@fork_safe
def _outcome(
    sequence: Sequence, case: Case | None, held: list[_Prepared | None], plan: Plan
) -> Outcome:
    if case is None:
        return Failure(sequence.name, None, sequence.problem)
    has_one_a = sequence.cases[0].a is sequence.cases[-1].a
    image = case.b.label if has_one_a else f"{case.a.label} – {case.b.label}"
    place = {
        "sequence": sequence.name,
        "image": image,
        "a": case.a.label,
        "b": case.b.label,
        "step": case.step,
    }
    try:
        pair, memo = _pair(case, held, plan)
        if not pair.key.exists:
            raise InputError(pair.key.reason)
    except InputError as error:
        return Failure(sequence.name, image, _reason(error))
    rows = [
        row
        for method in _methods(pair, case, plan)
        for row in _rows(pair, method, plan, memo, place)
    ]
    if not any(row.is_textbook for row in rows):
        rows.append(_textbook_row(pair, plan, memo, place))
    return rows


def _reason(error: InputError) -> str:
    return error.finding if isinstance(error, MismatchError) else str(error)


def _pair(case: Case, held: list[_Prepared | None], plan: Plan) -> tuple[Pair, Memo]:
    photos: list[Photo] = []
    memo = Memo()
    for view, prepared in zip(_views(case), held, strict=True):
        if isinstance(view.source, Warp):
            return warped_pair(photos[0], view.source), memo
        if isinstance(prepared := prepared or _prepare(view, plan), str):
            raise InputError(prepared)
        photos.append(prepared[0])
        memo.update(prepared[1])
    a, b = (each if each.mask is None else replace(each, mask=None) for each in photos)
    mismatch, found = "ignore" if case.is_vouched_for else plan.mismatch, None
    if mismatch != "ignore" and case.key is not None:
        found = find_matches(
            plan.runner(memo), photos[0], photos[1], choose_method("sift"), plan.settings
        )
    source, line_only = _key_source(case, a, b), plan.settings.line_only
    key = choose_key(
        source,
        a,
        b,
        line_only,
        mismatch=mismatch,
        found=found,
        depth=plan.depth,
        run=plan.runner(memo),
    )
    return Pair(photos[0], photos[1], key), memo


def _key_source(case: Case, a: Photo, b: Photo) -> KeySource:
    return case.key(a, b) if callable(case.key) else case.key


def _methods(pair: Pair, case: Case, plan: Plan) -> Iterator[Method]:
    yield from plan.methods
    paths = [os.path.abspath(str(view.source)) for view in _views(case)]  # noqa: PTH100 (links keep their names)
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
    return Method(method.label, NoExtractor(), matcher, name=method.name, warning=_reason(error))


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
