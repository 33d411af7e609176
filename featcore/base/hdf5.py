"""Named arrays in an HDF5 file, read within limits and without leaving the file."""

import io
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from featcore.base.arrays import Array
from featcore.base.errors import InputError
from featcore.base.isolation import SECONDS, isolated
from featcore.base.limits import check_array, check_parts, check_unpacked

HDF5_SUFFIXES = (".h5", ".hdf5")
_SHUFFLE, _FLETCHER, _GZIP, _LZF = 2, 3, 1, 32000  # HDF5's numbers for its filters
_DAMAGED = "The archive is damaged."


@dataclass(frozen=True)
class Hdf5:
    """It is listed once, and only the arrays that are asked for are read: it may hold a city."""

    name: str
    source: bytes | Path

    @cached_property
    def _paths(self) -> list[bytes] | str:
        """Or why there are none, which no further pair should have to wait for."""
        megabytes = self.source.stat().st_size / 1e6 if isinstance(self.source, Path) else 0
        try:
            return isolated(_DAMAGED, _list, self.source, seconds=SECONDS + megabytes)
        except InputError as error:
            return str(error)

    @cached_property
    def groups(self) -> dict[str, Group]:
        """By their paths; the root's is empty."""
        if isinstance(self._paths, str):
            raise InputError(self._paths)
        groups: dict[str, Group] = {}
        for path in self._paths:
            group, _, name = path.decode(errors="replace").rpartition("/")
            groups.setdefault(group, Group(self, {})).paths[name.lower()] = path
        return groups


@dataclass(frozen=True, eq=False, slots=True)
class Group(Mapping[str, Array]):
    file: Hdf5
    paths: dict[str, bytes]
    """Of its arrays, by their names in lower case."""

    def __iter__(self) -> Iterator[str]:
        return iter(self.paths)

    def __len__(self) -> int:
        return len(self.paths)

    def __contains__(self, name: object) -> bool:
        return name in self.paths

    def __getitem__(self, name: str) -> Array:
        return isolated(_DAMAGED, _read, self.file.source, self.paths[name])


def _open(source: bytes | Path) -> Any:
    import h5py  # slow to import

    return h5py.File(source if isinstance(source, Path) else io.BytesIO(source), "r")


def _list(source: bytes | Path) -> list[bytes]:
    """The paths of its arrays. No link to another file is followed."""
    from h5py import h5o

    paths = []

    def note(path: bytes, about: Any) -> None:
        if about.type == h5o.TYPE_DATASET:
            paths.append(path)

    with _open(source) as file:
        h5o.visit(file.id, note, info=True)
    return paths


def _read(source: bytes | Path, path: bytes) -> Array:
    with _open(source) as file:
        array = file[path]
        if array.external or array.is_virtual:
            raise InputError("It refers to other files.")
        if array.dtype.kind not in "buif":
            raise InputError(f"{path.decode()} must hold real numbers.")
        check_array(array.shape, array.dtype.itemsize)
        if array.chunks:
            _check_chunks(array)
        return np.asarray(array)


def _check_chunks(array: Any) -> None:
    """A chunk may be larger than its array, and HDF5 inflates one for as long as it goes on."""
    import imagecodecs  # slow to import

    counts = [-(-side // chunk) for side, chunk in zip(array.shape, array.chunks, strict=True)]
    check_parts(math.prod(counts), "chunks in one array")
    size = math.prod(array.chunks) * array.dtype.itemsize
    check_unpacked(
        max(size, math.prod(counts) * size // 2)
    )  # the last of each row may be part full
    settings = array.id.get_create_plist()
    filters = [settings.get_filter(at)[0] for at in range(settings.get_nfilters())]
    has_checksum = filters[-1:] == [_FLETCHER]
    packing = filters[filters[:1] == [_SHUFFLE] : len(filters) - has_checksum]
    if packing not in ([], [_GZIP], [_LZF]):
        raise InputError("It is compressed in another way than by gzip or LZF.")

    def inflate(chunk: Any) -> None:
        check_unpacked(chunk.size)
        if packing and not chunk.filter_mask >> filters.index(packing[0]) & 1:
            packed = array.id.read_direct_chunk(chunk.chunk_offset)[1]
            decode: Any = imagecodecs.zlib_decode if _GZIP in packing else imagecodecs.lzf_decode
            decode(packed[: len(packed) - 4 * has_checksum], out=size)

    array.id.chunk_iter(inflate)
