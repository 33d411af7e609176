"""How well a key fits some confident matches, and which slip would fit them better."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from featcore.base.arrays import Floats, Mask
from featcore.base.errors import InputError
from featcore.images.photo import Photo
from featcore.keys.geometry.anchors import Anchors
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.keys.kinds.slips import Slip
from featcore.matching.matches import Matches
from featcore.matching.scores import RATIO_THRESHOLD, ratio

MIN_MATCHES, MAX_MATCHES = 20, 400
TOLERANCE = 5.0  # px of the working copy: published keys are off by up to 3
TIGHT = 1.5  # px: between photos that are much alike, a slip is off by little more
GOOD_FIT = 0.5  # of the matches, for nothing to be questioned
MIN_FIT = 0.25  # for a key to stand
SLIP_FIT = 0.6  # for a slip to be named, which must also fit twice as many as the key
LEAD = 0.05  # by which a slip must beat a simpler one


class MismatchError(InputError):
    def __init__(self, finding: str, slip: Slip[Any] | None = None) -> None:
        self.finding, self.slip = finding, slip
        super().__init__(self.advice('mismatch="{}"'))

    def alone(self) -> MismatchError:
        """To be kept: without its traceback, or the thing that would be mended."""
        return MismatchError(self.finding, self.slip and self.slip.giving(None))

    def advice(self, option: str) -> str:
        """The finding, and what to do. `option` says how the caller spells a choice."""
        mend = f"Add {option.format('mend')} to mend it so, or" if self.slip else "Mend it, or add"
        return f"{self.finding} {mend} {option.format('ignore')} to go on regardless."


def mended_or_refused[Thing](slip: Slip[Thing], finding: str, mismatch: str) -> Slip[Thing]:
    if mismatch != "mend":
        raise MismatchError(f"{finding} if {slip.cause}.", slip)
    return slip


def best_slip[Thing](
    slips: Iterable[Slip[Thing]],
    fit: Callable[[Thing, float], float],
    to_beat: float,
    tolerance: float = TOLERANCE,
) -> tuple[Slip[Thing], float] | None:
    """With its fit, if one is good enough. They come simplest first."""
    best, record = None, 0.0
    with np.errstate(all="ignore"):  # most slips make nonsense of it
        for slip in slips:
            if (fitting := fit(slip.mended, tolerance)) >= max(SLIP_FIT, 2 * to_beat):
                merit = (fitting + fit(slip.mended, TIGHT)) / 2
                best, record = ((slip, fitting), merit) if merit > record + LEAD else (best, record)
            if record + LEAD > 1:
                break
    return best


def confident(found: Matches) -> Mask:
    is_distinct = (ratio(found) < RATIO_THRESHOLD) | (not found.has_rivals)
    return np.asarray(found.neighbours.mutual & is_distinct)


def in_originals(found: Matches) -> Anchors:
    return Anchors(found.a.photo.to_original(found.xy_a), found.b.photo.to_original(found.xy_b))


def misses(key: AnswerKey, seen: Anchors, b: Photo) -> Floats:
    """In working pixels: from the place where the key knows it, and else from the line."""
    from_place = np.hypot(*(key.locate(seen.xy_a) - seen.xy_b).T)
    errors = np.where(np.isnan(from_place), key.errors(seen.xy_a, seen.xy_b), from_place)
    return np.asarray(errors * b.shrinking[0, 0])


def fit(key: AnswerKey, seen: Anchors, b: Photo, tolerance: float = TOLERANCE) -> float:
    """The fraction of the matches that fit, among those it covers. NaN if those are too few."""
    errors = misses(key, seen, b) if len(seen) >= MIN_MATCHES else np.empty(0)
    errors = errors[~np.isnan(errors)]
    limit = tolerance + key.uncertainty * b.shrinking[0, 0]
    return float(np.mean(errors <= limit)) if len(errors) >= MIN_MATCHES else math.nan
