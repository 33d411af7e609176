"""The usual ways in which a key, or a user's keypoints, come to miss the photos."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np

from featcore.base.arrays import Array, Floats
from featcore.images.photo import Photo
from featcore.keys.geometry.anchors import Anchors
from featcore.matching.models import Model

ROWS_AND_COLUMNS = "rows and columns are exchanged", "Exchange x and y"
RESIZINGS = 2 ** np.arange(-4, 4.01, 1 / 8)
DIVISIONS = 2 ** np.arange(-14, -4, 1 / 8)  # up to a large photo's width
HOPELESS = 0.06  # of a photo's side: more than the half step to the right factor explains
USUAL_FACTORS = (1 / 1000, 1 / 100, 1 / 8, 1 / 4, 1 / 3, 1 / 2, 3 / 4, 2, 3, 4)
USUAL_SIDES = (256, 320, 480, 512, 560, 640, 800, 832, 840, 864, 960, 1024, 1200, 1280, 1600, 2048)
USUAL_COST = 0.05  # px, beyond twice the best

type Frames = tuple[Floats, Floats]
"""The maps from A's pixels, and from B's, to the coordinates that a thing was made in."""


@dataclass(frozen=True)
class Slip[Thing]:
    cause: str
    """Goes on from "It would fit if"."""
    action: str
    """For a button."""
    mended: Thing
    again: Callable[..., Any] | None = field(default=None, compare=False)
    """Given another pair's key and its photos, it mends that key in the same way."""

    def giving[Other](self, mended: Other) -> Slip[Other]:
        return Slip(self.cause, self.action, mended, self.again)

    def after(self, first: Slip[object] | None) -> Slip[Thing]:
        """Named together with a slip that was mended before it."""
        if first is None:
            return self
        return replace(self, cause=f"{first.cause}, and {self.cause}", action="Mend both")


def frame_slips(a: Photo, b: Photo, cost: Callable[[Frames], float]) -> Iterator[Slip[Frames]]:
    """Slips of coordinates, the simplest first. `cost` is in pixels."""
    exchange = np.eye(3)[[1, 0, 2]]
    yield Slip(*ROWS_AND_COLUMNS, (exchange, exchange))
    sizes = np.array([a.original_size, b.original_size], float)
    for low in (0, -1):
        cause = f"its coordinates are taken to run from {low} to 1"
        yield Slip(cause, "Convert to pixels", _resizings((1 - low) / sizes, low + 0.5))

    longer = sizes.max(axis=1, keepdims=True)
    times = "{0:.3g} times the present size, or uncropped"
    to_side = "the photos resized to a longer side of {3:.0f}"
    to_size = "the photos resized to {1:.0f} × {2:.0f}"
    # Words, the scales of A and B at a factor of 1, and which of those follow the factor.
    families = [
        (f"both photos at {times}", np.ones((2, 2)), (1, 1)),
        *[(to_side, longer[0] / longer * [1, 1], (1, 1))] * bool(np.ptp(longer)),
        (to_size, longer[0] * [1, 3 / 4] / sizes, (1, 1)),
        (to_size, longer[0] / sizes, (1, 1)),
        (f"photo A at {times}", np.ones((2, 2)), (1, 0)),
        (f"photo B at {times}", np.ones((2, 2)), (0, 1)),
    ]
    for words, scales, powers in families:
        resized = partial(_resized, scales, np.array(powers)[:, None])
        if factor := _best_factor(RESIZINGS, resized, cost, longer[0, 0]):
            made = words.format(factor, *(factor * scales[0] * sizes[0]), factor * longer[0, 0])
            yield Slip(f"it was made with {made}", "Rescale it", resized(factor))
    if factor := _best_factor(DIVISIONS, _divided, cost, longer[0, 0]):
        cause = f"its coordinates are multiplied by {1 / factor:.4g}"
        yield Slip(cause, "Convert to pixels", _divided(factor))


def _resized(scales: Floats, powers: Array, factor: float) -> Frames:
    return _resizings(scales * factor**powers)


def _divided(factor: float) -> Frames:
    return np.diag([factor, factor, 1]), np.diag([factor, factor, 1])


def _resizings(scales: Floats, shift: float = 0.0) -> Frames:
    maps = np.tile(np.eye(3), (2, 1, 1))
    maps[:, [0, 1], [0, 1]], maps[:, :2, 2] = scales, (scales - 1) / 2 + shift
    return maps[0], maps[1]


def _best_factor(
    factors: Floats,
    frames: Callable[[float], Frames],
    cost_of: Callable[[Frames], float],
    side: float,
) -> float | None:
    """On ever finer grids, since the cost has steps. `side` is the length that it scales."""

    @cache
    def cost(factor: float) -> float:
        return cost_of(frames(factor))

    usual = np.append(USUAL_FACTORS, np.divide(USUAL_SIDES, side))
    likeliest = min(
        usual[(factors[0] <= usual) & (usual <= factors[-1])], key=cost, default=factors[0]
    )
    best = min((likeliest, *factors), key=cost)
    if cost(best) > HOPELESS * side:
        return None
    for step in 2.0 ** -np.arange(5, 12, 2):
        best = min(best * 2 ** (step * np.arange(-4, 5)), key=cost)
    # Where the photos hardly tell the size, a usual one is likelier than the one that fits best.
    is_usual = abs(math.log2(likeliest / best)) < 1 / 2
    return float(likeliest if is_usual and cost(likeliest) <= 2 * cost(best) + USUAL_COST else best)


def matrix_slips(model: Model, seen: Anchors, a: Photo, b: Photo) -> Iterator[Slip[Frames]]:
    def cost(frames: Frames) -> float:
        errors = model.in_frames(*frames).errors(seen.xy_a, seen.xy_b)
        return float(np.median(np.nan_to_num(errors, nan=1e9)))

    return frame_slips(a, b, cost)
