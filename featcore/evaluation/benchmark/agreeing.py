"""What a set's pairs must agree on before they are run, since not every pair can tell."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from featcore.base.errors import InputError
from featcore.base.runner import Memo, Runner
from featcore.evaluation.benchmark.measuring import Plan
from featcore.evaluation.benchmark.running import request_for
from featcore.evaluation.benchmark.sets import Case, Sequence, posed_case
from featcore.evaluation.own_methods import OwnMatches, OwnMethod
from featcore.evaluation.request import prepare
from featcore.images.photo import load_photo
from featcore.images.warps import Warp
from featcore.keys.checking.conventions import Conventions, reread
from featcore.keys.checking.fit import GOOD_FIT, MIN_MATCHES, fit
from featcore.keys.checking.mismatches import in_convention, seen_in
from featcore.keys.sources import given_key

MAX_ANGLE = 40  # degrees: further apart, SIFT finds little, and repeats could mislead
PROBES = (0.5, 1, 0.75, 0.25, 0.9, 0)  # places among the nearer pairs, by angle, in the order tried
MERIT_PROBES = 3


def with_cameras_checked(sequence: Sequence, plan: Plan) -> Sequence:
    """Raises `MismatchError` if they are in another convention, unless the plan is to mend that.

    If they contradict the photos otherwise, each pair is left to check its own.
    """
    posed = sorted((case for case in sequence.cases if case.cameras), key=lambda case: case.step)
    if not posed or plan.mismatch == "ignore":
        return sequence
    near = posed[: max(sum(case.step <= MAX_ANGLE for case in posed), len(PROBES))]
    conventions, heard, run = Conventions(), [], Runner(Memo())
    for case in dict.fromkeys(near[round(share * (len(near) - 1))] for share in PROBES):
        with suppress(InputError):  # that pair will say so
            sources = (
                each.source for each in (case.a, case.b) if not isinstance(each.source, Warp)
            )
            a, b = (run(load_photo, each, plan.settings.max_size) for each in sources)
            key = given_key(case.key, a, b, plan.depth)
            if len(seen := seen_in(a, b, run)) >= MIN_MATCHES:
                conventions.hear(key, seen, a, b)
                heard.append((key, seen, a, b))
        if conventions.are_ruled_out:
            break
    cause = slip.cause if (slip := conventions.slip(plan.mismatch)) else ""
    fits = [fit(in_convention(key, cause, a, b), seen, b) for key, seen, a, b in heard]
    is_vouched_for = 2 * np.less(fits, GOOD_FIT).sum() <= len(fits)

    def settled(case: Case) -> Case:
        if not case.cameras:
            return case
        step = posed_case(case.a, case.b, reread(case.cameras, cause)).step
        return replace(case, step=step, convention=cause, is_vouched_for=bool(is_vouched_for))

    return replace(sequence, cases=tuple(map(settled, sequence.cases)))


def with_scores_agreed(own: OwnMethod, sequences: list[Sequence], plan: Plan) -> OwnMethod:
    """With what its files' scores mean, for the pairs that have no file or few mistakes too."""
    if not isinstance(own, OwnMatches):
        return own

    def has_file(case: Case) -> bool:
        with suppress(InputError):
            return bool(own.read([case.a.path, case.b.path]))
        return False

    cases = (case for each in sequences for case in each.cases)
    if not (served := list(islice(filter(has_file, cases), MERIT_PROBES))):
        return own
    is_backwards = False
    for case in served if own.mismatch == "mend" else ():
        with suppress(InputError):
            run = plan.runner(Memo())
            is_backwards |= own.checked(
                prepare(run, request_for(run, case, plan)).pair
            ).is_backwards
    agreed = replace(own, is_backwards=is_backwards)
    scores = agreed.read([served[0].a.path, served[0].b.path])[0].scores
    return replace(agreed, scores=scores, agreed_score=scores[0])
