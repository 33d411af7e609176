"""Reading matches from `.npz`, `.npy`, CSV or hloc's HDF5, or taking them as arrays."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from featcore.base.archives import HDF5, ZIP, Hdf5, Npz
from featcore.base.delimited import is_number, read_columns
from featcore.base.errors import InputError
from featcore.base.files import Source, entry_for, read_array, read_source
from featcore.features.precomputed.files import as_numbers, data_files, hloc_features, limited_rows
from featcore.matching.given.arrays import (
    MERIT_NAMES,
    RawMatches,
    from_columns,
    from_named,
    from_table,
)

type MatchSource = str | os.PathLike[str] | Sequence[Any] | Mapping[str, Any] | np.ndarray[Any, Any]
_SIDES = (("a", "b"), ("0", "1"), ("1", "2"))


def load_matches(source: MatchSource, photos: Sequence[str] = ("", "")) -> RawMatches:
    """`photos` are the paths of A and B, by which a folder or an HDF5 file is searched."""
    if isinstance(source, Mapping):
        return from_named(source, lambda name: as_numbers(source[name]))
    if isinstance(source, np.ndarray):
        return from_table(as_numbers(source))
    parts = [source] if isinstance(source, str | os.PathLike) else source
    if not isinstance(parts, Sequence):
        raise InputError("Matches must be a file, a dict of arrays, or (points_a, points_b).")
    if not (parts and all(isinstance(each, str | os.PathLike) for each in parts)):
        return from_columns(list(map(as_numbers, parts)))
    if len(parts) == 1 and (folder := Path(parts[0])).is_dir():
        return _from_folder(folder, photos)
    return read_matches(list(map(read_source, parts)), photos)


def read_matches(files: Sequence[Source], photos: Sequence[str] = ("", "")) -> RawMatches:
    """One file, or hloc's two: its matches and its features, in either order."""
    name = " and ".join(name for name, _ in files)
    try:
        return replace(_from_files([content for _, content in files], photos), file=name)
    except InputError as error:
        raise InputError(f"Cannot use the matches in {name}. {error}") from error


def _from_folder(folder: Path, photos: Sequence[str]) -> RawMatches:
    """A file for each pair, named as SuperGlue names them."""
    files = {name.removesuffix("_matches"): path for name, path in data_files(folder).items()}
    for order in (1, -1):
        a, b = map(Path, photos[::order])
        if entry := entry_for(f"{a.parent}/{a.stem}_{b.stem}", files):
            found = read_matches([read_source(files[entry])])
            return found if order == 1 else found.swapped()
    raise InputError(f"{folder} holds no {b.stem}_{a.stem}.npz or .csv.")


def _from_files(contents: Sequence[bytes | Path], photos: Sequence[str]) -> RawMatches:
    content = contents[0]
    if all(isinstance(each, Path) or each.startswith(HDF5) for each in contents):
        return _from_hloc(list(map(Hdf5, contents)), photos)
    if len(contents) > 1 or isinstance(content, Path):
        raise InputError("Give one file, or hloc's two .h5 files.")
    if content.startswith(ZIP):
        return from_named(Npz(content).names, Npz(content).__getitem__)
    return (
        from_table(read_array(content)) if content.startswith(b"\x93NUMPY") else _from_csv(content)
    )


def _from_hloc(files: Sequence[Hdf5], photos: Sequence[str]) -> RawMatches:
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
    found = replace(load_matches(arrays), ignores_exif=True)
    return found.swapped() if is_reversed else found


def _from_csv(content: bytes) -> RawMatches:
    rows = limited_rows(content)
    for at, (_, cells) in enumerate(rows):
        if columns := _columns(cells):
            values = read_columns(rows[at + 1 :], list(columns.values()), len(cells))
            named = {"keypoints0": values[:, :2], "keypoints1": values[:, 2:4]}
            return load_matches(named | dict(zip([*columns][4:], values[:, 4:].T, strict=True)))
        if len(cells) >= 4 and all(map(is_number, cells)):
            if at and len(rows[at - 1][1]) == len(cells):  # a header that is not understood
                break
            return from_table(read_columns(rows[at:], range(len(cells)), len(cells)))
    raise InputError("It needs the columns x_a, y_a, x_b, y_b (or x0, y0, x1, y1).")


def _columns(header: list[str]) -> dict[str, int]:
    """Where the four coordinates stand, and then any merit. Empty if this is no header."""
    places = {name.lower(): at for at, name in enumerate(header)}
    if "d1" in places and "score" in places:  # featcore's own CSV, whose score is better when low
        places["distance"] = places["score"]
    plain = {re.sub(r"[\W_]", "", name): at for name, at in places.items()}
    for a, b in _SIDES:
        names = [f"x{a}", f"y{a}", f"x{b}", f"y{b}"]
        if all(name in plain for name in names):
            merit = [(name, places[name]) for name in MERIT_NAMES if name in places]
            return {name: plain[name] for name in names} | dict(merit[:1])
    return {}
