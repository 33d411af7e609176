"""Taking in users' files. A file that is refused changes nothing that the visitor had."""

import io
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from featcore.base.allocator import release_freed_memory
from featcore.base.errors import InputError
from featcore.base.threads import parallel_map
from featcore.evaluation.own_methods import OwnMethod
from featcore.images.decoding import decoding_bytes
from featcore.images.photo import Photo, read_photo
from featcore.keys.cameras import colmap
from featcore.lab.ui.server import memory, runtime
from featcore.lab.ui.server.queue import in_turn, ticket
from featcore.lab.ui.server.runtime import UploadedFile
from featcore.lab.ui.state import quota, session
from featcore.lab.ui.state.catalogue import CONTROLS, OWN
from featcore.lab.ui.state.record import Given
from featcore.lab.ui.state.uploads import MAX_FILES, File
from featcore.lab.ui.widgets.mismatches import give_key
from featcore.lab.ui.widgets.text import plain

type Taker = Callable[[list[UploadedFile]], None]


def uploader(
    name: str,
    label: str,
    take: Taker,
    widget: Any = st.file_uploader,
    shows_refusal: bool = True,
    **options: Any,
) -> None:
    """An uploader that hands its files to `take`, lets go of their bytes, and is empty again."""
    rounds = st.session_state.setdefault("upload-rounds", {})
    sent = widget(label, key=f"upload-{name}-{rounds.get(name, 0)}", **options) or []
    if files := [each for each in (sent if isinstance(sent, list) else [sent]) if each]:
        # Not in a callback: here the visitor can be shown their place in the queue.
        ticket().lane = "uploads"
        if widget is not st.file_uploader:  # a camera's picture is no file in the browser
            session.uploads().keep("", files[0].getvalue(), is_made=True)
        attempt(name, lambda: _reserve_and(take, files))
        for file in files:
            runtime.release(file)
        rounds[name] = rounds.get(name, 0) + 1
        st.rerun()
    if shows_refusal:
        show_refusal(name)


def remover(role: str, files: Sequence[File], remove: Callable[..., None], *arguments: Any) -> None:
    """Names the files, if there are any, on a button that takes them away."""
    if files:
        names = " and ".join(each.name[:40] for each in files)
        label = plain(
            f"Remove {names}" if len(files) <= 2 else f"Remove the {role} ({len(files)} files)"
        )
        st.button(
            label,
            f"remove-{role}",
            None,
            remove,
            arguments,
            type="tertiary",
            icon=":material/close:",
        )


def _reserve_and(take: Taker, files: list[UploadedFile]) -> None:
    # Streamlit hands over those of several files that arrived, and says nothing of the others.
    dropped = Counter(st.session_state.pop("dropped", ()))
    arrived = Counter(each.name for each in files)
    if arrived < dropped:
        missing = ", ".join(dropped - arrived)
        raise InputError(f"{missing} did not arrive, so nothing has changed. Add the files again.")
    quota.reserve(runtime.session_id(), session.uploads())
    take(files)


def attempt(name: str, action: Callable[[], None]) -> None:
    """Keeps a refusal until `show_refusal` places it, in the next run of the page."""
    try:
        action()
    except InputError as error:
        st.session_state[f"refusal-{name}"] = str(error)


def is_refused(name: str) -> bool:
    return f"refusal-{name}" in st.session_state


def show_refusal(name: str) -> None:
    if refusal := st.session_state.pop(f"refusal-{name}", None):
        st.error(plain(refusal))


def decode(named: list[tuple[str, bytes]], max_size: int) -> list[tuple[File, Photo]]:
    """In a turn that has room for the memory that these files will take."""

    def read(file: tuple[str, bytes]) -> tuple[File, Photo]:
        return File.of(*file), read_photo(io.BytesIO(file[1]), file[0], max_size)

    needs = [decoding_bytes(io.BytesIO(content), name, max_size) for name, content in named]
    for (name, _), needed in zip(named, needs, strict=True):
        if needed > memory.heavy_bytes():
            raise InputError(
                f"{name} would take {needed // 10**6} MB to decode, and this server allows "
                f"{memory.heavy_bytes() // 10**6}. Save it smaller, or as a baseline JPEG."
            )
    if sum(needs) <= memory.TURN_BYTES:
        return in_turn(parallel_map)(read, named)
    with in_turn.changed_to(is_heavy=True):
        in_turn(release_freed_memory)()
        return list(map(in_turn(read), named))


def take_photos(files: list[UploadedFile], side: int) -> None:
    """Two replace both photos. One replaces that on `side`, as the visitor sees it: 0 for A."""
    if len(files) > 2:
        raise InputError(f"Choose one or two photos, not {len(files)}.")
    record, chosen = session.record(), session.choices()
    taken = decode([(file.name, file.getvalue()) for file in files], chosen["max_size"])
    session.uploads().decoded |= {file.id: photo for file, photo in taken}
    photos: list[File | None] = [file for file, _ in taken]
    if len(taken) == 1:
        # The other photo is the visitor's own if they have one, and else the one on screen.
        returns_to_own = any(record.photos) and chosen["sample"] != OWN
        shown = session.photo_files()[:: -1 if chosen["swap"] else 1]
        photos = [*record.photos] if returns_to_own else shown
        photos[side] = taken[0][0]
    keeps_warp = chosen["key"] == "warp" and len(taken) == 1 and side == 0 and not record.detour
    warp = {"key": "warp"} if keeps_warp else {}
    record.choose({"sample": OWN, "swap": False} | warp, photos=tuple(photos))


def take_key(files: list[UploadedFile]) -> None:
    give_key(*keep_all(files))


def keep_all(files: list[UploadedFile]) -> list[File]:
    """Of a COLMAP model, only the cameras and the images are needed."""
    files = [each for each in files if not colmap.OTHER_FILE.fullmatch(each.name)] or files
    if len(files) > MAX_FILES:
        raise InputError(f"Choose up to {MAX_FILES} files of cameras or depth, not {len(files)}.")
    return [session.uploads().keep(each.name, each.getvalue()) for each in files]


def take_pasted_key(text: str) -> None:
    give_key(session.uploads().keep("the pasted text", text.encode(), is_made=True))


def take_own(kind: type[OwnMethod], files: list[UploadedFile]) -> None:
    chosen, uploads, photos = session.choices(), session.uploads(), session.photos()
    if len(files) > 3:
        raise InputError(f"Choose one or two files, or hloc's three, not {len(files)}.")
    # Browsers hand files over in any order. One named after photo A is A's; else the first by name.
    stem_a, stem_b = (Path(photo.name).stem.casefold() for photo in photos)

    def place(file: UploadedFile) -> tuple[int, str]:
        stem = file.name.casefold().partition(".")[0]
        return (stem == stem_b) - (stem == stem_a), file.name

    kept = tuple(uploads.keep(file.name, file.getvalue()) for file in sorted(files, key=place))
    unchecked = kind(source=uploads.opened(kept), metric="euclidean")
    method, _ = in_turn(unchecked.read)([each.path for each in photos])  # faulty ones replace none
    session.record().give(kind.keyword, Given(kept))
    methods = tuple(dict.fromkeys((kind.name, *chosen["methods"])))[: CONTROLS["methods"].limit]
    chosen.update({"method": kind.name, "methods": methods})
    if "ratio" not in method.scores:  # a confidence or a distance, as the file says
        chosen["score"] = method.scores[0]
