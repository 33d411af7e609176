"""Mounts a live view in the page. `live/static/streamlit.js` is the other half."""

import hashlib
from contextlib import suppress
from typing import Any

import streamlit as st

from featcore.errors import InputError
from featcore.images import Photo
from featcore.live.view import View, encode_photo, to_json
from featcore.ui import assets
from featcore.ui.core import cached
from featcore.ui.session import choices

_LOADER = f"""
export default function (component) {{
  import(new URL("{assets.FOLDER}/streamlit.js", location.href)).then((m) => m.receive(component));
}}
"""


def show(view: View, photos: tuple[Photo, ...] = ()) -> None:
    if photos:
        _mount("photos", _photos_part(photos))
    _mount("view", _view_part(view, photos))
    _state()


def show_link(page: str) -> None:
    """Keep the address bar in step with the choices."""
    _mount("link", _part("link", link=choices().to_link(), page=page))


@st.fragment
def _state() -> None:
    """All that reruns when the slider is released."""
    chosen = choices()
    part = _part(
        "state", thresholds=chosen.thresholds, revision=chosen.revision, link=chosen.to_link()
    )
    _mount("state", part, on_report_change=_adopt_report)


def _adopt_report() -> None:
    report = st.session_state["live-state"].get("report") or {}
    for slider, value in report.get("thresholds", {}).items():
        with suppress(InputError):
            choices().move_threshold(slider, value)


@cached
def _photos_part(photos: tuple[Photo, ...]) -> bytes:
    return _part("photos", id=_identity(photos), urls=[encode_photo(photo) for photo in photos])


@cached
def _view_part(view: View, photos: tuple[Photo, ...]) -> bytes:
    identity = hashlib.sha256(to_json([view, _identity(photos)]).encode()).hexdigest()
    return _part("view", id=identity, view=view, photos=_identity(photos))


def _identity(photos: tuple[Photo, ...]) -> str:
    return "".join(photo.digest for photo in photos)


def _part(slot: str, **content: Any) -> bytes:
    return to_json({"slot": slot, **content}).encode()


def _mount(slot: str, part: bytes, **callbacks: Any) -> None:
    # Plotly styles the whole document, so the view cannot live in a shadow root.
    component = st.components.v2.component("featcore_live", js=_LOADER, isolate_styles=False)
    component(key=f"live-{slot}", data=part, **callbacks)
