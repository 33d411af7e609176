"""Keeping a visitor's work in their own browser, and taking it back in a new session.

`live/static/backup.js` is the other half. Settings need neither: they are in the address.
"""

import json
import logging
from typing import Any

import streamlit as st

from featcore.base.errors import InputError
from featcore.lab.exercises.answers import MAX_ANSWERS, Answer
from featcore.lab.ui.server.runtime import UploadedFile
from featcore.lab.ui.state import session
from featcore.lab.ui.state.uploads import File, Uploads, by_id
from featcore.lab.ui.widgets import mounts, uploaders

MAX_LENGTH = 5_000_000
_log = logging.getLogger(__name__)


def exchange() -> None:
    """Call before the page."""
    uploads, max_size = session.uploads(), session.choices()["max_size"]
    uploads.forget_unused()
    for file in uploads.wanted(max_size):
        if file.id in uploads.inline:
            _take(file, uploads.inline[file.id])
    send("backup")
    with st.container(key="restoring"):
        if uploads.wanted(max_size):
            uploaders.uploader(
                "resend",
                "Your files",
                _take_resent,
                shows_refusal=False,
                accept_multiple_files=True,
            )
    uploaders.show_refusal("resend")


def send(key: str) -> None:
    uploads, student = session.uploads(), st.session_state.get("student", "")
    answers = [vars(each) for each in session.answers()]
    work = {"uploads": uploads.saved(), "answers": answers, "student": student}
    is_blank = work == {"uploads": Uploads().saved(), "answers": [], "student": ""}
    content = mounts.part(
        "backup",
        work="" if is_blank else json.dumps(work),
        isRestored="restored" in st.session_state,
        wasRefused=uploaders.is_refused("resend"),
        wanted=uploads.wanted(session.choices()["max_size"]),
    )
    mounts.mount(key, content, _adopt_report)


def _adopt_report(sent: dict[str, Any]) -> None:
    if "work" in sent and "restored" not in st.session_state:
        st.session_state.restored = True
        try:
            _restore(json.loads(sent["work"][:MAX_LENGTH]))
        except ValueError, TypeError, LookupError, AttributeError:
            _log.exception("A visitor's saved work could not be read.")
    if "dropped" in sent:
        st.session_state.dropped = list(map(str, sent["dropped"]))
    if sent.get("lacksPart"):
        mounts.sent().clear()
    uploads = session.uploads()
    uploads.lost = uploads.ids_in_use & set(sent.get("lost", ()))


def _restore(work: dict[str, Any]) -> None:
    session.uploads().restore(work["uploads"])
    session.answers()[:] = [Answer(**each) for each in work["answers"][:MAX_ANSWERS]]
    st.session_state.student = str(work["student"])[:80]


def _take_resent(files: list[UploadedFile]) -> None:
    arrived = by_id(each.getvalue() for each in files)
    for file in session.uploads().wanted(session.choices()["max_size"]):
        if file.id in arrived:
            _take(file, arrived[file.id])


def _take(file: File, content: bytes) -> None:
    uploads, max_size = session.uploads(), session.choices()["max_size"]
    if file in uploads.other_files:
        uploads.contents[file.id] = content
    if file in uploads.photo_files:
        try:
            uploads.decoded[file.id] = uploaders.decode([(file.name, content)], max_size)[0][1]
        except InputError:
            uploads.lost.add(file.id)
