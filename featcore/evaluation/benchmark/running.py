"""Running every pair of a set. Each photo is read and extracted once."""

from collections import ChainMap, Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from featcore.base.errors import InputError
from featcore.base.forks import fork_safe
from featcore.base.runner import Memo, Runner, is_nested
from featcore.base.threads import CORES
from featcore.evaluation.benchmark.measuring import Plan, Row, measure_pair, reason_of
from featcore.evaluation.benchmark.sets import Case, Sequence, View
from featcore.evaluation.pipeline import evaluate
from featcore.evaluation.request import Request, prepare, working_copies
from featcore.evaluation.results import Result
from featcore.evaluation.witnesses import own_code
from featcore.images.photo import load_photo
from featcore.images.warps import Warp
from featcore.keys.evidence.scene import small_features
from featcore.keys.pairs import warped_pair
from featcore.matching.method import Method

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
    """One outcome for each pair from `start` on."""
    work = [(each, case) for each in sequences for case in each.cases or [None]][start:]
    cases = [case for _, case in work if case and not isinstance(case.b.source, Warp)]
    seeks_anchors = not plan.depth and any(
        case.cameras or (case.key is None and not plan.settings.line_only) for case in cases
    )
    methods = (plan.textbook, *plan.methods)
    alone = partial(_alone, plan=plan, methods=methods, seeks_anchors=seeks_anchors)
    return _each_pair(work, alone, partial(_outcome, plan=plan), jobs)


def rerun(
    sequences: list[Sequence], plan: Plan, method: Method, jobs: int = CORES
) -> Iterator[Result]:
    """One method's matches at the plan's settings, also for the pairs that have no key."""
    work = [(each, case) for each in sequences for case in each.cases]
    alone = partial(_alone, plan=plan, methods=(method,), seeks_anchors=False)
    return filter(None, _each_pair(work, alone, partial(_matched, plan=plan, method=method), jobs))


def _each_pair[Answer](
    work: list[tuple[Sequence, Any]],
    alone: Callable[[View], Memo],
    together: Callable[[Sequence, Any, list[Memo]], Answer],
    jobs: int,
) -> Iterator[Answer]:
    """`joblib.parallel_config` says where they run."""
    from joblib import Parallel, delayed  # slow to import

    jobs = 1 if is_nested() else jobs  # joblib's threads would wait for the caller's own turn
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
            memos = list(parallel(delayed(alone)(each) for each in shared))
            held |= zip(shared, memos, strict=True)
            yield from parallel(
                delayed(together)(sequence, case, [held[v] for v in _views(case) if v in held])
                for sequence, case in batch
            )
            uses.subtract(view for _, case in batch for view in _views(case))
            held = dict([(view, each) for view, each in held.items() if uses[view]][-MAX_HELD:])


def count_pairs(sequences: list[Sequence]) -> int:
    return sum(len(each.cases) or 1 for each in sequences)


def _views(case: Case | None) -> tuple[View, ...]:
    return (case.a, case.b) if case else ()


def request_for(run: Runner, case: Case, plan: Plan) -> Request:
    a, b, key, masks = case.a.source, case.b.source, case.key, (plan.mask, plan.mask)
    assert not isinstance(a, Warp)
    mismatch = "ignore" if case.cameras or isinstance(b, Warp) else plan.mismatch
    if isinstance(b, Warp):
        warped = warped_pair(run(load_photo, a, plan.settings.max_size), b)
        b, key, masks = warped.b, warped.key, (plan.mask, None)
    request = Request(a, b, key, mismatch, masks, plan.own, plan.settings, plan.depth)
    witnesses = (*own_code(plan.methods), *plan.networks)
    return replace(request, slip=case.slip, witnesses=witnesses)


@fork_safe
def _alone(view: View, plan: Plan, methods: tuple[Method, ...], seeks_anchors: bool) -> Memo:
    """The stages that need only this photo. Each pair will meet any fault again, and report it."""
    assert not isinstance(view.source, Warp)
    run = plan.runner(memo := Memo())
    with suppress(InputError):
        whole, masked = working_copies(run, plan.settings, view.source, plan.mask)
        if seeks_anchors:
            small_features(run, whole)
        for method in methods:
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
        prepared = prepare(run, request_for(run, case, plan))
        if not prepared.pair.key.exists:
            raise InputError(prepared.pair.key.reason)
    except InputError as error:
        return Failure(sequence.name, image, reason_of(error))
    return measure_pair(prepared, plan, memo, place)


@fork_safe
def _matched(
    _: Sequence, case: Case, held: list[Memo], plan: Plan, method: Method
) -> Result | None:
    """None for a pair that the report lists as a failure."""
    run = plan.runner(Memo(ChainMap(*held)))
    request = request_for(run, case, plan)
    if not (plan.settings.overlap_only or (method in plan.own and plan.mismatch == "mend")):
        request = replace(request, key="none", depth=None, slip=None)
    with suppress(InputError):
        prepared = prepare(run, request)
        return evaluate(run, prepared.pair, prepared.ready(method), plan.settings).at(
            plan.threshold
        )
    return None
