"""Finding a photo in other people's lists and folders, which name it in many ways."""

import operator
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path, PurePath

from featcore.base.errors import InputError

PHOTO_SUFFIXES = (
    *(".png", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".pnm", ".gif"),
    *(".webp", ".jpg", ".jpeg", ".avif", ".heic", ".heif"),
)
PHOTO_SUFFIX = re.compile(f"(?:{'|'.join(map(re.escape, PHOTO_SUFFIXES))})", re.IGNORECASE)
_SUFFIX = re.compile(r"\.[A-Za-z]\w{1,3}$")
_ROLE = re.compile(r"(\.(geometric|photometric|depth\w*|mask)|_matches)$", re.IGNORECASE)
_IDLE_FOLDERS = ("", ".", "..", "images")  # which tell no photo from another
_END = "/"  # follows an entry's outermost folder
MAX_DEPTH = 8  # parts of a name that are indexed


class Names:
    """The photos' names in a list, which finds one in constant time.

    Lists name photos from various folders down, and a photo may have been moved or converted since.
    So the entry with the most folders in common wins, and the suffix only settles ties.
    """

    def __init__(self, entries: Iterable[str], separator: str = "/") -> None:
        self._separators = re.compile(rf"[/\\{separator}]")
        self._by_start: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._folders: set[str] = set()
        for entry in dict.fromkeys(entries):
            parts = (*self._parts(entry.casefold())[:MAX_DEPTH], _END)
            for count in range(1, len(parts) + 1):
                self._by_start[parts[:count]].append(entry)
            self._folders.update(parts[1:])

    def find(self, path: str) -> str | None:
        """The entry that means the photo at `path`."""
        fitting = {e: m for e, m in self._namesakes(path).items() if not self._is_another(e, path)}
        most = max(fitting.values(), default=None)
        best = [entry for entry, merit in fitting.items() if merit == most]
        if len(best) > 1:
            raise InputError(f"Both {best[0]} and {best[1]} could be {PurePath(path).name}.")
        return next(iter(best), None)

    def require(self, paths: Sequence[str], what: str) -> list[str]:
        """An entry for each of a pair's photos."""
        entries = [self.find(path) for path in paths]
        for path, entry in zip(paths, entries, strict=True):
            if entry is None:
                other = next(iter(self._namesakes(path)), None)
                raise InputError(
                    f"It has no {what} for the photo {PurePath(path).name or 'given as an array'}"
                    + (f": {other} is another folder’s." if other else ".")
                )
        return [entry for entry in entries if entry]

    def _parts(self, name: str) -> list[str]:
        """Its stem, and then its folders from the inside out."""
        stem, *folders = self._separators.split(_SUFFIX.sub("", name))[::-1]
        return [stem, *(each for each in folders if each not in _IDLE_FOLDERS)]

    def _namesakes(self, path: str) -> dict[str, tuple[int, bool]]:
        """With how many parts each shares, and whether it has the suffix too."""
        path = path.casefold()
        ours, own = self._parts(path), len(self._parts(PurePath(path).name))
        # Those that share the most, and those that name fewer folders: a set may have 1,000 a.jpg.
        starts = [tuple(ours[:count]) for count in range(len(ours), 0, -1)]
        keys = [
            *[each for each in starts if each in self._by_start][:1],
            *((*each, _END) for each in starts),
        ]
        entries = (entry for key in keys for entry in self._by_start.get(key, ()))
        shared = {entry: _shared(ours, self._parts(entry.casefold())) for entry in entries}
        suffix = PurePath(path).suffix
        return {e: (n, e.casefold().endswith(suffix)) for e, n in shared.items() if n >= own}

    def _is_another(self, entry: str, path: str) -> bool:
        """Whether the two name different folders, and the list or the disk knows both."""
        ours, theirs = self._parts(path.casefold()), self._parts(entry)
        at = _shared(ours, self._parts(entry.casefold()))
        if at == min(len(ours), len(theirs)):
            return False
        places = (each / theirs[at] for each in Path(path).parents)
        return ours[at] in self._folders or any(
            os.path.isdir(each) and not Path(path).is_relative_to(each)  # noqa: PTH112 (never raises)
            for each in places
        )


def check_apart(paths: Sequence[str], entries: Sequence[object]) -> None:
    """Two folders' photos of one name may both fit an entry that names no folder."""
    if paths[0] != paths[1] and entries[0] == entries[1]:
        raise InputError(
            f"Its one entry {PurePath(paths[0]).name} could be either photo. Name its folder."
        )


class NamedFiles[File](Names):
    """Files that are named after photos, as 1.npz, 1.jpg.npz and 1.jpg.geometric.bin are."""

    def __init__(self, files: Mapping[str, File], suffixes: Sequence[str]) -> None:
        """Of two files for one photo, the one whose suffix comes first is taken."""
        by_stem: dict[str, str] = {}
        for suffix in suffixes:
            for name in sorted(name for name in files if name.lower().endswith(suffix)):
                by_stem.setdefault(_ROLE.sub("", name[: -len(suffix)]), name)
        self.files: dict[str, File] = {}
        for stem, name in by_stem.items():
            has_suffix = PHOTO_SUFFIX.fullmatch(PurePath(stem).suffix)
            self.files[stem if has_suffix else stem + PurePath(name).suffix] = files[name]
        super().__init__(self.files)

    def file_for(self, path: str) -> File | None:
        entry = self.find(path)
        return None if entry is None else self.files[entry]


@dataclass(frozen=True)
class Folder:
    """It is listed once, however many pairs ask."""

    path: Path
    _indexes: dict[object, NamedFiles[Path]] = field(
        default_factory=dict, compare=False, repr=False
    )

    @classmethod
    def among[Other](cls, source: Other) -> Folder | Other:
        """Anything but a folder's path stays as it is."""
        is_folder = isinstance(source, str | PurePath) and os.path.isdir(source)  # noqa: PTH112
        return cls(Path(str(source))) if is_folder else source

    @property
    def name(self) -> str:
        return str(self.path)

    def __fspath__(self) -> str:
        return self.name

    def index(self, suffixes: tuple[str, ...]) -> NamedFiles[Path]:
        if suffixes not in self._indexes:
            files = {p.relative_to(self.path).as_posix(): p for p in self.path.rglob("[!.]*")}
            self._indexes[suffixes] = NamedFiles(files, suffixes)
        return self._indexes[suffixes]


def natural_order(name: str) -> str:
    """A key by which 2 sorts before 10, and 1.25 before 1.5."""
    return re.sub(
        r"(\d+)(?:\.(\d+))?", lambda found: f"{found[1]:0>20}{found[2] or '':0<20}", name.casefold()
    )


def _shared(ours: list[str], theirs: list[str]) -> int:
    return sum(takewhile(bool, map(operator.eq, ours, theirs, strict=False)))
