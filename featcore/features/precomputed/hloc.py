"""hloc's HDF5 files: a group of features for each photo, and one of matches for each pair."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import Any

from featcore.base.archives import contents_of
from featcore.base.errors import InputError
from featcore.base.hdf5 import Group, Hdf5
from featcore.base.names import PHOTO_SUFFIX, Names, check_apart

# Older files join a pair's names by an underscore, which the names may hold too.
_PAIR = re.compile(
    rf"(?P<a>[^/]+(?=/)|[^/]+?{PHOTO_SUFFIX.pattern}|[^/_]+)[/_](?P<b>[^/]+)", re.IGNORECASE
)


@dataclass(frozen=True)
class Hloc:
    """Any of a file of matches, one of references' features, and one of queries'."""

    files: tuple[Hdf5, ...]

    @property
    def name(self) -> str:
        return " and ".join(each.name for each in self.files)

    @cached_property
    def _features(self) -> dict[str, list[Group]]:
        found = defaultdict(list)
        for name, group in (each for file in self.files for each in file.groups.items()):
            if "keypoints" in group:
                found[name].append(group)
        return dict(found)

    @cached_property
    def _photos(self) -> Names:
        return Names(self._features)

    @cached_property
    def _pairs(self) -> dict[tuple[str, str], Group]:
        """By A's name and B's, which have dashes for their slashes."""
        return {
            (found["a"], found["b"]): group
            for file in self.files
            for name, group in file.groups.items()
            if ("matches0" in group or "keypoints0" in group) and (found := _PAIR.fullmatch(name))
        }

    @cached_property
    def _paired_photos(self) -> Names:
        return Names((name for pair in self._pairs for name in pair), separator="-")

    @property
    def has_pairs(self) -> bool:
        return bool(self._pairs)

    def features(self, photos: Sequence[str]) -> list[Group]:
        """Of a name that both files have, A's are in the first."""
        if not self._features:
            raise InputError("hloc keeps the keypoints in its features' file: give that too.")
        a, b = (self._features[name] for name in self._photos.require(photos, "keypoints"))
        check_apart(photos, [id(a[0]), id(b[-1])])
        return [a[0], b[-1]]

    def matches(self, photos: Sequence[str]) -> tuple[Group, bool]:
        """A pair's group, and whether it has B first. A file without pairs holds just one."""
        if not self.has_pairs and (root := self.files[0].groups.get("")):
            return root, False
        names = self._photos.require(photos, "keypoints") if self._features else None
        a, b = (
            (each.replace("/", "-") for each in names)
            if names
            else self._paired_photos.require(photos, "matches")
        )
        if (group := self._pairs.get((a, b)) or self._pairs.get((b, a))) is None:
            first, second = (PurePath(each).name for each in photos)
            raise InputError(f"It has no matches for {first} and {second}.")
        return group, (a, b) not in self._pairs


def opened(source: Any) -> Any:
    """Files as their contents, or as one `Hloc`, which many pairs can share. Arrays stay so."""
    contents = contents_of(source)
    archives = tuple(each for each in contents if isinstance(each, Hdf5))
    if archives and len(archives) < len(contents):
        raise InputError("hloc's .h5 files cannot be mixed with files of another kind.")
    return Hloc(archives) if archives else contents or source
