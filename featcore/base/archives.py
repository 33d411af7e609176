"""Telling what a path holds, and reading the named arrays of an `.npz` within limits."""

import io
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from featcore.base.arrays import Array
from featcore.base.errors import InputError, refusing
from featcore.base.files import File, Upload, as_files, read_array, read_bytes
from featcore.base.hdf5 import HDF5_SUFFIXES, Hdf5
from featcore.base.limits import check_parts, check_unpacked
from featcore.base.names import Folder

_ZIP, _ZIP_ENTRY, _HDF5 = b"PK", b"PK\x01\x02", b"\x89HDF"
_PICKLES = tuple(bytes([0x80, protocol]) for protocol in range(2, 6))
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


def unpack(file: File | Content) -> Content:
    """A folder or an HDF5 file stays on disk, where it may have any size."""
    if isinstance(file, Folder | Hdf5 | Npz):
        return file
    if isinstance(file, Path) and file.is_dir():
        return Folder(file)
    if isinstance(file, Path) and file.suffix.lower() in HDF5_SUFFIXES and file.is_file():
        return Hdf5(file.name, file.absolute())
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
