"""What a set's pairs must agree on before they are run, since not every pair can tell."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice

from featcore.base.errors import InputError
from featcore.base.runner import Memo, Runner
from featcore.evaluation.benchmark.measuring import Plan
from featcore.evaluation.benchmark.numbered import Matrices
from featcore.evaluation.benchmark.running import request_for
from featcore.evaluation.benchmark.sets import Case, Sequence, posed_case
from featcore.evaluation.own_methods import OwnMatches, OwnMethod
from featcore.evaluation.request import GLANCE_KEYPOINTS, prepare
from featcore.features.extractor import Budget
from featcore.images.photo import Photo, load_photo
from featcore.images.warps import Warp
from featcore.keys.checking.conventions import Conventions, reread
from featcore.keys.checking.fit import (
    GOOD_FIT,
    MIN_MATCHES,
    MismatchError,
    confident,
    fit,
    in_originals,
)
from featcore.keys.checking.mismatches import held_against, seen_in
from featcore.keys.geometry.anchors import Anchors
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.keys.kinds.slips import Slip
from featcore.keys.sources import given_key
from featcore.matching.methods import choose_method

MAX_ANGLE = 40  # degrees: further apart, SIFT finds little, and repeats could mislead
PROBES = (0.5, 1, 0.75, 0.25, 0.9, 0)  # places among the nearer pairs, by angle, in the order tried
MERIT_PROBES = 3

type Probe = tuple[AnswerKey, Anchors, Photo, Photo]
"""A pair's key, the matches seen in its photos, and those."""


def with_keys_checked(sequence: Sequence, plan: Plan) -> Sequence:
    """Raises `MismatchError` if they contradict the photos, unless the plan is to mend that."""
    if plan.mismatch == "ignore":
        return sequence
    return _with_matrices_checked(_with_cameras_checked(sequence, plan), plan)


def _with_cameras_checked(sequence: Sequence, plan: Plan) -> Sequence:
    posed = sorted((case for case in sequence.cases if case.cameras), key=lambda case: case.step)
    if not posed:
        return sequence
    near = posed[: max(sum(case.step <= MAX_ANGLE for case in posed), len(PROBES))]
    conventions, heard, run = Conventions(), [], Runner(Memo())
    for case in dict.fromkeys(near[round(share * (len(near) - 1))] for share in PROBES):
        with suppress(InputError):  # that pair will say so
            key, a, b = _opened(case, plan, run)
            if len(seen := seen_in(a, b, run)) >= MIN_MATCHES:
                conventions.hear(key, seen, a, b)
                heard.append((key, seen, a, b))
        if conventions.are_ruled_out:
            break
    if not (slip := conventions.slip(plan.mismatch) or _other_slip(heard, plan.mismatch)):
        return sequence

    def mended(case: Case) -> Case:
        if not case.cameras:
            return case
        step = posed_case(case.a, case.b, reread(slip.cause, case.cameras)).step
        return replace(case, step=step, slip=slip)

    return replace(sequence, cases=tuple(map(mended, sequence.cases)))


def _with_matrices_checked(sequence: Sequence, plan: Plan) -> Sequence:
    keys = {case: case.key for case in sequence.cases if isinstance(case.key, Matrices)}
    direct = [case for case, key in keys.items() if not key.to_a] if len(keys) > 1 else []
    heard: list[Probe] = []
    run = Runner(Memo())
    for case in direct[: len(PROBES)]:
        with suppress(InputError):  # that pair will say so
            key, a, b = _opened(case, plan, run)
            if not heard and fit(key, _glance(a, b, run), b) >= GOOD_FIT:
                return sequence
            if len(seen := seen_in(a, b, run)) >= MIN_MATCHES:
                heard.append((key, seen, a, b))
    if not (slip := _other_slip(heard, plan.mismatch)):
        return sequence
    noted = replace(slip, again=lambda key, *_: key)  # the key comes out mended
    cases = (replace(case, key=replace(key, slip=slip), slip=noted) for case, key in keys.items())
    return replace(sequence, cases=tuple(cases))


def _glance(a: Photo, b: Photo, run: Runner) -> Anchors:
    """By the cheapest method, which is enough to clear a sound set."""
    found = choose_method("orb").match(run, a, b, Budget(GLANCE_KEYPOINTS))
    return in_originals(found)[confident(found)]


def _opened(case: Case, plan: Plan, run: Runner) -> tuple[AnswerKey, Photo, Photo]:
    sources = (each.source for each in (case.a, case.b) if not isinstance(each.source, Warp))
    a, b = (run(load_photo, each, plan.settings.max_size) for each in sources)
    return given_key(case.key, a, b, plan.depth), a, b


def _other_slip(heard: list[Probe], mismatch: str) -> Slip[None] | None:
    """One that all the pairs bear out, such as the unit of depth. A few odd pairs may have none."""
    refused = 0
    for probe in heard:
        try:
            held_against(*probe, "refuse")
        except MismatchError as error:
            # Each pair mends its own matrix, but cameras are checked only here.
            refused += not (error.slip and mismatch == "mend" and not probe[0].cameras)
            if (
                (slip := error.slip)
                and slip.again
                and all(
                    fit(slip.again(key, a, b), seen, b) >= GOOD_FIT for key, seen, a, b in heard
                )
            ):
                if mismatch != "mend":
                    raise
                return slip.giving(None)
    if 2 * refused > len(heard):
        raise MismatchError(
            f"The answer key contradicts the photos on {refused} of the {len(heard)} pairs that "
            "were tried, in no one usual way. Were the photos cropped or renamed since?"
        )
    return None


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
