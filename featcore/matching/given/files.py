"""Reading matches from `.npz`, `.npy`, CSV or hloc's HDF5, or taking them as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from featcore.base.archives import Hdf5, Npz, unpack
from featcore.base.arrays import Array
from featcore.base.delimited import is_number, pair_columns, read_columns
from featcore.base.errors import InputError, prefaced
from featcore.base.files import FilePath, as_files, entry_for, lone_folder, read_array
from featcore.features.precomputed.files import as_numbers, data_files, hloc_features, limited_rows
from featcore.matching.given.arrays import MERIT_NAMES, from_columns, from_named, from_table
from featcore.matching.given.points import GivenMatches

type MatchSource = FilePath | Sequence[Any] | Mapping[str, Any] | Array


def load_matches(source: MatchSource, photos: Sequence[str] = ("", "")) -> GivenMatches:
    """`photos` are the paths of A and B, by which a folder or an HDF5 file is searched."""
    files = as_files(source)
    if folder := lone_folder(files):
        return _from_folder(folder, photos)
    if files:
        with prefaced(f"Cannot use the matches in {' and '.join(each.name for each in files)}."):
            return _from_files(list(map(unpack, files)), photos)
    if isinstance(source, Mapping):
        return from_named(source, lambda name: as_numbers(source[name]))
    if isinstance(source, np.ndarray):
        return from_table(as_numbers(source))
    if not isinstance(source, Sequence):
        raise InputError("Matches must be a file, a dict of arrays, or (points_a, points_b).")
    return from_columns(list(map(as_numbers, source)))


def _from_folder(folder: Path, photos: Sequence[str]) -> GivenMatches:
    """A file for each pair, named as SuperGlue names them."""
    files = {name.removesuffix("_matches"): path for name, path in data_files(folder).items()}
    for order in (1, -1):
        a, b = map(Path, photos[::order])
        if entry := entry_for(f"{a.parent}/{a.stem}_{b.stem}", files):
            found = load_matches(files[entry])
            return found if order == 1 else found.swapped()
    raise InputError(f"{folder} holds no {b.stem}_{a.stem}.npz or .csv.")


def _from_files(contents: Sequence[Hdf5 | Npz | bytes], photos: Sequence[str]) -> GivenMatches:
    match contents:
        case [Hdf5() as matches]:
            return _from_hloc([matches], photos)
        case [Hdf5() as one, Hdf5() as other]:
            return _from_hloc([one, other], photos)
        case [Npz() as file]:
            return from_named(file.names, file.__getitem__)
        case [bytes(content)] if content.startswith(b"\x93NUMPY"):
            return from_table(read_array(content))
        case [bytes(content)]:
            return _from_csv(content)
    raise InputError("Give one file, or hloc's two .h5 files.")


def _from_hloc(files: Sequence[Hdf5], photos: Sequence[str]) -> GivenMatches:
    """A pair's group is A's name and then B's, each with dashes for its slashes."""
    groups = {group: file for file in files for group in file.groups_with("matches0", "keypoints0")}
    if "" in groups:
        return load_matches(groups[""].arrays())
    names = {name for group in groups for name in group.split("/")}
    a, b = (entry_for(photo, sorted(names), separator="-") for photo in photos)
    group = next((each for each in (f"{a}/{b}", f"{b}/{a}") if each in groups), None)
    if group is None:
        raise InputError("It has no matches for {} and {}.".format(*(Path(p).name for p in photos)))
    arrays, is_reversed = groups[group].arrays(group), group != f"{a}/{b}"
    if "keypoints0" in arrays:  # a dense matcher's points, which matches0 does not index
        arrays = {name: arrays[name] for name in arrays if not name.startswith("match")}
    elif features := next((file for file in files if file.groups_with("keypoints")), None):
        for side, photo in enumerate(photos[:: -1 if is_reversed else 1]):
            arrays[f"keypoints{side}"] = hloc_features(features, photo).keypoints
    else:
        raise InputError("hloc keeps the keypoints in its features' file: give that too.")
    found = replace(load_matches(arrays), ignores_exif=(True, True))
    return found.swapped() if is_reversed else found


def _from_csv(content: bytes) -> GivenMatches:
    rows = limited_rows(content)
    for at, (_, cells) in enumerate(rows):
        if columns := pair_columns(cells):
            merit = _merit_column(cells)
            values = read_columns(rows[at + 1 :], [*columns, *merit.values()], len(cells))
            named = {"keypoints0": values[:, :2], "keypoints1": values[:, 2:4]}
            return load_matches(named | dict(zip(merit, values[:, 4:].T, strict=True)))
        if len(cells) >= 4 and all(map(is_number, cells)):
            if at and len(rows[at - 1][1]) == len(cells):  # a header that is not understood
                break
            return from_table(read_columns(rows[at:], range(len(cells)), len(cells)))
    raise InputError("It needs the columns x_a, y_a, x_b, y_b (or x0, y0, x1, y1).")


def _merit_column(header: list[str]) -> dict[str, int]:
    """Its name and place, if there is one."""
    places = {name.lower(): at for at, name in enumerate(header)}
    if "d1" in places and "score" in places:  # featcore's own CSV, whose score is better when low
        places["distance"] = places["score"]
    return next(({name: places[name]} for name in MERIT_NAMES if name in places), {})
