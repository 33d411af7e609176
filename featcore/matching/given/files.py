"""Reading matches from `.npz`, `.npy`, CSV or hloc's HDF5, or taking them as arrays."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from featcore.base.archives import Npz
from featcore.base.arrays import Array
from featcore.base.delimited import as_text, csv_rows, is_number, pair_columns, read_columns
from featcore.base.errors import InputError, prefaced
from featcore.base.files import FilePath, Upload, read_array
from featcore.base.names import Folder
from featcore.features.precomputed.files import SUFFIXES, as_numbers
from featcore.features.precomputed.hloc import Hloc, opened
from featcore.matching.given.arrays import MERIT_NAMES, from_columns, from_named, from_table
from featcore.matching.given.points import GivenMatches

type MatchSource = FilePath | Sequence[Any] | Mapping[str, Any] | Array


def load_matches(source: MatchSource, photos: Sequence[str] = ("", "")) -> GivenMatches:
    """`photos` are the paths of A and B, by which a folder or an HDF5 file is searched."""
    match opened(source):
        case [Folder() as folder]:
            return _from_folder(folder, photos)
        case (Hloc() as file) | [Npz() | Upload() as file]:
            with prefaced(f"Cannot use the matches in {file.name}."):
                return _from_hloc(file, photos) if isinstance(file, Hloc) else _from_file(file)
        case [Npz() | Upload() | Folder(), *_]:
            raise InputError("Give one file of matches, or hloc's .h5 files.")
        case Mapping() as arrays:
            return from_named({str(name).lower(): each for name, each in arrays.items()})
        case str() | None:
            pass
        case Sequence() as columns:
            return from_columns(list(map(as_numbers, columns)))
        case table if hasattr(table, "shape"):
            return from_table(as_numbers(table))
    raise InputError("Matches must be a file, a dict of arrays, or (points_a, points_b).")


def _from_folder(folder: Folder, photos: Sequence[str]) -> GivenMatches:
    """A file for each pair, named as SuperGlue names them."""
    files = folder.index((*SUFFIXES, ".npy"))
    for order in (1, -1):
        a, b = map(Path, photos[::order])
        if file := files.file_for(f"{a.parent}/{a.stem}_{b.stem}{b.suffix}"):
            found = load_matches(file)
            return found if order == 1 else found.swapped()
    raise InputError(f"{folder.name} holds no {b.stem}_{a.stem}.npz or .csv.")


def _from_file(file: Npz | Upload) -> GivenMatches:
    if isinstance(file, Npz):
        return from_named(file)
    is_array = file.content.startswith(np.lib.format.MAGIC_PREFIX)
    return from_table(read_array(file.content)) if is_array else _from_csv(file.content)


def _from_hloc(files: Hloc, photos: Sequence[str]) -> GivenMatches:
    group, is_reversed = files.matches(photos)
    if not files.has_pairs:
        return from_named(group)
    if "keypoints0" in group:  # a dense matcher's points, which matches0 does not index
        found = from_named(group, without=("matches0", "matching_scores0"))
    else:
        sides = enumerate(files.features(photos)[:: -1 if is_reversed else 1])
        points: Any = {f"keypoints{side}": each["keypoints"] for side, each in sides}
        found = from_named(ChainMap(points, group))  # type: ignore[arg-type]
    found = replace(found, ignores_exif=(True, True))
    return found.swapped() if is_reversed else found


def _from_csv(content: bytes) -> GivenMatches:
    rows = csv_rows(as_text(content))
    for at, (_, cells) in enumerate(rows):
        if columns := pair_columns(cells):
            merit = _merit_column(cells)
            values = read_columns(rows[at + 1 :], [*columns, *merit.values()], len(cells))
            named = {"keypoints0": values[:, :2], "keypoints1": values[:, 2:4]}
            return from_named(named | dict(zip(merit, values[:, 4:].T, strict=True)))
        if len(cells) >= 4 and all(map(is_number, cells)):
            if at and len(rows[at - 1][1]) == len(cells):  # a header that is not understood
                break
            return from_table(read_columns(rows[at:], range(len(cells)), len(cells)))
    raise InputError("It needs the columns x_a, y_a, x_b, y_b (or x0, y0, x1, y1).")


def _merit_column(header: list[str]) -> dict[str, int]:
    """Its name and place, if there is one."""
    places = {name.lower().replace(" ", "_"): at for at, name in enumerate(header)}
    if "d1" in places and "score" in places:  # featcore's own CSV, whose score is better when low
        places["distance"] = places["score"]
    return next(({name: places[name]} for name in MERIT_NAMES if name in places), {})
