"""Running every pair of a set. Each photo is read and extracted once."""

from collections import ChainMap, Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from featcore.base.errors import InputError
from featcore.base.forks import fork_safe
from featcore.base.runner import Memo, Runner
from featcore.base.threads import CORES
from featcore.evaluation.benchmark.measuring import Plan, Row, measure_pair, reason_of
from featcore.evaluation.benchmark.sets import Case, Sequence, View
from featcore.evaluation.request import Request, prepare, working_copies
from featcore.evaluation.witnesses import own_code
from featcore.images.photo import load_photo
from featcore.images.warps import Warp
from featcore.keys.evidence.scene import small_features
from featcore.keys.mismatches import MismatchError
from featcore.keys.pairs import warped_pair
from featcore.matching.methods import choose_method

MAX_HELD = 64
"""Photos whose features wait for their next pair."""


@dataclass(frozen=True)
class Failure:
    sequence: str
    image: int | str | None
    reason: str


type Outcome = list[Row] | Failure


def run(
    sequences: list[Sequence], plan: Plan, jobs: int = CORES, start: int = 0
) -> Iterator[Outcome]:
    """One outcome for each pair from `start` on. `joblib.parallel_config` says where they run."""
    from joblib import Parallel, delayed  # slow to import

    work = [(each, case) for each in sequences for case in each.cases or [None]][start:]
    seeks_anchors = not (plan.depth or plan.settings.line_only) and any(
        case.key is None or case.is_vouched_for
        for _, case in work
        if case and not isinstance(case.b.source, Warp)
    )
    uses = Counter(view for _, case in work for view in _views(case))
    held: dict[View, Memo] = {}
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
            memos = list(parallel(delayed(_alone)(each, plan, seeks_anchors) for each in shared))
            held |= zip(shared, memos, strict=True)
            yield from parallel(
                delayed(_outcome)(
                    sequence, case, [held[v] for v in _views(case) if v in held], plan
                )
                for sequence, case in batch
            )
            uses.subtract(view for _, case in batch for view in _views(case))
            held = dict([(view, each) for view, each in held.items() if uses[view]][-MAX_HELD:])


def count_pairs(sequences: list[Sequence]) -> int:
    return sum(len(each.cases) or 1 for each in sequences)


def with_cameras_checked(sequence: Sequence, plan: Plan) -> Sequence:
    """If they contradict the photos of the easiest pair, each pair is left to check its own."""
    vouched_for = (case for case in sequence.cases if case.is_vouched_for)
    easiest = min(vouched_for, key=lambda case: case.step, default=None)
    if easiest is None or plan.mismatch == "ignore":
        return sequence
    try:
        request = _request(run := Runner(), easiest, plan)
        settings = replace(plan.settings, line_only=True)
        prepare(run, replace(request, mismatch="refuse", settings=settings))
    except MismatchError:
        cases = (replace(case, is_vouched_for=False) for case in sequence.cases)
        return replace(sequence, cases=tuple(cases))
    except InputError:
        pass  # that pair will say so
    return sequence


def _views(case: Case | None) -> tuple[View, ...]:
    return (case.a, case.b) if case else ()


def _request(run: Runner, case: Case, plan: Plan) -> Request:
    a, b, key, masks = case.a.source, case.b.source, case.key, (plan.mask, plan.mask)
    assert not isinstance(a, Warp)
    mismatch = "ignore" if case.is_vouched_for or isinstance(b, Warp) else plan.mismatch
    if isinstance(b, Warp):
        warped = warped_pair(run(load_photo, a, plan.settings.max_size), b)
        b, key, masks = warped.b, warped.key, (plan.mask, None)
    request = Request(a, b, key, mismatch, masks, plan.own, plan.settings, plan.depth)
    return replace(request, witnesses=(*own_code(plan.methods), *plan.networks))


@fork_safe
def _alone(view: View, plan: Plan, seeks_anchors: bool) -> Memo:
    """The stages that need only this photo. Each pair will meet any fault again, and report it."""
    assert not isinstance(view.source, Warp)
    run = plan.runner(memo := Memo())
    with suppress(InputError):
        whole, masked = working_copies(run, plan.settings, view.source, plan.mask)
        if seeks_anchors:
            small_features(run, whole)
        for method in (choose_method("sift"), *plan.methods):
            method.features(run, masked, plan.settings.budget(run))
    return memo


@fork_safe
def _outcome(sequence: Sequence, case: Case | None, held: list[Memo], plan: Plan) -> Outcome:
    if case is None:
        return Failure(sequence.name, None, sequence.problem)
    has_one_a = sequence.cases[0].a is sequence.cases[-1].a
    image = case.b.label if has_one_a else f"{case.a.label} – {case.b.label}"
    labels = {"image": image, "a": case.a.label, "b": case.b.label}
    place = {"sequence": sequence.name, **labels, "step": case.step}
    run = plan.runner(memo := Memo(ChainMap(*held)))
    try:
        prepared = prepare(run, _request(run, case, plan))
        if not prepared.pair.key.exists:
            raise InputError(prepared.pair.key.reason)
    except InputError as error:
        return Failure(sequence.name, image, reason_of(error))
    return measure_pair(prepared, plan, memo, place)
