"""How far to trust a key, from evidence that it was not made from.

Spots on a plain grid are looked for by their edges, freely around where the key puts them. No key
is fitted to such spots. Where too few are found, each clicked pair is left out in turn.
"""

from dataclasses import replace

import numpy as np

from featcore.base.arrays import Floats
from featcore.images.coordinates import spots_across
from featcore.images.photo import Photo
from featcore.keys.evidence.edges import CLEAR, sight
from featcore.keys.evidence.scene import small_copy
from featcore.keys.geometry.anchors import Anchors
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.matching.fitting import SAMPLE_SIZES, least_squares_fit

GRID = 40  # spots along each side, so that a key which knows a tenth of the photo has enough
SPOTS = 120  # the most to look for: enough to tell the advice apart, in 20 ms
MIN_FOUND = 10  # fewer could all be near by luck, or all be far
NEAR = 3  # px: the usual tolerance
ADVICE = {0.85: "Trust it", 0.6: "Trust it with care", 0: "Doubt it"}
"""By the part of the spots found that are near. A false key has about 0.15."""
MAX_LEFT_OUT = 50  # clicked pairs, which fix a median


def audited(key: AnswerKey, a: Photo, b: Photo) -> AnswerKey:
    shifts = _shifts(key, small_copy(a), small_copy(b))
    if len(shifts) >= MIN_FOUND:
        near = np.count_nonzero(shifts <= NEAR)
        advice = next(text for least, text in ADVICE.items() if near >= least * len(shifts))
        found = f"{near} of {len(shifts)} fresh spots, found by their edges, lie where it says."
        return replace(key, audit=f"{advice}: {found}")
    if len(clicked := key.clicked) > SAMPLE_SIZES[key.model] + 1:
        rows = range(0, len(clicked), len(clicked) // MAX_LEFT_OUT + 1)
        typical = np.median([_left_out(clicked, row, key.model) for row in rows])
        typical *= b.shrinking[0, 0]
        found = f"a pair that is left out of the fit misses it by {typical:.1f} px"
        return replace(key, audit=f"As true as the clicks: {found}, typically.")
    return replace(key, audit="")


def _shifts(key: AnswerKey, a: Photo, b: Photo) -> Floats:
    """How far the spots that are clearly found lie from where the key puts them."""
    spots = spots_across(a.size, GRID)
    claims = Anchors(spots, b.to_working(key.locate(a.to_original(spots))))
    claims = claims[b.contains(claims.xy_b)]
    if len(claims) < MIN_FOUND:
        return np.empty(0)
    rows = np.random.default_rng(0).permutation(len(claims))[:SPOTS]
    seen = sight(a, b, replace(claims[rows], inherited=claims.stretch[rows]))
    return np.asarray(seen.shift[seen.lead > CLEAR])


def _left_out(clicked: Anchors, row: int, model: str) -> float:
    rest, one = clicked[np.arange(len(clicked)) != row], clicked[row : row + 1]
    fit = least_squares_fit(rest.xy_a, rest.xy_b, model)
    return float(fit.errors(one.xy_a, one.xy_b)[0]) if fit else np.inf
