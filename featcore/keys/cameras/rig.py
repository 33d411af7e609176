"""What some files say of a set of photos: their cameras, and which to pair."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Self

from featcore.base.delimited import as_text
from featcore.base.errors import InputError, prefaced
from featcore.base.files import File, entry_for, read_bytes
from featcore.keys.cameras import colmap
from featcore.keys.cameras.camera import Camera, Cameras
from featcore.keys.cameras.lists import (
    ListedPair,
    lists_cameras,
    lists_poses,
    read_cameras,
    read_pairs,
)

CAMERA_LIST = "_par.txt"


@dataclass
class Rig:
    cameras: dict[str, Camera] = field(default_factory=dict)
    """By the photo's name."""
    pairs: list[ListedPair] = field(default_factory=list)

    @classmethod
    def read(cls, files: Sequence[File]) -> Self:
        """From a COLMAP model, a list of cameras, a list of pairs, or several of those."""
        model = colmap.model_among(files)
        rig = cls(colmap.read_model(*model) if model else {})
        for file in (each for each in files if each not in model):
            with prefaced(f"Cannot use {file.name}."):
                rig.add(as_text(read_bytes(file)), file.name)
        return rig

    def add(self, text: str, name: str = "") -> Self:
        if lists_poses(text):
            self.pairs += read_pairs(text)
        elif lists_cameras(text) or name.lower().endswith(CAMERA_LIST):
            self.cameras |= read_cameras(text)
        elif colmap.FILE_NAME.fullmatch(name):
            raise InputError("A COLMAP model needs both of its files cameras and images.")
        else:
            self.pairs += read_pairs(text)
        return self

    def camera_of(self, path: str) -> Camera | None:
        return self.cameras.get(entry_for(path, self.cameras) or "")

    def between(self, a: str, b: str) -> Cameras:
        """Of the photos with these paths. A pair's own pose comes first."""
        posed = {(each.a, each.b): each.cameras for each in self.pairs if each.cameras}
        posed |= {(second, first): both[::-1] for (first, second), both in posed.items()}
        names = sorted({name for name, _ in posed})
        if both := posed.get((entry_for(a, names) or "", entry_for(b, names) or "")):
            return both
        one, other = self.camera_of(a), self.camera_of(b)
        if one and other:
            return one, other
        a, b = (PurePath(each).name or "given as an array" for each in (a, b))
        lacking = (
            f"pose for the pair {a} and {b}" if posed else f"camera for the photo {b if one else a}"
        )
        raise InputError(f"It has no {lacking}.")


def camera_files(path: Path) -> list[File]:
    """A folder's COLMAP model or list of cameras, or the model that a file is part of."""
    if not path.is_dir():
        is_part = colmap.FILE_NAME.fullmatch(path.name)
        return (colmap.model_among(path.parent.glob("*")) if is_part else []) or [path]
    models = (colmap.model_among((path / each).glob("*")) for each in colmap.PLACES)
    lists: list[File] = [*sorted(path.glob(f"[!.]*{CAMERA_LIST}", case_sensitive=False))]
    return next(filter(None, models), lists[:1])
