"""Oxford's and HPatches' sets: numbered photos, and a matrix from photo 1 to each other."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from featcore.base.errors import InputError
from featcore.base.files import File, read_bytes
from featcore.base.names import PHOTO_SUFFIXES
from featcore.evaluation.benchmark.sets import Sequence, View, numbered_sequence
from featcore.images.photo import Photo
from featcore.keys.files import load_key
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.keys.kinds.homography import HomographyKey, as_homography
from featcore.keys.kinds.slips import Slip
from featcore.keys.reading.formats import decode_key

_USUAL_PREFIXES = ("", "img")
_MATRIX_NAME = re.compile(r"H_?1(?:to|_)(\d+)p?(\.\w+)?", re.IGNORECASE)  # H1to2p, H_1_2
_BACKUPS = (".bak", ".backup", ".old", ".orig", ".tmp", ".swp")


def matrix_number(name: str) -> int | None:
    """That of photo B, if this is a matrix's name."""
    found = _MATRIX_NAME.fullmatch(name)
    is_matrix = found and (found[2] or "").lower() not in (*PHOTO_SUFFIXES, *_BACKUPS)
    return int(found[1]) if found and is_matrix else None


def photo_number(name: str) -> int | None:
    found = re.search(r"\d+$", PurePath(name).stem)
    return int(found[0]) if found else None


def matrices_among[Kind: File](files: Iterable[Kind]) -> dict[int, Kind]:
    """By the number of photo B. The data sets' own have no suffix, and come first."""
    matrices: dict[int, Kind] = {}
    for file in sorted(files, key=lambda each: "." in each.name):
        if (number := matrix_number(file.name)) is not None:
            first = matrices.setdefault(number, file)
            if first != file and ("." in first.name) == ("." in file.name):
                raise InputError(f"{first.name} and {file.name} could both be the key. Remove one.")
    return matrices


def series[Kind: PurePath | Photo](photos: list[Kind], matrices: Iterable[int]) -> dict[int, Kind]:
    """The photos named alike, as img1 and img2 are, without thumbnails or plots among them."""
    by_prefix, wanted = defaultdict(list), {1, *matrices}
    for photo in photos:
        if (number := photo_number(photo.name)) is not None:
            prefix = PurePath(photo.name).stem.rstrip("0123456789").casefold()
            by_prefix[prefix].append((number, photo))
    merits = {
        prefix: (prefix in _USUAL_PREFIXES and 1 in dict(alike), len(wanted & dict(alike).keys()))
        for prefix, alike in by_prefix.items()
    }
    best = [prefix for prefix in merits if merits[prefix] == max(merits.values())]
    by_number: dict[int, Kind] = {}
    for number, photo in (each for prefix in best for each in by_prefix[prefix]):
        if (other := by_number.setdefault(number, photo)) != photo:
            raise InputError(
                f"{other.name} and {photo.name} could both be photo {number}. Remove one."
            )
    if 1 not in by_number:
        raise InputError("It has matrices from photo 1, but no photo numbered 1.")
    return by_number


def matrix_sequence(
    name: str, views: dict[int, View], files: Mapping[int, File], choice: str
) -> Sequence:
    def key(a: int, b: int) -> Matrices:
        return Matrices(files[a] if a > 1 else None, files[b])

    return numbered_sequence(name, views, choice, key)


@dataclass(frozen=True)
class Matrices:
    """A pair's key, from the matrices that lead from photo 1 to each of its photos."""

    to_a: File | None
    """None where A is photo 1."""
    to_b: File
    slip: Slip[None] | None = None
    """In each file, so it is mended before they are composed."""

    def __call__(self, a: Photo, b: Photo) -> AnswerKey:
        def mended[Key: AnswerKey](key: Key) -> Key:
            return self.slip.again(key, a, b) if self.slip and self.slip.again else key

        if not self.to_a:
            return mended(load_key((self.to_b,), a, b))
        first_to_a, first_to_b = (
            mended(HomographyKey(as_homography(decode_key(read_bytes(each), a, b).table[1]))).a_to_b
            for each in (self.to_a, self.to_b)
        )
        matrix = as_homography(first_to_b @ np.linalg.inv(first_to_a))
        return HomographyKey(matrix, reason=f"Composed of {self.to_a.name} and {self.to_b.name}.")
