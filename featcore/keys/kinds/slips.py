"""The usual ways in which a key, or a user's keypoints, come to miss the photos."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from featcore.base.arrays import Floats
from featcore.images.photo import Photo
from featcore.keys.geometry.anchors import Anchors
from featcore.matching.models import Model

ROWS_AND_COLUMNS = "rows and columns are exchanged", "Exchange x and y"


@dataclass(frozen=True)
class Slip[Thing]:
    cause: str
    """Goes on from "It would fit if"."""
    action: str
    """For a button."""
    mended: Thing


def frame_slips[Thing](
    a: Photo, b: Photo, reframed: Callable[[Floats, Floats], Thing], cost: Callable[[Thing], float]
) -> Iterator[Slip[Thing]]:
    """Slips of coordinates. `reframed` is given the maps from A's and B's pixels to the thing's."""
    exchange = np.eye(3)[[1, 0, 2]]
    yield Slip(*ROWS_AND_COLUMNS, reframed(exchange, exchange))
    for low in (0, -1):
        maps = (_resizing((1 - low) / np.array(each.original_size), low + 0.5) for each in (a, b))
        cause = f"its coordinates are taken to run from {low} to 1"
        yield Slip(cause, "Convert to pixels", reframed(next(maps), next(maps)))
    for which, powers in {"both photos": (1, 1), "photo A": (1, 0), "photo B": (0, 1)}.items():

        def resized(octaves: float, powers: tuple[int, int] = powers) -> Thing:
            from_a, from_b = (_resizing(np.full(2, 2.0 ** (octaves * each))) for each in powers)
            return reframed(from_a, from_b)

        octaves = _lowest(lambda each: cost(resized(each)))
        cause = f"it was made with {which} at {2**octaves:.3g} times the present size, or uncropped"
        yield Slip(cause, "Rescale it", resized(octaves))


def _resizing(scale: Floats, shift: float = 0.0) -> Floats:
    (sx, sy), (x, y) = scale, (scale - 1) / 2 + shift
    return np.array([[sx, 0, x], [0, sy, y], [0, 0, 1]])


def _lowest(cost: Callable[[float], float]) -> float:
    from scipy.optimize import minimize_scalar  # slow to import

    rough = min(np.arange(-32, 33) / 8, key=cost)
    return float(minimize_scalar(cost, bounds=(rough - 1 / 8, rough + 1 / 8), method="bounded").x)


def matrix_slips(model: Model, seen: Anchors, a: Photo, b: Photo) -> Iterator[Slip[Model]]:
    def cost(each: Model) -> float:
        return float(np.median(np.nan_to_num(each.errors(seen.xy_a, seen.xy_b), nan=1e9)))

    return frame_slips(a, b, model.in_frames, cost)
