"""Running every pair of a set. Each photo is read and extracted once."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from featcore.base.errors import InputError
from featcore.base.forks import fork_safe
from featcore.base.runner import Memo
from featcore.base.threads import CORES
from featcore.evaluation.benchmark.measuring import Plan, Row, measure_pair, reason_of
from featcore.evaluation.benchmark.sets import Case, Sequence, View
from featcore.evaluation.pipeline import find_features, find_matches
from featcore.images.masks import masked
from featcore.images.photo import Photo, load_photo
from featcore.images.warps import Warp
from featcore.keys.evidence.scene import small_features
from featcore.keys.mismatches import MismatchError
from featcore.keys.pairs import Pair, warped_pair
from featcore.keys.sources import KeySource, choose_key
from featcore.matching.methods import choose_method

MAX_HELD = 64
"""Photos whose features wait for their next pair."""


@dataclass(frozen=True)
class Failure:
    sequence: str
    image: int | str | None
    reason: str


type Outcome = list[Row] | Failure
type _Prepared = tuple[Photo, Memo] | str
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
        return Failure(sequence.name, image, reason_of(error))
    return measure_pair(pair, case, plan, memo, place)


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
