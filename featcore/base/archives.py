"""Named arrays in `.npz` and HDF5 files, read within limits and without leaving the file."""

import io
import math
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from featcore.base.arrays import Array
from featcore.base.errors import InputError, refusing
from featcore.base.files import File, Upload, as_files, read_array, read_bytes
from featcore.base.limits import check_array, check_parts, check_unpacked
from featcore.base.names import Folder

HDF5_SUFFIXES = (".h5", ".hdf5")
MAX_PATH = 1000  # characters: groups nested deeper would overflow HDF5's stack
_ZIP, _ZIP_ENTRY, _HDF5 = b"PK", b"PK\x01\x02", b"\x89HDF"
_PICKLES = tuple(bytes([0x80, protocol]) for protocol in range(2, 6))
_SHUFFLE, _FLETCHER, _GZIP, _LZF = 2, 3, 1, 32000  # HDF5's numbers for its filters
_DAMAGED = "The archive is damaged."
_PICKLED = (
    "It is a PyTorch file or a pickle, which could run code when read. Save the tensors with "
    "np.savez(path, keypoints0=keypoints0.cpu().numpy(), ...)."
)

type Content = Folder | Hdf5 | Npz | Upload
"""What a path holds. An `Upload` stands for any other bytes."""


@dataclass(frozen=True)
class Npz(Mapping[str, Array]):
    """By names in lower case. An array is read when asked for, so others may be of any kind."""

    name: str
    content: bytes

    @cached_property
    def _members(self) -> dict[str, zipfile.ZipInfo]:
        with self._open() as archive:
            members = archive.infolist()
        if any(each.filename.endswith("data.pkl") for each in members):
            raise InputError(_PICKLED)
        check_unpacked(sum(each.file_size for each in members))
        return {each.filename.lower().removesuffix(".npy"): each for each in members}

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __contains__(self, name: object) -> bool:
        return name in self._members

    def __getitem__(self, name: str) -> Array:
        member = self._members[name]
        # zipfile stops at the declared size only for these two, and only if given that size.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("It is compressed in a way that NumPy does not use.")
        with self._open() as archive, archive.open(member) as file:
            return read_array(file.read(member.file_size))

    @contextmanager
    def _open(self) -> Iterator[zipfile.ZipFile]:
        check_parts(self.content.count(_ZIP_ENTRY), "arrays")
        with refusing(_DAMAGED), zipfile.ZipFile(io.BytesIO(self.content)) as archive:
            yield archive


@dataclass(frozen=True)
class Hdf5:
    """It is listed once, and only the arrays that are asked for are read: it may hold a city."""

    name: str
    source: bytes | Path

    @cached_property
    def groups(self) -> dict[str, Group]:
        """By their paths; the root's is empty."""
        import h5py  # slow to import

        groups: dict[str, Group] = {}

        def note(path: bytes, about: Any) -> bool | None:
            group, _, name = path.decode(errors="replace").rpartition("/")
            if about.type == h5py.h5o.TYPE_DATASET:
                groups.setdefault(group, Group(self, {})).paths[name.lower()] = path
            return len(path) > MAX_PATH or None

        with self.open() as file:
            if h5py.h5o.visit(file.id, note, info=True):  # which follows no link to another file
                raise InputError(_DAMAGED)
        return groups

    @contextmanager
    def open(self) -> Iterator[Any]:
        import h5py

        source = self.source if isinstance(self.source, Path) else io.BytesIO(self.source)
        with refusing(_DAMAGED), h5py.File(source, "r") as file:
            yield file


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
        path = self.paths[name]
        with self.file.open() as file:
            array = file[path]
            if array.external or array.is_virtual:
                raise InputError("It refers to other files.")
            if array.dtype.kind not in "buif":
                raise InputError(f"{name} must hold real numbers.")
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


def unpack(file: File | Content) -> Content:
    """A folder or an HDF5 file stays on disk, where it may have any size."""
    if isinstance(file, Folder | Hdf5 | Npz):
        return file
    if isinstance(file, Path) and file.is_dir():
        return Folder(file)
    if isinstance(file, Path) and file.suffix.lower() in HDF5_SUFFIXES and file.is_file():
        return Hdf5(file.name, file)
    if (content := read_bytes(file)).startswith(_HDF5):
        return Hdf5(file.name, content)
    if content.startswith(_PICKLES):
        raise InputError(f"Cannot use {file.name}. {_PICKLED}")
    return Npz(file.name, content) if content.startswith(_ZIP) else Upload(file.name, content)


def contents_of(given: Any) -> list[Content]:
    """Of the file or files that a caller means. Empty for anything else, such as arrays."""
    if isinstance(given, list) and all(isinstance(each, Content.__value__) for each in given):
        return list(map(unpack, given))
    return list(map(unpack, as_files(given)))
