"""What some files say of a set of photos: their cameras, and which to pair."""

import glob
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath
from typing import Self

from featcore.base.delimited import as_text
from featcore.base.errors import InputError, prefaced
from featcore.base.files import File, Upload, read_bytes
from featcore.base.names import Names, check_apart
from featcore.keys.cameras import colmap
from featcore.keys.cameras.camera import Camera, Cameras
from featcore.keys.cameras.lists import (
    ListedPair,
    lists_cameras,
    lists_poses,
    read_cameras,
    read_pairs,
)
from featcore.keys.cameras.nerf import is_transforms, read_transforms
from featcore.keys.cameras.trajectories import Trajectory, is_trajectory

START = 100_000
"""Bytes, by which a file's kind is told."""
LISTS = "[!.]*_par.txt", "transforms*.json"
TRAJECTORIES = "groundtruth.txt", "poses.txt", "traj*.txt", "../../poses/{name}.txt"
INTRINSICS = "calib*", "intrinsic*", "camera.*", "K.txt", "../sequences/{name}/calib.txt"
FRAMES = "rgb.txt"
NO_CAMERAS = "holds no COLMAP model, *_par.txt, transforms.json or trajectory."


@dataclass
class Rig:
    cameras: dict[str, Camera] = field(default_factory=dict)
    """By the photo's name."""
    pairs: list[ListedPair] = field(default_factory=list)
    trajectory: Trajectory = field(default_factory=Trajectory)
    is_ring: bool = False
    """Whether the cameras are in Middlebury's format, whose sets go all round an object."""

    @classmethod
    def read(cls, files: Sequence[File]) -> Self:
        """From any of the files that hold cameras or pairs."""
        model = colmap.model_among(files)
        rig = cls(colmap.read_model(*model) if model else {})
        for file in (each for each in files if each not in model):
            with prefaced(f"Cannot use {file.name}."):
                rig._add(read_bytes(file), file.name)
        if rig.is_moving and not rig.trajectory.lenses:
            raise InputError(
                "A trajectory needs its intrinsics: add KITTI's calib.txt, or a calibration.txt "
                "with the line fx fy cx cy."
            )
        if rig.trajectory.lenses and not (rig.has_cameras or rig.pairs):
            names = " and ".join(each.name for each in files)
            raise InputError(f"Cannot use {names}: intrinsics need a trajectory to go with them.")
        return rig

    def _add(self, content: bytes, name: str) -> None:
        if is_transforms(start := as_text(content[:START])):
            self.cameras |= read_transforms(content)
        elif lists_poses(start):
            self.pairs += read_pairs(as_text(content))
        elif lists_cameras(start) or PurePath(name).match(LISTS[0], case_sensitive=False):
            self.cameras, self.is_ring = self.cameras | read_cameras(as_text(content)), True
        elif colmap.FILE_NAME.fullmatch(name):
            raise InputError("A COLMAP model needs both of its files cameras and images.")
        elif not self.trajectory.add(text := as_text(content)):
            self.pairs += read_pairs(text)

    @property
    def is_moving(self) -> bool:
        return bool(len(self.trajectory.poses))

    @property
    def has_cameras(self) -> bool:
        return bool(self.cameras) or self.is_moving

    @cached_property
    def _names(self) -> Names:
        return Names(self.cameras)

    def camera_of(self, path: str) -> Camera | None:
        return self.cameras.get(self._names.find(path) or "") or self.trajectory.camera_of(path)

    def between(self, a: str, b: str) -> Cameras:
        """Of the photos with these paths. A pair's own pose comes first."""
        posed = {(each.a, each.b): each.cameras for each in self.pairs if each.cameras}
        posed |= {(second, first): both[::-1] for (first, second), both in posed.items()}
        names = Names(name for name, _ in posed)
        if both := posed.get((names.find(a) or "", names.find(b) or "")):
            return both
        one, other = self.camera_of(a), self.camera_of(b)
        if one and other:
            check_apart((a, b), (one, other))
            return one, other
        if not (posed or self.is_moving):
            self._names.require((a, b), "camera")
        a, b = (PurePath(each).name or "given as an array" for each in (a, b))
        lacking = f"pair {a} and {b}" if posed else f"photo {b if one else a}"
        raise InputError(f"It has no pose for the {lacking}.")


def holds_cameras(file: File) -> bool:
    start = as_text(read_bytes(file, START))
    is_named = colmap.FILE_NAME.fullmatch(file.name) or PurePath(file.name.lower()).match(LISTS[0])
    return bool(is_named) or any(
        is_so(start) for is_so in (is_transforms, lists_cameras, is_trajectory)
    )


def with_companions(given: Sequence[File]) -> Sequence[File]:
    match given:
        case [Path() as path] if path.is_dir() or path.is_file():
            return camera_files(path)
        case [file]:  # a pipe can be read only once
            return [Upload(file.name, read_bytes(file))]
    return given


def camera_files(path: Path) -> list[File]:
    """A folder's model, list of cameras or trajectory. Or a file, with the others that it needs."""
    if not path.is_dir():
        if colmap.FILE_NAME.fullmatch(path.name):
            return colmap.model_among(path.parent.glob("*")) or [path]
        return _with_intrinsics(path, path.parent, path.stem) if _is_trajectory(path) else [path]
    models = (colmap.model_among((path / each).glob("*")) for each in colmap.PLACES)
    lists = _find(path, LISTS[:1])[:1] or [*filter(holds_cameras, _find(path, LISTS))]
    if found := next(filter(None, models), lists):
        return found
    name = path.resolve().name
    poses = next(filter(_is_trajectory, _find(path, TRAJECTORIES, name)), None)
    return _with_intrinsics(poses, path, name) if poses else []


def _is_trajectory(file: File) -> bool:
    return is_trajectory(as_text(read_bytes(file, START)))


def _with_intrinsics(poses: File, folder: Path, name: str) -> list[File]:
    return [poses, *_find(folder, INTRINSICS, name)[:1], *_find(folder, [FRAMES])]


def _find(folder: Path, patterns: Sequence[str], name: str = "") -> list[File]:
    """`name` is that of a KITTI sequence."""
    paths = (
        folder.glob(each.format(name=glob.escape(name)), case_sensitive=False) for each in patterns
    )
    return [path for some in paths for path in sorted(some) if path.is_file()]
