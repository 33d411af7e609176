"""From whatever a caller gives as the key to an `AnswerKey`."""

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from featcore.base.errors import InputError
from featcore.base.runner import Runner
from featcore.images.photo import Photo
from featcore.keys.estimation.estimate import SHAPES, estimate_key
from featcore.keys.files import key_from, load_depth, load_key
from featcore.keys.kinds.answer_key import UNWANTED, AnswerKey
from featcore.keys.mismatches import CHOICES, checked_key
from featcore.keys.reading.formats import KeyInput
from featcore.matching.matches import Matches

type KeySource = AnswerKey | str | os.PathLike[str] | ArrayLike | None


def is_estimated(key: KeySource) -> bool:
    return key is None or (isinstance(key, str) and key in SHAPES)


def choose_key(
    key: KeySource,
    a: Photo,
    b: Photo,
    line_only: bool = False,
    invert: bool = False,
    mismatch: str = "refuse",
    found: Matches | None = None,
    depth: str | os.PathLike[str] | None = None,
    paths: Sequence[str] = (),
    run: Runner | None = None,
) -> AnswerKey:
    """Ready to judge these working copies. `invert` is for a key that leads from B to A.

    `mismatch` and `found` are as for `checked_key`, `depth` for `load_depth`,
    and `paths` for `load_key`.
    """
    if mismatch not in CHOICES:
        raise InputError(f"mismatch must be one of {', '.join(CHOICES)}, not {mismatch!r}.")
    if key is None or is_estimated(key):
        if depth:
            raise InputError("Depth needs cameras: give those as the answer key.")
        if invert:
            raise InputError(
                "Only a given key can be inverted; an estimated one leads from A to B."
            )
        return estimate_key(a, b, str(key) if key else None, run).prepared(a, b, line_only)
    given = _given_key(key, a, b, paths)
    given = load_depth(given, depth, a, b) if depth else given
    given = checked_key(given.swapped() if invert else given, a, b, mismatch, found, run)
    return given.prepared(a, b, line_only, run)


def _given_key(
    key: AnswerKey | str | os.PathLike[str] | ArrayLike, a: Photo, b: Photo, paths: Sequence[str]
) -> AnswerKey:
    if isinstance(key, AnswerKey):
        return key
    if isinstance(key, str) and key == "none":
        return UNWANTED
    if isinstance(key, str | os.PathLike):
        return load_key(key, a, b, paths)
    try:
        array = np.asarray(key, np.result_type(np.asarray(key), np.float32))
    except (TypeError, ValueError) as error:
        raise InputError("A key must be a file, or an array with rows of equal length.") from error
    if array.dtype.kind != "f":
        raise InputError("A key must be a file, or an array of numbers.")
    given = key_from(KeyInput(a, b, array=array))
    return replace(given, reason=f"Given as an array. {given.reason}".strip())
