"""Noticing that a user's points are in another frame, or that their scores run backwards.

Most rows of a dense matcher's file may be wrong, so it is judged by its most promising ones.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from operator import methodcaller
from typing import Any

import numpy as np

from featcore.base.arrays import Floats, Integers
from featcore.images.photo import Photo
from featcore.keys.checking.fit import (
    GOOD_FIT,
    MAX_MATCHES,
    MIN_FIT,
    MIN_MATCHES,
    TIGHT,
    TOLERANCE,
    MismatchError,
    best_slip,
    confident,
    fit,
    in_originals,
    mended_or_refused,
    misses,
)
from featcore.keys.geometry.anchors import Anchors
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.keys.kinds.slips import Frames, Slip, frame_slips
from featcore.matching.matches import Matches
from featcore.matching.scores import ratio_or_rank

MAX_SAMPLE = 2000
PROMISING = 100  # matches, or the best tenth of more than 1,000, or the best quarter of under 400
SEARCHED = 40  # matches, by which each of a thousand frames is tried
NEIGHBOURS = 16
LUCK = 0.03  # of matches at random lie on their epipolar line
LEAST_REACH, MOST_REACH = 1 / 16, 1.1  # of a photo, from its corner to the farthest point
FILLED = 0.95  # likewise: points that reach so far both ways are in no smaller frame
EDGE = 1.02  # likewise: a dense matcher may put a point just beyond the photo
CORNER = 0.55  # likewise: where both photos' points end there, smaller copies were matched
SPECK = 1 / 50  # likewise: these are no pixels
BACKWARDS = 0.4  # of a perfect sorting's correlation. On repeated windows, true distances reach 0.3
FEW_WRONG, ROUGHER = 0.2, 0.25  # of the matches; and a rank correlation with their errors
DEVIATIONS = 4  # from luck

type Mending = Callable[[Any], Any]
"""Takes two photos' points that can be `swapped` and `moved`, and returns them mended."""

_CONTRADICTION = (
    "Your keypoints contradict the photos: the answer key fits {:.0%} of {} confident matches."
)
_SWAP: Slip[Mending] = Slip(
    "A's points and B's change places", "Swap the files", methodcaller("swapped")
)


def frame_slip(found: Matches, key: AnswerKey, mismatch: str) -> Slip[Mending] | None:
    """How to mend points that a user brought, if they need it and `mismatch` says to."""
    rows = np.flatnonzero(confident(found))
    if mismatch == "ignore" or len(rows) < MIN_MATCHES:
        return None
    a, b, every = found.a.photo, found.b.photo, in_originals(found)[rows]
    sample, reach = every.thinned(MAX_SAMPLE), _reach(every, a, b)
    groups = [] if found.has_rivals else _promising(every, sample, ratio_or_rank(found)[rows])
    groups = [each.thinned(MAX_MATCHES) for each in (*groups, sample)]
    fit_of = partial(_beyond_luck, key, b)
    for tolerance in (TOLERANCE, TIGHT) if reach.min() < FILLED else (TOLERANCE,):
        fits = np.nan_to_num([fit_of(each, _unchanged, tolerance) for each in groups]).clip(0)
        if not key.exists or fits.max() >= GOOD_FIT:
            continue
        for seen, own in zip(groups[:-1] or groups, fits, strict=False):
            slips = _slips(key, seen.thinned(SEARCHED), every, a, b)
            best = best_slip(slips, partial(fit_of, seen), own, tolerance)
            if best and fit_of(sample, best[0].mended, tolerance) > 2 * fits[-1]:
                finding = (
                    f"{_CONTRADICTION.format(own, len(seen))} Your file would fit {best[1]:.0%}"
                )
                return mended_or_refused(best[0], finding, mismatch)
        if tolerance == TOLERANCE and _are_of_another_view(key, groups, a, b):
            finding = _CONTRADICTION.format(fits[0], len(groups[0]))
            raise MismatchError(
                f"{finding} Are they from other photos, or cropped ones? If they are from resized "
                "copies, state the matched size."
            )
    if reach.max() < SPECK:
        raise MismatchError(
            "Your keypoints contradict the photos: all lie within a few pixels of the top left "
            "corner. They must be in pixels of the photos."
        )
    return None


