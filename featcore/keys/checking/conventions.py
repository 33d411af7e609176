"""The other ways in which tools write cameras and depth, and which of them the photos bear out."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from featcore.images.photo import Photo
from featcore.keys.cameras.camera import Camera, Cameras, quaternion_of, rotation_of
from featcore.keys.checking.fit import MIN_MATCHES, TOLERANCE, mended_or_refused, misses
from featcore.keys.geometry.anchors import Anchors
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.keys.kinds.posed import key_from_cameras
from featcore.keys.kinds.slips import Frames, Slip, matrix_slips

MOST = 80  # percentile of the misses: a wrong convention may be right at the photo's centre
EXACT = 1.0  # px, within which no other convention could do clearly better
CLEARLY = 4  # times

type Step = Callable[[Camera], Camera]


def _reordered(shift: int) -> Step:
    return lambda each: replace(
        each, rotation=rotation_of(np.roll(quaternion_of(each.rotation), shift))
    )


_INVERT, _AXES = Camera.inverse, Camera.with_other_axes
_INVERTED = "its poses are inverted, between world-to-camera and camera-to-world"
_NEGATED = "its cameras' y and z axes are negated, between OpenCV's and OpenGL's"
_BOTH = f"{_INVERTED}, and {_NEGATED}"
POSES: list[Slip[tuple[Step, ...]]] = [
    Slip(_INVERTED, "Invert the poses", (_INVERT,)),
    Slip(_NEGATED, "Negate the axes", (_AXES,)),
    Slip(_BOTH, "Invert and negate", (_INVERT, _AXES)),
    Slip("its quaternions have w last", "Reorder them", (_reordered(1),)),
    # TUM's, which were inverted as they were read.
    Slip("its quaternions have w first", "Reorder them", (_INVERT, _reordered(-1), _INVERT)),
    Slip(
        "its translations are taken for the cameras' places",
        "Read them so",
        (lambda each: replace(each, translation=-each.rotation @ each.translation),),
    ),
]


def reread(cause: str, cameras: Cameras) -> Cameras:
    """In the convention that this cause names, if it is one of `POSES`."""
    one, other = cameras
    for step in (step for slip in POSES if slip.cause == cause for step in slip.mended):
        one, other = step(one), step(other)
    return one, other


def conventions_of(key: AnswerKey, a: Photo, b: Photo) -> Iterator[Slip[AnswerKey]]:
    yield from key.conventions()
    for slip in POSES if key.cameras else ():
        yield _of_cameras(slip, partial(reread, slip.cause), key, a, b)


def calibration_slips(
    key: AnswerKey, seen: Anchors, a: Photo, b: Photo
) -> Iterator[Slip[AnswerKey]]:
    """Most lists of cameras do not say for what size of photo their intrinsics are."""
    for slip in matrix_slips(key.geometry, seen, a, b) if key.cameras and key.geometry else ():
        yield _of_cameras(slip, partial(_reframed, slip.mended), key, a, b)


def _reframed(frames: Frames, cameras: Cameras) -> Cameras:
    one, other = map(Camera.reframed, cameras, np.linalg.inv(frames), strict=True)
    return one, other


def _of_cameras(
    slip: Slip[Any], change: Callable[[Cameras], Cameras], key: AnswerKey, a: Photo, b: Photo
) -> Slip[AnswerKey]:
    def again(key: AnswerKey, a: Photo, b: Photo) -> AnswerKey:
        assert key.cameras
        return key.reposed(key_from_cameras(change(key.cameras), a, b))

    return Slip(slip.cause, slip.action, again(key, a, b), again)


class Conventions:
    """What some pairs say of the other ways to read their cameras and depth.

    Between photos that are close together, a wrong way is off by only a few pixels. So the ways are
    compared with each other, and one pair that can tell them apart speaks for all.
    """

    def __init__(self) -> None:
        self._misses: dict[Slip[None], list[tuple[float, float]]] = {}
        """For each pair: as it was read, and in this way."""

    def hear(self, key: AnswerKey, seen: Anchors, a: Photo, b: Photo) -> None:
        def miss(each: AnswerKey) -> float:
            errors = misses(each, seen, b)
            errors = errors[~np.isnan(errors)]
            return float(np.percentile(errors, MOST)) if len(errors) >= MIN_MATCHES else np.inf

        own = miss(key)
        with np.errstate(all="ignore"):
            for slip in conventions_of(key, a, b):
                self._misses.setdefault(slip.giving(None), []).append((own, miss(slip.mended)))

    @property
    def are_ruled_out(self) -> bool:
        return bool(self._misses) and all(map(self._loses, self._misses))

    def slip(self, mismatch: str) -> Slip[None] | None:
        """One that is clearly better on some pair, and clearly worse on none."""
        wins = {
            slip: (own, other)
            for slip, pairs in self._misses.items()
            for own, other in pairs
            if _is_clearly_less(other, own) and not self._loses(slip)
        }
        if not wins:
            return None
        totals = {slip: np.log1p(np.array(self._misses[slip])[:, 1].clip(max=1e3)) for slip in wins}
        slip = min(wins, key=lambda each: round(totals[each].mean(), 1))
        own, other = wins[slip]
        off = f"misses confident matches by {own:.1f} px" if own < np.inf else "places no match"
        finding = (
            f"The answer key contradicts the photos: it {off}. It would be within {other:.1f} px"
        )
        return mended_or_refused(slip, finding, mismatch)

    def _loses(self, slip: Slip[None]) -> bool:
        return any(_is_clearly_less(own, other) for own, other in self._misses[slip])


def _is_clearly_less(miss: float, other: float) -> bool:
    return miss <= TOLERANCE and other > max(CLEARLY * miss, EXACT)
