"""Noticing that a key contradicts the photos.

Confident matches that agree with each other are held against the key. If they miss it, verdicts
would be nonsense, so none is given: the usual slips are tried, and the one that fits is named.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain

from featcore.base.runner import Runner
from featcore.images.photo import Photo
from featcore.keys.checking.conventions import (
    EXACT,
    MOST,
    Conventions,
    calibration_slips,
    conventions_of,
)
from featcore.keys.checking.fit import (
    GOOD_FIT,
    MAX_MATCHES,
    MIN_FIT,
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


def in_convention(key: AnswerKey, cause: str, a: Photo, b: Photo) -> AnswerKey:
    """Read in the way that `Conventions` found, if it found one."""
    slips = conventions_of(key, a, b) if cause else ()
    return next((_mended(each) for each in slips if each.cause == cause), key)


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
            return in_convention(key, convention.cause, a, b)
    if fitting >= GOOD_FIT or not (own := fit(key, seen := seen_in(a, b, run), b)) < GOOD_FIT:
        return key
    finding = f"The answer key contradicts the photos: it fits {own:.0%} of {len(seen)} "
    finding += "confident matches."
    slips = chain(calibration_slips(key, seen, a, b), key.slips(seen, a, b))
    if best := best_slip(slips, lambda each, limit: fit(each, seen, b, limit), own):
        return _mended(
            mended_or_refused(best[0], f"{finding} It would fit {best[1]:.0%}", mismatch)
        )
    if own < MIN_FIT:
        raise MismatchError(f"{finding} Were the photos cropped since, or is it another pair's?")
    return key


def _mended(slip: Slip[AnswerKey]) -> AnswerKey:
    return replace(slip.mended, reason=f"{slip.mended.reason} Mended: {slip.cause}.".strip())
