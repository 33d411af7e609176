"""Sets of pairs, and the ways to choose them from a list of photos."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import combinations, pairwise

from featcore.base.errors import InputError
from featcore.base.names import check_apart
from featcore.images.photo import Photo, PhotoSource
from featcore.images.warps import Warp
from featcore.keys.cameras.camera import Camera, Cameras
from featcore.keys.cameras.rig import Rig
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.keys.kinds.posed import key_from_cameras
from featcore.keys.kinds.slips import Slip
from featcore.keys.sources import KeySource

PAIR_CHOICES = {
    "first": "The first with each other",
    "consecutive": "Each with the next",
    "all": "Each with every other",
}
MAX_PAIRS = 100_000
ANGLE = "Angle between the cameras (°)"

type Line = tuple[int, View, View, Cameras | None]
"""Of a list of pairs: its number, its photos, and any pose."""

# Name: the parameter of `Warp` that changes, and its values from mild to harsh.
SWEEPS: dict[str, tuple[str, tuple[float, ...]]] = {
    "rotation": ("rotation", (5, 15, 30, 45, 60, 90, 135, 180)),
    "scale": ("scale", (0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2)),
    "viewpoint": ("perspective", (10, 20, 30, 40, 50, 60, 65, 70)),
    "blur": ("blur", (0.5, 1, 1.5, 2, 3, 4, 6, 8)),
    "noise": ("noise", (2, 5, 10, 15, 20, 30, 40, 50)),
    "light": ("contrast", (0.9, 0.7, 0.5, 0.4, 0.3, 0.2, 0.15, 0.1)),
}


@dataclass(frozen=True, eq=False)
class View:
    """A photo of a set. Pairs that hold the same view share its features."""

    label: int | str
    source: PhotoSource | Warp
    """A warp is of the pair's photo A."""

    @property
    def path(self) -> str:
        """That of its `Photo`."""
        if isinstance(self.source, Photo):
            return self.source.path
        return os.path.abspath(str(self.source))  # noqa: PTH100 (links keep their names)


@dataclass(frozen=True, eq=False)
class Case:
    a: View
    b: View
    key: KeySource
    step: float
    """Its place along the sequence's axis."""
    cameras: Cameras | None = None
    """As they were read. They are checked for the whole set: here, repeats could mislead."""
    slip: Slip[None] | None = None


@dataclass(frozen=True, eq=False)
class Sequence:
    name: str
    cases: tuple[Case, ...]
    axis: str = "Photo"
    problem: str = ""
    """Why the sequence cannot be run, if it cannot."""


def choose_pairs[Item](items: list[Item], choice: str) -> list[tuple[Item, Item]]:
    if choice == "all":
        if len(items) * (len(items) - 1) > 2 * MAX_PAIRS:
            raise InputError(
                f"{len(items)} photos make over {MAX_PAIRS:,} pairs. List some in a file."
            )
        return list(combinations(items, 2))
    return list(pairwise(items)) if choice == "consecutive" else [(items[0], b) for b in items[1:]]


def photo_sequence(name: str, views: list[View], choice: str = "first") -> Sequence:
    """With estimated keys."""
    return numbered_sequence(name, dict(enumerate(views, 1)), choice, lambda a, b: None)


def numbered_sequence(
    name: str, views: dict[int, View], choice: str, key: Callable[[int, int], KeySource]
) -> Sequence:
    """`key` is given the numbers of two views."""
    is_by_gap = choice == "all"
    pairs = choose_pairs(list(views), choice)
    cases = (Case(views[a], views[b], key(a, b), b - a * is_by_gap) for a, b in pairs)
    return Sequence(name, tuple(cases), "Photos apart" if is_by_gap else "Photo")


def posed_case(a: View, b: View, cameras: Cameras) -> Case:
    check_apart((a.path, b.path), cameras)
    angle = round(cameras[0].angle_to(cameras[1]), 1)
    return Case(a, b, partial(key_from_cameras, cameras), angle, cameras)


def posed_sequence(name: str, views: list[View], rig: Rig, choice: str) -> Sequence:
    """Photos without a camera are passed over, as a reconstruction passes them over."""
    known = [(view, camera) for view in views if (camera := rig.camera_of(view.path))]
    owners: dict[Camera, str] = {}
    if len(known) < 2:
        raise InputError("There are cameras for fewer than two of the photos.")
    for view, camera in known:
        check_apart((view.path, owners.setdefault(camera, view.path)), (camera, camera))
    pairs = choose_pairs(known, choice or "consecutive" * rig.is_moving)
    cases = (posed_case(a, b, (one, other)) for (a, one), (b, other) in pairs)
    return Sequence(name, tuple(cases), ANGLE)


def listed_sequence(name: str, lines: Iterable[Line], rig: Rig) -> Sequence:
    """A pair's key is from its own pose, or else from the rig's cameras, or else estimated."""
    cases = []
    for number, a, b, posed in lines:
        one, other = posed or (rig.camera_of(a.path), rig.camera_of(b.path))
        cases.append(posed_case(a, b, (one, other)) if one and other else Case(a, b, None, number))
    return Sequence(name, tuple(cases), ANGLE if any(c.cameras for c in cases) else "Line")


def sweep_sequence(photo: PhotoSource, change: str) -> Sequence:
    if change not in SWEEPS:
        raise InputError(f"sweep must be one of {', '.join(SWEEPS)}, not {change!r}.")
    (name, amounts), original = SWEEPS[change], View(1, photo)
    cases = (Case(original, View(f"{x:g}", Warp.only(name, x)), None, x) for x in amounts)
    return Sequence(change, tuple(cases), Warp.described()[name].label)


def usual_aim(sequences: list[Sequence]) -> str:
    cases = (case for each in sequences for case in each.cases)
    has_cameras = any(isinstance(case.key, AnswerKey) and case.key.cameras for case in cases)
    return "pose" if has_cameras or any(each.axis == ANGLE for each in sequences) else "precision"
