"""What a visitor has brought: photos, a key, clicks, features, a worksheet.

The visitor's browser keeps the files, and this record names them. So the record is small enough for
the browser to keep too, and a new session can ask for the files again: see `backup.py`.
"""

import base64
import re
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from featcore.base.errors import InputError
from featcore.base.files import Upload
from featcore.evaluation.own_methods import OWN_METHODS
from featcore.images.photo import Photo
from featcore.keys.kinds.clicked import MAX_PAIRS
from featcore.lab.ui.server.cache import buffers_in
from featcore.matching.given.frames import spelled

MAX_SET = 12
MAX_FILES = 4
"""For one purpose: a COLMAP model's two, and two depth maps."""
NOWHERE = -1e6
SAMPLE = "sample:"
"""Starts the id of a sample's photo, which needs no file."""

type Ids = tuple[str, str]
"""Of photos A and B."""


class NotYetError(InputError):
    """A file is on its way from the browser. The page runs again when it has come."""


@dataclass(frozen=True)
class File:
    name: str
    id: str

    @classmethod
    def of(cls, name: str, content: bytes) -> Self:
        """`static/files.js` works out the same id."""
        return cls(name, f"{len(content)}-{zlib.crc32(content)}")

    @classmethod
    def of_sample(cls, name: str, sample: str, view: int, side: str) -> Self:
        return cls(name, f"{SAMPLE}{sample}:{view}:{side}")

    @property
    def sample(self) -> tuple[str, int, str] | None:
        """For a sample's photo: the sample, its view, and "a" or "b"."""
        found = re.fullmatch(rf"{SAMPLE}(\w+):(\d):([ab])", self.id)
        return (found[1], int(found[2]), found[3]) if found else None


def by_id(contents: Iterable[bytes]) -> dict[str, bytes]:
    return {File.of("", each).id: each for each in contents}


@dataclass(frozen=True)
class ForPair:
    """Something that makes sense only for two particular photos, in either order."""

    ids: Ids
    files: tuple[File, ...] = ()
    mismatch: str = "refuse"
    is_reversed: bool = False
    """Whether the visitor says that B's part comes first."""
    clicks: tuple[float, ...] = ()
    """Rows of (xa, ya, xb, yb). A region's corner is in one photo, and `NOWHERE` in the other."""
    matched_size: str = ""

    def fits(self, ids: Ids) -> bool:
        return sorted(self.ids) == sorted(ids)

    def is_swapped(self, ids: Ids) -> bool:
        return self.ids != ids


@dataclass
class Uploads:
    photos: list[File | None] = field(default_factory=lambda: [None, None])
    photo_set: list[File] = field(default_factory=list)
    set_files: list[File] = field(default_factory=list)
    """For the Benchmark page: its photos, and their cameras or list of pairs."""
    worksheet: File | None = None
    for_pair: dict[str, ForPair] = field(default_factory=dict)
    """Under "key", "clicks", "region", "features" and "matches"; "set key", from the Benchmark
    page's cameras; and "doubted key", which awaits the visitor's word."""

    decoded: dict[str, Photo] = field(default_factory=dict)
    """By id. Of a photo, only the working copy stays."""
    contents: dict[str, bytes] = field(default_factory=dict)
    inline: dict[str, bytes] = field(default_factory=dict)
    """What never was a file in the browser: pasted text, and the camera's pictures."""
    lost: set[str] = field(default_factory=set)
    """Ids that the browser no longer has."""

    @property
    def method_names(self) -> list[str]:
        return [name for name, kind in OWN_METHODS.items() if kind.keyword in self.for_pair]

    @property
    def size(self) -> int:
        return sum(dict(buffers_in([self.decoded, self.contents, self.inline])).values())

    @property
    def photo_files(self) -> list[File]:
        files = filter(None, [*self.photos, *self.photo_set])
        return [each for each in files if not each.sample]

    @property
    def other_files(self) -> list[File]:
        files = [file for each in self.for_pair.values() for file in each.files]
        return [*files, *self.set_files, *filter(None, [self.worksheet])]

    @property
    def ids_in_use(self) -> set[str]:
        return {each.id for each in (*self.photo_files, *self.other_files)}

    def of(self, role: str, ids: Ids) -> ForPair | None:
        found = self.for_pair.get(role)
        return found if found and found.fits(ids) else None

    def keep(self, name: str, content: bytes) -> File:
        file = File.of(name, content)
        self.contents[file.id] = content
        return file

    def content(self, file: File) -> bytes:
        if file.id not in self.contents:
            raise self._missing(file)
        return self.contents[file.id]

    def opened(self, files: Iterable[File]) -> tuple[Upload, ...]:
        return tuple(Upload(each.name, self.content(each)) for each in files)

    def photo(self, file: File, max_size: int) -> Photo:
        if not self._is_decoded(file, max_size):
            raise self._missing(file)
        return self.decoded[file.id]

    def _is_decoded(self, file: File, max_size: int) -> bool:
        photo = self.decoded.get(file.id)
        return photo is not None and max(photo.size) == min(max(photo.original_size), max_size)

    def _missing(self, file: File) -> InputError:
        if file.id in self.lost:
            return InputError(f"{file.name} is no longer in your browser. Add it again.")
        return NotYetError(f"Fetching {file.name} from your browser…")

    def wanted(self, max_size: int) -> list[File]:
        """The files that are not here, or not at this working size."""
        files = [each for each in self.photo_files if not self._is_decoded(each, max_size)]
        files += [each for each in self.other_files if each.id not in self.contents]
        return [each for each in dict.fromkeys(files) if each.id not in self.lost]

    def forget_unused(self) -> None:
        used = self.ids_in_use
        for store in (self.decoded, self.contents, self.inline):
            for unused in store.keys() - used:
                del store[unused]

    def clear(self) -> None:
        vars(self).update(vars(Uploads()))

    def saved(self) -> dict[str, Any]:
        return {
            "photos": [each and asdict(each) for each in self.photos],
            "photo_set": list(map(asdict, self.photo_set)),
            "set_files": list(map(asdict, self.set_files)),
            "worksheet": self.worksheet and asdict(self.worksheet),
            "for_pair": {role: asdict(each) for role, each in self.for_pair.items()},
            "inline": [base64.b64encode(each).decode() for each in self.inline.values()],
        }

    def restore(self, saved: dict[str, Any]) -> None:
        """From `saved`. It has been in a visitor's hands, so its types and sizes are forced."""

        def file(each: Any) -> File:
            return File(str(each["name"])[:255], str(each["id"])[:80])

        def for_pair(each: Any) -> ForPair:
            a, b = map(str, each["ids"])
            clicks = np.nan_to_num(np.array(each["clicks"], float)).reshape(-1, 4)[:MAX_PAIRS]
            files, mismatch = tuple(map(file, each["files"][:MAX_FILES])), str(each["mismatch"])
            own = ForPair((a, b), files, mismatch, bool(each["is_reversed"]), tuple(clicks.flat))
            return replace(own, matched_size=spelled(str(each.get("matched_size", ""))))

        first, second = (each and file(each) for each in saved["photos"])
        self.photos, self.photo_set = [first, second], list(map(file, saved["photo_set"][:MAX_SET]))
        self.set_files = list(map(file, saved.get("set_files", [])[:MAX_FILES]))
        self.worksheet = saved["worksheet"] and file(saved["worksheet"])
        self.for_pair = {role: for_pair(each) for role, each in list(saved["for_pair"].items())[:8]}
        self.inline = by_id(map(base64.b64decode, saved["inline"]))
