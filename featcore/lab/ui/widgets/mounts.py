"""The one component through which Python and `live/static/streamlit.js` talk."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from featcore.lab.live.view import to_json
from featcore.lab.ui.server import assets

_LOADER = f"""
export default function (component) {{
  import(new URL("{assets.FOLDER}/streamlit.js", location.href)).then((m) => m.receive(component));
}}
"""


def part(slot: str, **content: Any) -> bytes:
    return to_json({"slot": slot, **content}).encode()


def mount(
    key: str,
    content: bytes,
    on_report: Callable[[dict[str, Any]], None] | None = None,
    script: str = "",
) -> None:
    """`script` runs before any file of the live view has been loaded."""

    def report() -> None:
        if on_report:
            on_report(st.session_state[f"live-{key}"].get("report") or {})

    # Plotly styles the whole document, so the view cannot live in a shadow root.
    name = f"featcore_{key if script else 'live'}"
    component = st.components.v2.component(name, js=script + _LOADER, isolate_styles=False)
    component(key=f"live-{key}", data=content, on_report_change=report)


def mount_once(slot: str, identity: str, content: bytes, kept: int = 1) -> None:
    """For a large part: the browser has `kept` the last few, and says if it lacks one.

    Streamlit's own cache of messages is off, since quick input can leave a tab stuck on a miss.
    """
    there = sent().get(slot, "").split()
    mount(slot, part(slot, id=identity, isSame=True) if identity in there else content)
    sent()[slot] = " ".join([*dict.fromkeys([identity, *there])][:kept])


def sent() -> dict[str, str]:
    identities: dict[str, str] = st.session_state.setdefault("sent", {})
    return identities
