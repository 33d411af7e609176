"""Noticing that a key, or a user's keypoints, contradict the photos.

Confident matches that agree with each other are held against the key. If they miss it, verdicts
would be nonsense, so none is given: the usual slips are tried, and the one that fits is named.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from operator import methodcaller
from typing import Any

import numpy as np

from featcore.base.arrays import Floats
from featcore.base.errors import InputError
from featcore.base.runner import Runner
from featcore.images.photo import Photo
from featcore.keys.evidence.scene import confident_matches
from featcore.keys.geometry.anchors import Anchors
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.keys.kinds.slips import Slip, frame_slips
from featcore.matching.matches import Matches
from featcore.matching.scores import RATIO_THRESHOLD, ratio

CHOICES = ("refuse", "mend", "ignore")
MIN_MATCHES, MAX_MATCHES = 20, 400
TOLERANCE = 5.0  # px of the working copy: published keys are off by up to 3
MIN_FIT = 0.25  # of the matches, for a key to stand
SLIP_FIT = 0.6  # for a slip to be named, which must also fit twice as many as the key


type Mending = Callable[[Any], Any]
"""Takes two photos' points that can be `swapped` and `moved`, and returns them mended."""


class MismatchError(InputError):
    def __init__(self, finding: str, slip: Slip[Any] | None = None) -> None:
        self.finding, self.slip = finding, slip
        super().__init__(self.advice('mismatch="{}"'))

    def advice(self, option: str) -> str:
        """The finding, and what to do. `option` says how the caller spells a choice."""
        mend = f"Add {option.format('mend')} to mend it so, or" if self.slip else "Mend it, or add"
        return f"{self.finding} {mend} {option.format('ignore')} to go on regardless."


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
    if _fit(key, _confident(at_hand()), b) >= 0.5:
        return key
    seen = _some(confident_matches(replace(a, mask=None), replace(b, mask=None), run))
    slip = _settle(
        "The answer key contradicts the photos: it fits {} of {} confident matches.",
        "Were the photos cropped since, or is it another pair's?",
        key,
        lambda: key.slips(seen, a, b),
        lambda each: _fit(each, seen, b),
        len(seen),
        mismatch,
    )
    if not slip:
        return key
    return replace(slip.mended, reason=f"{slip.mended.reason} Mended: {slip.cause}.".strip())


def keypoint_slip(found: Matches, key: AnswerKey, mismatch: str) -> Slip[Mending] | None:
    """How to mend keypoints that a user brought, if they need it and `mismatch` says to."""
    if mismatch == "ignore" or not key.exists:
        return None
    a, b, seen = found.a.photo, found.b.photo, _some(_confident(found))

    def slips() -> Iterator[Slip[Mending]]:
        yield Slip("A's file and B's change places", "Swap the files", methodcaller("swapped"))
        yield from frame_slips(
            a,
            b,
            lambda *maps: methodcaller("moved", *map(np.linalg.inv, maps)),
            lambda mend: float(np.median(np.nan_to_num(_errors(key, mend(seen)), nan=1e4))),
        )

    is_one_scene = seen.are_seconded().sum() >= max(MIN_MATCHES, len(seen) / 2)
    return _settle(
        "Your keypoints contradict the photos: the answer key fits {} of {} confident matches.",
        "Are they from other photos, or cropped ones?" if is_one_scene else "",
        lambda points: points,
        slips,
        lambda mend: _fit(key, mend(seen), b),
        len(seen),
        mismatch,
    )


def _settle[Thing](
    finding: str,
    guess: str,
    thing: Thing,
    slips: Callable[[], Iterable[Slip[Thing]]],
    fit: Callable[[Thing], float],
    count: int,
    mismatch: str,
) -> Slip[Thing] | None:
    """The slip to mend, or None if all is well. Without a `guess`, only a slip refuses it."""
    if count < MIN_MATCHES or not (own := fit(thing)) < 0.5:
        return None
    with np.errstate(all="ignore"):  # most slips make nonsense of it
        fits = [(np.nan_to_num(fit(slip.mended)), slip) for slip in slips()]
    best = max(each for each, _ in fits)
    finding = finding.format(f"{own:.0%}", count)
    if best >= max(SLIP_FIT, 2 * own):
        fitting, slip = next(each for each in fits if each[0] >= best - 0.05)  # the simplest
        if mismatch == "mend":
            return slip
        raise MismatchError(f"{finding} It would fit {fitting:.0%} if {slip.cause}.", slip)
    if own < MIN_FIT and guess:
        raise MismatchError(f"{finding} {guess}")
    return None


def _confident(found: Matches) -> Anchors:
    rows = found.neighbours.mutual & ((ratio(found) < RATIO_THRESHOLD) | (not found.has_rivals))
    xy_a, xy_b = found.a.photo.to_original(found.xy_a), found.b.photo.to_original(found.xy_b)
    return Anchors(xy_a, xy_b)[rows]


def _some(seen: Anchors) -> Anchors:
    return seen.thinned(MAX_MATCHES)


def _errors(key: AnswerKey, seen: Anchors) -> Floats:
    """From the place where the key knows it, and else from the line."""
    from_place = np.hypot(*(key.locate(seen.xy_a) - seen.xy_b).T)
    return np.where(np.isnan(from_place), key.errors(seen.xy_a, seen.xy_b), from_place)


def _fit(key: AnswerKey, seen: Anchors, b: Photo) -> float:
    """The fraction of the matches that fit, among those it covers. NaN if those are too few."""
    errors = _errors(key, seen)
    errors = errors[~np.isnan(errors)]
    limit = TOLERANCE / b.shrinking[0, 0] + key.uncertainty
    return float(np.mean(errors <= limit)) if len(errors) >= MIN_MATCHES else math.nan
