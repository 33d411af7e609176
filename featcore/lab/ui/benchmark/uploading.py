"""Adding to the visitor's set on the Benchmark page, and taking from it."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import streamlit as st

from featcore.base.errors import InputError
from featcore.base.files import Upload
from featcore.evaluation.benchmark.numbered import matrices_among, matrix_number
from featcore.lab.ui.server.runtime import UploadedFile
from featcore.lab.ui.state import session
from featcore.lab.ui.state.photo_set import read_rig
from featcore.lab.ui.state.record import SetRole
from featcore.lab.ui.state.uploads import MAX_SET, File
from featcore.lab.ui.widgets.uploaders import decode, keep_all, remover, uploader

SET_SUFFIXES = (".txt", ".bin", ".csv", ".ini", ".json", ".yaml", ".yml")


def set_uploader() -> None:
    label = "Photos, and any cameras, matrices or list of pairs"
    uploader("set", label, take_set, accept_multiple_files=True)
    record = session.record()
    with st.container(gap=None):
        remover("photos", record.photo_set, lambda: _change(photo_set=()))
        for role, files in record.set_files.items():
            remover(role, files, _put, role, ())


def take_set(files: list[UploadedFile]) -> None:
    """Each kind replaces its own kind only. A faulty one costs none of the others."""
    by_role, refusals = defaultdict(list), []
    for file in (each for each in files if not each.name.startswith(".")):
        by_role[_role_of(file)].append(file)
    for role, some in by_role.items():
        try:
            _take_others(role, some) if role else _take_photos(some)
        except InputError as error:
            refusals.append(str(error))
    if refusals:
        raise InputError(" ".join(refusals))


def _role_of(file: UploadedFile) -> SetRole | None:
    """None for a photo."""
    if matrix_number(file.name) is not None:
        return "matrices"
    if Path(file.name).suffix.lower() not in SET_SUFFIXES:
        return None
    with suppress(InputError):  # it may make sense beside the others
        if read_rig((Upload(file.name, file.getvalue()),)).pairs:
            return "list"
    return "cameras"


def _take_others(role: SetRole, files: list[UploadedFile]) -> None:
    uploads = session.uploads()
    if role != "matrices":
        kept = keep_all(files)
        read_rig(uploads.opened(kept))
    elif len(files) > MAX_SET:
        raise InputError(f"Choose up to {MAX_SET} matrices, not {len(files)}.")
    else:
        new = matrices_among(Upload(each.name, each.getvalue()) for each in files)
        old = session.record().set_files.get(role, ())
        kept = [uploads.keep(each.name, each.content) for each in new.values()]
        kept += (each for each in old if matrix_number(each.name) not in new)
    _put(role, tuple(kept[:MAX_SET]))


def _put(role: SetRole, files: tuple[File, ...]) -> None:
    record = session.record()
    _change(
        set_files={name: each for name, each in (record.set_files | {role: files}).items() if each}
    )
    if role == "list" and (files or record.choices["pairs"] == "listed"):
        record.choices["pairs"] = "listed" if files else "first"


def _change(**fields: object) -> None:
    """What was said of a contradiction was said of other files."""
    session.record().choose({}, set_mismatch="refuse", **fields)


def _take_photos(files: list[UploadedFile]) -> None:
    taken, refusals = [], []
    if len(files) > MAX_SET:
        raise InputError(f"Choose 2 to {MAX_SET} photos at once, not {len(files)}.")
    for file in files:
        try:
            taken += decode([(file.name, file.getvalue())], session.choices()["max_size"])
        except InputError as error:
            refusals.append(str(error))
    if len(taken) >= 2:
        _change(photo_set=tuple(file for file, _ in taken))
        session.uploads().decoded |= {file.id: photo for file, photo in taken}
    elif taken:
        refusals.append(f"Choose 2 to {MAX_SET} photos at once, not 1.")
    if refusals:
        raise InputError(" ".join(refusals))
