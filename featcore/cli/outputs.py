"""Output files: checked before the work, written whole or not at all, and never over an input."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from featcore.base.errors import InputError


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[str | Path | None]) -> None:
    taken = {_identity(each) for each in inputs if each}
    for output in filter(None, outputs):
        if _identity(output) in taken:
            raise InputError(
                f"{output} is one of the inputs, or another output; choose another name."
            )
        taken.add(_identity(output))
        with _writing(output):
            if not _is_stream(output):
                tempfile.TemporaryFile(dir=output.resolve().parent).close()
            if output.is_file():
                output.open("ab").close()


def check_database(path: Path | None) -> None:
    if path and path.is_file() and path.stat().st_size:  # it may hold hours of work
        raise InputError(f"{path} exists. Choose a new name for the database.")


def write(path: Path, given: str | bytes) -> None:
    content = given.encode(errors="replace") if isinstance(given, str) else given
    with _writing(path):
        if _is_stream(path):
            path.write_bytes(content)
            return
        target = path.resolve()
        with tempfile.TemporaryDirectory(prefix=".featcore-", dir=target.parent) as folder:
            draft = Path(folder, target.name)
            draft.write_bytes(content)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)


def _identity(path: str | Path) -> object:
    """The same for every name of a file, hard links included."""
    try:
        status = Path(path).stat()
    except OSError, ValueError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def _is_stream(path: Path) -> bool:
    """Such as a pipe or a terminal."""
    return path.exists() and not path.is_file()


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
