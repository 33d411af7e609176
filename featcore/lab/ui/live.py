"""Mounts live views in the page. `live/static/streamlit.js` is the other half."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import streamlit as st

from featcore.images.photo import Photo
from featcore.lab.live.view import Panel, Pick, View, jpeg_url, to_json
from featcore.lab.ui import assets
from featcore.lab.ui.links import to_link
from featcore.lab.ui.session import choices, set_clicks
from featcore.lab.ui.stages import cached

_LOADER = f"""
export default function (component) {{
  import(new URL("{assets.FOLDER}/streamlit.js", location.href)).then((m) => m.receive(component));
}}
"""

PanelMaker = Callable[[Pick | None], Panel]


def show(
    view: View,
    photos: tuple[Photo, ...] = (),
    panel: PanelMaker | None = None,
    rerun_on_release: bool = False,
    on_action: Callable[[int], None] | None = None,
) -> None:
    """The page's main view. `panel` answers each tap and release without rerunning the page."""
    if photos:
        _mount("photos", _photos_part(photos))
    identity, part = _view_part("view", view, photos)
    _mount("view", part)
    _state(identity, _identity(photos), panel, rerun_on_release, on_action)


def show_extra(view: View) -> None:
    """A second view, without slider or photos, which may take longer to compute."""
    _mount("extra", _view_part("extra", view, ())[1])


def show_link(page: str) -> None:
    """The header's buttons, and an address bar in step with the choices."""

    def toggle() -> None:
        choices()["projector"] = st.session_state["live-link"].get("projector") or False

    part = _part("link", link=to_link(choices()), page=page, projector=choices()["projector"])
    _mount("link", part, on_projector_change=toggle)


@st.fragment
def _state(
    view: str,
    photos: str,
    panel: PanelMaker | None,
    rerun_on_release: bool,
    on_action: Callable[[int], None] | None,
) -> None:
    """All that reruns on a tap or a release."""
    chosen, report = choices(), st.session_state.pop("report", {})
    if report.get("choices") or (rerun_on_release and report.get("moved")):
        st.rerun()
    if on_action and "action" in report:
        on_action(report["action"])
    if "pick" in report:
        st.session_state.pick = photos, report["pick"]
    state = _part(
        "state", thresholds=chosen.sliders, revision=chosen.revision, link=to_link(chosen)
    )
    _mount("state", state, on_report_change=_adopt_report)
    if panel:
        picked_on, pick = st.session_state.get("pick", (None, None))
        _mount(
            "panel", _part("panel", view=view, panel=panel(pick if picked_on == photos else None))
        )


def _adopt_report() -> None:
    sent, chosen = st.session_state["live-state"].get("report") or {}, choices()
    before, report = chosen.sliders, {"choices": sent.get("choices")}
    for slider, value in sent.get("thresholds", {}).items():
        with suppress(ValueError):  # one slider's odd value must not cost the others theirs
            chosen.move_threshold(slider, value)
    chosen.update(report["choices"] or {})
    if "points" in sent:
        set_clicks(np.nan_to_num(np.array(sent["points"], float).reshape(-1, 2)))
    if "action" in sent:
        report["action"] = int(sent["action"])
    if pick := sent.get("pick"):
        report["pick"] = Pick(int(bool(pick["side"])), float(pick["x"]), float(pick["y"]))
    st.session_state.report = report | {"moved": chosen.sliders != before}


@cached
def _photos_part(photos: tuple[Photo, ...]) -> bytes:
    return _part("photos", id=_identity(photos), urls=[jpeg_url(photo.pixels) for photo in photos])


@cached
def _view_part(slot: str, view: View, photos: tuple[Photo, ...]) -> tuple[str, bytes]:
    identity = hashlib.sha256(to_json([view, _identity(photos)]).encode()).hexdigest()
    return identity, _part(slot, id=identity, view=view, photos=_identity(photos))


def _identity(photos: tuple[Photo, ...]) -> str:
    return "".join(photo.digest for photo in photos)


def _part(slot: str, **content: Any) -> bytes:
    return to_json({"slot": slot, **content}).encode()


def _mount(slot: str, part: bytes, **callbacks: Any) -> None:
    # Plotly styles the whole document, so the view cannot live in a shadow root.
    component = st.components.v2.component("featcore_live", js=_LOADER, isolate_styles=False)
    component(key=f"live-{slot}", data=part, **callbacks)
