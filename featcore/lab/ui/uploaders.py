"""Taking in users' files. A file that is refused changes nothing that the visitor had."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from featcore.base.errors import InputError
from featcore.base.threads import parallel_map
from featcore.features.precomputed.extractor import NAME, precomputed_extractors
from featcore.features.precomputed.files import read_features
from featcore.images.photo import Photo, read_photo
from featcore.keys.files import read_key
from featcore.lab.ui import quota, runtime, session
from featcore.lab.ui.catalogue import CONTROLS, OWN, UPLOADED_METHODS
from featcore.lab.ui.mismatches import give_key
from featcore.lab.ui.queue import in_turn, ticket
from featcore.lab.ui.runtime import UploadedFile
from featcore.lab.ui.text import plain

Taker = Callable[[list[UploadedFile]], None]


def uploader(
    name: str, label: str, take: Taker, widget: Any = st.file_uploader, **options: Any
) -> None:
    """An uploader that hands its files to `take`, lets go of their bytes, and is empty again."""
    rounds = st.session_state.setdefault("upload-rounds", {})
    sent = widget(label, key=f"upload-{name}-{rounds.get(name, 0)}", **options) or []
    if files := [each for each in (sent if isinstance(sent, list) else [sent]) if each]:
        # Not in a callback: here the visitor can be shown their place in the queue.
        ticket().go_to_back()
        attempt(name, lambda: _reserve_and(take, files))
        for file in files:
            runtime.release(file)
        rounds[name] = rounds.get(name, 0) + 1
        st.session_state.place = ticket().place
        st.rerun()
    show_refusal(name)


def _reserve_and(take: Taker, files: list[UploadedFile]) -> None:
    quota.reserve(runtime.session_id(), session.uploads())
    take(files)


def attempt(name: str, action: Callable[[], None]) -> None:
    """Keeps a refusal until `show_refusal` places it, in the next run of the page."""
    try:
        action()
    except InputError as error:
        st.session_state[f"refusal-{name}"] = str(error)


def show_refusal(name: str) -> None:
    if refusal := st.session_state.pop(f"refusal-{name}", None):
        st.error(plain(refusal))


def take_photos(files: list[UploadedFile], side: int | None = None) -> None:
    """`side` is the place for a single photo, as the visitor sees it: 0 for A."""
    if len(files) > 2:
        raise InputError(f"Choose one or two photos, not {len(files)}.")
    chosen, uploads = session.choices(), session.uploads()
    max_size = chosen["max_size"]
    photos: list[Photo] = in_turn(parallel_map)(
        lambda file: read_photo(file, file.name, max_size), files
    )
    is_own = chosen["sample"] == OWN
    if is_own and chosen["swap"] and all(uploads.photos):
        uploads.photos.reverse()
    if side is None:
        uploads.add_photos(photos)
    else:
        uploads.photos[side] = photos[0]
    keeps_warp = chosen["key"] == "warp" and len(photos) == 1 and not uploads.photos[1]
    if chosen["method"] in UPLOADED_METHODS:  # it was for other photos
        chosen["method"] = CONTROLS["method"].default
    chosen["methods"] = [each for each in chosen["methods"] if each not in UPLOADED_METHODS]
    chosen.update({"sample": OWN, "swap": False, "key": "warp" if keeps_warp else "auto"})


def take_key(files: list[UploadedFile]) -> None:
    take_key_content(files[0].getvalue(), files[0].name)


def take_key_content(content: bytes, name: str) -> None:
    source = session.source_pair()
    give_key(in_turn(read_key)(content, name, source.a, source.b))


def take_features(files: list[UploadedFile]) -> None:
    chosen, source, uploads = session.choices(), session.source_pair(), session.uploads()
    if len(files) > 2:
        raise InputError(f"Choose one or two files, not {len(files)}.")
    # Browsers hand files over in any order. One named after photo A is A's; else the first by name.
    stem_a, stem_b = (Path(photo.name).stem.casefold() for photo in (source.a, source.b))

    def place(file: UploadedFile) -> tuple[int, str]:
        stem = file.name.casefold().partition(".")[0]
        return (stem == stem_b) - (stem == stem_a), file.name

    raw = in_turn(read_features)(
        [(file.name, file.getvalue()) for file in sorted(files, key=place)]
    )
    precomputed_extractors(raw, "euclidean")  # so that faulty arrays replace no good ones
    uploads.features.keep(source, tuple(raw))
    uploads.features_mismatch = "refuse"
    methods = (NAME, *chosen["methods"])[: CONTROLS["methods"].limit]
    chosen.update({"method": NAME, "methods": methods})
