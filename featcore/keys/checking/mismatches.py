"""Noticing that a key contradicts the photos.

Confident matches that agree with each other are held against the key. If they miss it, verdicts
would be nonsense, so none is given: the usual slips are tried, and the one that fits is named.
"""

from collections.abc import Callable
from dataclasses import replace

from featcore.base.runner import Runner
from featcore.images.photo import Photo
from featcore.keys.checking.conventions import EXACT, MOST, Conventions, calibration_slips
from featcore.keys.checking.fit import (
    GOOD_FIT,
    MAX_MATCHES,
    MIN_FIT,
    TIGHT,
    TOLERANCE,
    MismatchError,
    best_slip,
    confident,
    fit,
    in_originals,
    mended_or_refused,
)
from featcore.keys.evidence.scene import confident_matches
from featcore.keys.geometry.anchors import Anchors
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.keys.kinds.slips import Slip
from featcore.matching.matches import Matches

CHOICES = ("refuse", "mend", "ignore")


def seen_in(a: Photo, b: Photo, run: Runner) -> Anchors:
    whole = replace(a, mask=None), replace(b, mask=None)
    return confident_matches(*whole, run).thinned(MAX_MATCHES)


def mended_alike(key: AnswerKey, slip: Slip[None], a: Photo, b: Photo) -> AnswerKey:
    """Of a slip that was found in the cameras or the depth, perhaps on other pairs."""
    assert slip.again
    return _mended(slip.giving(slip.again(key, a, b)))


def checked_key(
    key: AnswerKey,
    a: Photo,
    b: Photo,
    mismatch: str,
    run: Runner,
    at_hand: Callable[[], Matches],
) -> AnswerKey:
    """If the matches `at_hand` inside the masks fit the key, no others need be looked for."""
    if mismatch == "ignore" or key.source != "given":
        return key
    ready = in_originals(found := at_hand())[confident(found)]
    fitting = fit(key, ready, b)
    if key.cameras and not fit(key, ready, b, EXACT) > fitting * MOST / 100 >= GOOD_FIT:
        (conventions := Conventions()).hear(key, seen_in(a, b, run), a, b)
        if convention := conventions.slip(mismatch):
            return mended_alike(key, convention, a, b)
    return key if fitting >= GOOD_FIT else held_against(key, seen_in(a, b, run), a, b, mismatch)


def held_against(key: AnswerKey, seen: Anchors, a: Photo, b: Photo, mismatch: str) -> AnswerKey:
    """As it is if it fits the matches `seen`, or else mended or refused."""

    def fit_of(each: AnswerKey, tolerance: float = TOLERANCE) -> float:
        return fit(each, seen, b, tolerance)

    if not (own := fit_of(key)) < GOOD_FIT:
        return key
    finding = "The answer key contradicts the photos: it fits "
    finding += f"{own:.0%} of {len(seen)} confident matches."
    # A free scale can bring wrong lines within a few pixels, but true cameras are nearer.
    best = best_slip(calibration_slips(key, seen, a, b), fit_of, own, TIGHT)
    if best := best or best_slip(key.slips(seen, a, b), fit_of, own):
        slip, fitting = best
        return _mended(mended_or_refused(slip, f"{finding} It would fit {fitting:.0%}", mismatch))
    if own < MIN_FIT:
        raise MismatchError(f"{finding} Were the photos cropped since, or is it another pair's?")
    return key


def _mended(slip: Slip[AnswerKey]) -> AnswerKey:
    return replace(slip.mended, reason=f"{slip.mended.reason} Mended: {slip.cause}.".strip())
