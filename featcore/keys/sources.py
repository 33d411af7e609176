"""From whatever a caller gives as the key to an `AnswerKey`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from featcore.base.errors import InputError, refusing
from featcore.base.files import File, FilePath, as_files
from featcore.images.photo import Photo
from featcore.keys.estimation.estimate import SHAPES
from featcore.keys.files import key_from, load_depth, load_key
from featcore.keys.kinds.answer_key import UNWANTED, AnswerKey
from featcore.keys.reading.formats import KeyInput

type KeyMaker = Callable[[Photo, Photo], AnswerKey]
type KeySource = AnswerKey | FilePath | Sequence[File] | ArrayLike | KeyMaker | None


@dataclass(frozen=True)
class ForSwapped:
    """A key that was given while B was photo A."""

    key: KeySource

    def __call__(self, a: Photo, b: Photo) -> AnswerKey:
        return given_key(self.key, b, a).swapped()


def is_estimated(key: KeySource) -> bool:
    return key is None or (isinstance(key, str) and key in SHAPES)


def given_key(
    source: KeySource, a: Photo, b: Photo, depth: FilePath | None = None, invert: bool = False
) -> AnswerKey:
    """As it is given, unchecked. `invert` is for a key that leads from B to A."""
    # A map from B to A has B's size. Cameras go by the photos' names, whatever their order.
    if invert and not (depth or (backwards := _read(source, b, a)).cameras):
        return backwards.swapped()
    key = _read(source, a, b)
    key = load_depth(key, depth, a, b) if depth else key
    return key.swapped() if invert else key


def _read(source: KeySource, a: Photo, b: Photo) -> AnswerKey:
    if isinstance(source, AnswerKey):
        return source
    if isinstance(source, str) and source == "none":
        return UNWANTED
    if callable(source):
        return source(a, b)
    if files := as_files(source):
        return load_key(files, a, b)
    with refusing("A key must be a file, or an array with rows of equal length."):
        array = np.asarray(source, np.result_type(np.asarray(source), np.float32))
    if array.dtype.kind != "f":
        raise InputError("A key must be a file, or an array of numbers.")
    key = key_from(KeyInput(a, b, array=array))
    return replace(key, reason=f"Given as an array. {key.reason}".strip())