def merit_slip(found: Matches, key: AnswerKey, mismatch: str) -> Slip[Mending] | None:
    """Whether the matches that a file calls the best are those that miss the key."""
    if mismatch == "ignore" or found.has_rivals or not key.exists:
        return None
    rows = np.flatnonzero(found.exists)
    rows = rows[:: len(rows) // MAX_SAMPLE + 1]
    if len(rows) < 2 * MIN_MATCHES:
        return None
    errors = misses(key, in_originals(found)[rows], found.b.photo)
    is_known = ~np.isnan(errors)
    if not _runs_backwards(ratio_or_rank(found)[rows][is_known], errors[is_known]):
        return None
    better = "higher" if found.confidence is None else "lower"
    slip: Slip[Mending] = Slip(
        f"{better} scores are taken to be better", "Reverse the scores", methodcaller("reversed")
    )
    finding = (
        f"Your {'distance' if found.confidence is None else 'confidence'} runs backwards: it ranks "
        "the worse matches first. It would rank them rightly"
    )
    return mended_or_refused(slip, finding, mismatch)


def _runs_backwards(doubt: Floats, errors: Floats) -> bool:
    """Whether the surer matches are the wrong ones, or where few are wrong, the rougher."""
    if len(errors) < MIN_MATCHES or not np.ptp(doubt):
        return False
    doubt_ranks, error_ranks = (np.sort(each).searchsorted(each) for each in (doubt, errors))
    luck, wrong = DEVIATIONS / math.sqrt(len(errors)), np.mean(is_wrong := errors > TOLERANCE)
    most = math.sqrt(3 * wrong * (1 - wrong))  # the correlation of a perfect sorting
    tests = [(1 * is_wrong, BACKWARDS * most)] + [(error_ranks, ROUGHER)] * int(wrong < FEW_WRONG)
    return any(
        np.ptp(badness) and np.corrcoef(doubt_ranks, badness)[0, 1] < -max(luck, least)
        for badness, least in tests
    )


def _promising(every: Anchors, sample: Anchors, doubt: Floats) -> list[Anchors]:
    """The best by the file's own scores, and those whose neighbours in A are so in B too."""
    count = max(min(PROMISING, len(every) // 4), len(every) // 10, MIN_MATCHES)
    in_a, in_b = (each.nearest(each.xy_a, NEIGHBOURS)[1] for each in (sample, sample.swapped()))
    shared = (in_a[:, :, None] == in_b[:, None]).sum(axis=(1, 2))

    def first(points: Anchors, ranks: Floats | Integers, count: int) -> Anchors:
        return points[np.sort(np.argsort(ranks, kind="stable")[:count])]

    best = [first(every, doubt, count)] if np.ptp(doubt) else []
    return [*best, first(sample, -shared, min(count, PROMISING))]


def _unchanged(points: Any) -> Any:
    return points


def _beyond_luck(key: AnswerKey, b: Photo, seen: Anchors, mend: Mending, tolerance: float) -> float:
    """Points that are squeezed into one spot may all fit, whichever of them are paired."""
    seen = mend(seen)
    shuffled = Anchors(seen.xy_a, np.random.default_rng(0).permutation(seen.xy_b))
    return fit(key, seen, b, tolerance) - fit(key, shuffled, b, tolerance)


def _reach(points: Anchors, a: Photo, b: Photo) -> Floats:
    sides = ((points.xy_a, a), (points.xy_b, b))
    return np.array([np.abs(xy).max(axis=0) / photo.original_size for xy, photo in sides])


def _bounds(xy: Floats) -> Floats:
    return np.array([xy.min(axis=0), xy.max(axis=0)])


def _slips(
    key: AnswerKey, seen: Anchors, every: Anchors, a: Photo, b: Photo
) -> Iterator[Slip[Mending]]:
    yield _SWAP
    corners = Anchors(_bounds(every.xy_a), _bounds(every.xy_b))
    for first in (None, _SWAP):
        prepare: Mending = first.mended if first else _unchanged
        for slip in frame_slips(a, b, partial(_cost, key, prepare(seen), prepare(corners), a, b)):

            def mend(points: Any, frames: Frames = slip.mended, prepare: Mending = prepare) -> Any:
                return prepare(points).moved(*np.linalg.inv(frames))

            if _reach(mend(corners), a, b).max() <= EDGE:
                yield slip.giving(mend).after(first)


def _cost(
    key: AnswerKey, seen: Anchors, bounds: Anchors, a: Photo, b: Photo, frames: Frames
) -> float:
    """Points must end up in the photos. Those that are there are not shrunk, which hides errors."""
    to_photos = np.linalg.inv(frames)
    before, after = (_reach(each, a, b) for each in (bounds, bounds.moved(*to_photos)))
    is_shrunk = before.max() <= 1 and (after < before).any()
    if is_shrunk or not LEAST_REACH <= after.max() <= MOST_REACH:
        return math.inf
    if np.allclose(after, before, rtol=1 - FILLED):  # which would only trim a rough key
        return math.inf
    errors = np.nan_to_num(misses(key, seen.moved(*to_photos), b), nan=1e4)
    return float(np.median(errors) / after.max())


def _are_of_another_view(key: AnswerKey, groups: list[Anchors], a: Photo, b: Photo) -> bool:
    """They miss the key, and agree with each other. On a hard pair, so may a matcher's best few."""

    def agree(seen: Anchors) -> bool:
        return bool(seen.are_seconded().sum() >= max(MIN_MATCHES, len(seen) / 2))

    fitting = fit(key, groups[-1], b)
    if fitting < MIN_FIT and agree(groups[-1]):
        return True
    if _reach(groups[-1], a, b).max() < CORNER:
        return _beyond_luck(key, b, groups[-1], _unchanged, TOLERANCE) < MIN_FIT
    return fitting < LUCK and not key.is_thin and agree(groups[0])
