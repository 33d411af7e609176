"""Named arrays in `.npz` and HDF5 files, read within limits and without leaving the file."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from featcore.base.arrays import Array
from featcore.base.errors import InputError, refusing
from featcore.base.files import MAX_MEGABYTES, File, read_array, read_bytes

ZIP, HDF5 = b"PK", b"\x89HDF"
_DAMAGED = "The archive is damaged."
_TOO_LARGE = f"Unpacked, it is larger than {MAX_MEGABYTES} MB."


@dataclass(frozen=True)
class Npz:
    """Reads an array only when asked, so that others in the file may be of any kind."""

    content: bytes

    @property
    def names(self) -> list[str]:
        """In lower case."""
        with self._open() as archive:
            return [name.lower().removesuffix(".npy") for name in archive.namelist()]

    def __getitem__(self, name: str) -> Array:
        with self._open() as archive:
            return read_array(archive.read(archive.namelist()[self.names.index(name)]))

    @contextmanager
    def _open(self) -> Iterator[zipfile.ZipFile]:
        with refusing(_DAMAGED), zipfile.ZipFile(io.BytesIO(self.content)) as archive:
            if sum(each.file_size for each in archive.infolist()) > MAX_MEGABYTES * 10**6:
                raise InputError(_TOO_LARGE)
            yield archive


@dataclass(frozen=True)
class Hdf5:
    """Only the groups that are asked for are read: a file may hold a whole city's features."""

    source: bytes | Path

    def groups_with(self, *names: str) -> list[str]:
        """The paths of the groups that hold an array of one of these names."""
        paths: list[str] = []
        with self._open() as file:
            file.visit(paths.append)  # which follows no link to another file
        parts = (path.rpartition("/") for path in paths)
        return list(dict.fromkeys(group for group, _, name in parts if name in names))

    def arrays(self, group: str = "") -> dict[str, Array]:
        import h5py

        with self._open() as file:
            holder = file[group or "/"]
            own = (n for n in holder if isinstance(holder.get(n, getlink=True), h5py.HardLink))
            sets = {name: holder[name] for name in own if isinstance(holder[name], h5py.Dataset)}
            if any(each.external or each.is_virtual for each in sets.values()):
                raise InputError("It refers to other files.")
            if sum(each.nbytes for each in sets.values()) > MAX_MEGABYTES * 10**6:
                raise InputError(_TOO_LARGE)
            return {n: np.asarray(each) for n, each in sets.items() if each.dtype.kind in "buif"}

    @contextmanager
    def _open(self) -> Iterator[Any]:
        import h5py  # slow to import

        source = self.source if isinstance(self.source, Path) else io.BytesIO(self.source)
        with refusing(_DAMAGED), h5py.File(source, "r") as file:
            yield file


def unpack(file: File) -> Hdf5 | Npz | bytes:
    """An HDF5 file stays on disk, where it may have any size."""
    if isinstance(file, Path) and file.suffix.lower() in (".h5", ".hdf5") and file.is_file():
        return Hdf5(file)
    if (content := read_bytes(file)).startswith(HDF5):
        return Hdf5(content)
    return Npz(content) if content.startswith(ZIP) else content
