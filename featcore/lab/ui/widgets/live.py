"""Mounts live views in the page. `live/static/streamlit.js` is the other half."""

import base64
import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import streamlit as st

from featcore.base.errors import InputError
from featcore.images.photo import Photo
from featcore.lab.live.view import Panel, Pick, View, jpeg_url, to_json
from featcore.lab.ui.server import runtime
from featcore.lab.ui.state.links import address
from featcore.lab.ui.state.session import choices, key_doubt, record, set_clicks, set_region
from featcore.lab.ui.state.stages import cached
from featcore.lab.ui.widgets import backup, waiting
from featcore.lab.ui.widgets.mounts import mount, mount_once, part
from featcore.lab.ui.widgets.text import plain, shown_as_warning
from featcore.plots.overlays import dimmed

KEPT_VIEWS = 14

type PanelMaker = Callable[[Pick | None], Panel]


def show(
    view: View,
    photos: tuple[Photo, ...] = (),
    panel: PanelMaker | None = None,
    rerun_on_release: bool = False,
    on_action: Callable[[int], None] | None = None,
    is_doubted: bool = False,
) -> None:
    """The page's main view. `panel` answers each tap and release without rerunning the page.

    Where a region is drawn, `is_doubted` is whether the page says that the key contradicts it.
    """
    if photos:
        mount_once("photos", _identity(photos), _photos_part(photos))
    identity, content = _view_part(view, photos)
    mount_once("view", identity, content, KEPT_VIEWS)
    live_slider = view.slider.name if view.slider and not rerun_on_release else None
    _state(identity, _identity(photos), panel, live_slider, on_action, is_doubted)


def point_at(photos: tuple[Photo, ...], pixel: tuple[int, int]) -> None:
    """Open the next page on this pixel of A."""
    record().tap = _identity(photos), Pick(0, *pixel)


def show_extra(make: Callable[[], View], depends_on: object) -> None:
    """A second view, below the first screen. It is made only when the visitor scrolls to it."""
    _extra(make, str(hash(depends_on)))


@st.fragment
def _extra(make: Callable[[], View], asked: str) -> None:
    def adopt(sent: dict[str, Any]) -> None:
        st.session_state.looked_at = sent.get("lookedAt")

    view, notices = None, st.container(key="extra-notices")
    if st.session_state.pop("looked_at", None) == asked:
        view = View("")  # if it cannot be made, it must not be asked for again
        with notices, waiting.at_leisure(), shown_as_warning():
            view = make()
    mount("extra", part("extra", asked=asked, view=view), adopt)


def show_link(page: str) -> None:
    """The header's buttons, and an address bar in step with the choices. It comes first."""
    chosen, session_id = choices(), runtime.session_id()
    content = part(
        "link", link=address(record()), page=page, projector=chosen["projector"], session=session_id
    )
    mount("link", content, lambda sent: chosen.update({"projector": sent.get("projector", False)}))


def download(label: str, content: Callable[[], str | bytes], name: str) -> None:
    """A click reruns the page with all that the visitor has entered, and then makes the file."""
    key, file = "download-" + "-".join(re.findall("[a-z]+", label.lower())), None

    def ask(sent: dict[str, Any]) -> None:
        _adopt_thresholds(sent)
        st.session_state[f"asked-{key}"] = str(sent.get("click"))

    if click := st.session_state.get(f"asked-{key}"):
        with shown_as_warning():
            made = content()
            encoded = base64.b64encode(made.encode() if isinstance(made, str) else made).decode()
            file = {"click": click, "name": name, "content": encoded}
    mount(key, part("download", key=key, label=label, file=file), ask)
    st.session_state.pop(f"asked-{key}", None)


@st.fragment
def _state(
    view: str,
    photos: str,
    panel: PanelMaker | None,
    live_slider: str | None,
    on_action: Callable[[int], None] | None,
    is_doubted: bool,
) -> None:
    """All that reruns on a tap or a release."""
    work, chosen, report = record(), choices(), st.session_state.pop("report", {})
    # Another slider's release can arrive here, after a page change.
    if report.get("choices") or report.get("moved", set()) - {live_slider}:
        st.rerun()
    if on_action and "action" in report:
        try:
            on_action(report["action"])
        except InputError as error:  # the visitor may have scrolled far from any warning's place
            st.toast(plain(str(error)), duration="long")
    if "pick" in report:
        work.tap = photos, report["pick"]
    if report.get("drew") and is_doubted != bool(key_doubt()):  # a key may fit a region only
        st.rerun()
    state = part(
        "state",
        view=view,
        thresholds=chosen.sliders,
        revision=chosen.revision,
        row=work.detour and work.detour.row,
        link=address(work),
        record=backup.news(),
    )
    mount("state", state, _adopt_report)
    if panel:
        picked_on, pick = work.tap or (None, None)
        mount("panel", part("panel", view=view, panel=panel(pick if picked_on == photos else None)))


def _adopt_thresholds(sent: dict[str, Any]) -> None:
    for slider, value in sent.get("thresholds", {}).items():
        with suppress(ValueError):  # one slider's odd value must not cost the others theirs
            choices().move_threshold(slider, value)


def _adopt_report(sent: dict[str, Any]) -> None:
    chosen = choices()
    before, report = chosen.sliders, {"choices": sent.get("choices")}
    _adopt_thresholds(sent)
    record().choose(sent.get("choices") or {})
    if "points" in sent:
        set_clicks(np.nan_to_num(np.array(sent["points"], float).reshape(-1, 2)))
    if "corners" in sent:
        set_region(np.nan_to_num(np.array(sent["corners"], float).reshape(-1, 3)))
    if "action" in sent:
        report["action"] = int(sent["action"])
    if pick := sent.get("pick"):
        report["pick"] = Pick(int(bool(pick["side"])), float(pick["x"]), float(pick["y"]))
    moved = {name for name, value in chosen.sliders.items() if before.get(name) != value}
    st.session_state.report = report | {"moved": moved, "drew": "corners" in sent}


@cached
def _photos_part(photos: tuple[Photo, ...]) -> bytes:
    return part("photos", id=_identity(photos), urls=[jpeg_url(dimmed(photo)) for photo in photos])


@cached
def _view_part(view: View, photos: tuple[Photo, ...]) -> tuple[str, bytes]:
    identity = hashlib.sha256(to_json([view, _identity(photos)]).encode()).hexdigest()
    return identity, part("view", id=identity, view=view, photos=_identity(photos))


def _identity(photos: tuple[Photo, ...]) -> str:
    return "".join(photo.digest for photo in photos)
