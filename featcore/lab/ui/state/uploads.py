"""The server's copies of a visitor's files. The browser has the originals: see `backup.py`."""

import re
import zlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Self

from featcore.base.errors import InputError
from featcore.base.files import Upload
from featcore.images.photo import Photo
from featcore.lab.ui.server.cache import buffers_in

MAX_SET = 12
MAX_FILES = 4
"""For one purpose: a COLMAP model's two, and two depth maps."""
SMALL = 100_000  # bytes, up to which another pair's file is not worth asking the browser for again
SAMPLE = "sample:"
"""Starts the id of a sample's photo, which needs no file."""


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
    def of_sample(cls, sample: str, view: int, side: str) -> Self:
        """Its name is not known before the sample is loaded."""
        return cls("", f"{SAMPLE}{sample}:{view}:{side}")

    @property
    def sample(self) -> tuple[str, int, str] | None:
        """For a sample's photo: the sample, its view, and "a" or "b"."""
        found = re.fullmatch(rf"{SAMPLE}(\w+):(\d):([ab])", self.id)
        return (found[1], int(found[2]), found[3]) if found else None


@dataclass
class Uploads:
    decoded: dict[str, Photo] = field(default_factory=dict)
    """By id. Of a photo, only the working copy stays."""
    contents: dict[str, bytes] = field(default_factory=dict)
    made: dict[str, bytes] = field(default_factory=dict)
    """What never was a file in the browser: pasted text, the camera's pictures, and results."""
    lost: set[str] = field(default_factory=set)
    """Ids that the browser no longer has."""

    @property
    def size(self) -> int:
        return sum(dict(buffers_in([self.decoded, self.contents, self.made])).values())

    def keep(self, name: str, content: bytes, is_made: bool = False) -> File:
        file = File.of(name, content)
        self.contents[file.id] = content
        if is_made:
            self.made[file.id] = content
        self.lost.discard(file.id)
        return file

    def content(self, file: File) -> bytes:
        if file.id not in self.contents:
            raise self._missing(file)
        return self.contents[file.id]

    def opened(self, files: Iterable[File]) -> tuple[Upload, ...]:
        return tuple(Upload(each.name, self.content(each)) for each in files)

    def photo(self, file: File, max_size: int) -> Photo:
        if not self.is_decoded(file, max_size):
            raise self._missing(file)
        return self.decoded[file.id]

    def is_decoded(self, file: File, max_size: int) -> bool:
        photo = self.decoded.get(file.id)
        return photo is not None and max(photo.size) == min(max(photo.original_size), max_size)

    def _missing(self, file: File) -> InputError:
        if file.id in self.lost:
            return InputError(f"{file.name} is no longer in your browser. Add it again.")
        return NotYetError(f"Fetching {file.name} from your browser…")

    def keep_only(self, named: Collection[str], needed: Collection[str]) -> None:
        """Of the ids that the record has `named`, the present photos have `needed` some."""
        self.decoded = {each: photo for each, photo in self.decoded.items() if each in named}
        self.made = {each: content for each, content in self.made.items() if each in named}
        self.contents = {
            each: content
            for each, content in self.contents.items()
            if each in needed or (each in named and len(content) <= SMALL)
        }
        self.lost.intersection_update(named)

    def clear(self) -> None:
        vars(self).update(vars(Uploads()))
