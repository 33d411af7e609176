"""Keeping a visitor's record and files in their own browser, and taking them back in a new session.

`live/static/backup.js` is the other half.
"""

import base64
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from featcore.base.errors import InputError
from featcore.lab.ui.server.runtime import UploadedFile
from featcore.lab.ui.state import saved, session
from featcore.lab.ui.state.uploads import File
from featcore.lab.ui.widgets import mounts, uploaders

# Files can be added before the browser has loaded the scripts that keep them.
_EARLY_FILES = """
if (!window.earlyFiles) {
  const filesOf = (holder) => [...(holder.files ?? [])];
  window.earlyFiles = [...document.querySelectorAll("input")].flatMap(filesOf);
  const hear = (event) => window.earlyFiles.push(...filesOf(event.dataTransfer ?? event.target));
  for (const kind of ["change", "drop"]) addEventListener(kind, hear, true);
  document.documentElement.classList.add("hears-files");
}
"""


def exchange() -> None:
    """Call before the page."""
    made = session.uploads().made
    for file in (each for each in _wanted() if each.id in made):
        _take(file, made[file.id])
    content = mounts.part(
        "backup",
        record=news(),
        isRestored="restored" in st.session_state,
        wasRefused=uploaders.is_refused("resend"),
        wanted=(wanted := _wanted()),
    )
    mounts.mount("backup", content, _adopt_report, _EARLY_FILES)
    with st.container(key="restoring"):
        if wanted:
            uploaders.uploader(
                "resend",
                "Your files",
                _take_resent,
                shows_refusal=False,
                accept_multiple_files=True,
            )
    uploaders.show_refusal("resend")


def send(place: DeltaGenerator, step: str) -> None:
    """For a change in the middle of a run of the page."""
    with place:
        mounts.mount(f"record-{step}", mounts.part("record", record=news()))


def news() -> dict[str, Any]:
    """The record's revision, and what the browser has not been sent. It says if it lacks any."""
    record, uploads, sent = session.record(), session.uploads(), mounts.sent()
    text, ids = saved.to_text(record), record.file_ids
    uploads.keep_only(ids, {each.id for each in record.needed_files})
    made = {
        each: None if each in sent.get("made", "").split() else base64.b64encode(content).decode()
        for each, content in uploads.made.items()
    }
    is_new = sent.get("record") != text or any(made.values())
    revision = st.session_state.revision = st.session_state.get("revision", 0) + is_new
    sent |= {"record": text, "made": " ".join(made)}
    return {"revision": revision, "made": made} | ({"work": text, "ids": [*ids]} if is_new else {})


def _wanted() -> list[File]:
    """The files that are not here, or not at this working size."""
    record, uploads, max_size = session.record(), session.uploads(), session.choices()["max_size"]
    files = [each for each in record.photo_files if not uploads.is_decoded(each, max_size)]
    files += [each for each in record.needed_files if each.id not in uploads.contents]
    return [each for each in dict.fromkeys(files) if each.id not in uploads.lost]


def _adopt_report(sent: dict[str, Any]) -> None:
    record, uploads = session.record(), session.uploads()
    if "work" in sent and "restored" not in st.session_state:
        st.session_state.restored = True
        mounts.sent().pop("record", None)
        if unread := saved.restore(record, uploads, str(sent["work"])):
            session.notify(
                f"Of the work that your browser kept, the lab could not read {'; '.join(unread)}."
            )
        if record.detour:
            record.choices.adopt(record.choices)  # so that the browser shows its match again
    if "dropped" in sent:
        st.session_state.dropped = list(map(str, sent["dropped"]))
    if sent.get("lacksPart"):
        mounts.sent().clear()
    uploads.lost = record.file_ids & set(sent.get("lost", ()))


def _take_resent(files: list[UploadedFile]) -> None:
    arrived = {File.of("", content).id: content for content in (each.getvalue() for each in files)}
    for file in (each for each in _wanted() if each.id in arrived):
        _take(file, arrived[file.id])


def _take(file: File, content: bytes) -> None:
    record, uploads, max_size = session.record(), session.uploads(), session.choices()["max_size"]
    if file in record.needed_files:
        uploads.contents[file.id] = content
    if file in record.photo_files:
        try:
            uploads.decoded[file.id] = uploaders.decode([(file.name, content)], max_size)[0][1]
        except InputError:
            uploads.lost.add(file.id)
