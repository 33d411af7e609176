import base64
import io
import json
from types import SimpleNamespace

import pytest
import streamlit as st

from featcore.lab.ui.state import session
from featcore.lab.ui.state.links import address, as_query
from featcore.lab.ui.state.uploads import File
from featcore.lab.ui.widgets import backup, mounts, uploaders


class Tab:
    """A browser's tab without the browser: it stores what it is sent, and sends that back."""

    def __init__(self, patch):
        self.patch = patch
        self.text, self.files, self.texts_sent = "", {}, 0
        self.is_in_step, self.wanted = True, []

    def add(self, *paths):
        """As an uploader hands them over."""
        self.files |= {File.of("", each.read_bytes()).id: each.read_bytes() for each in paths}
        return [upload(each.name, each.read_bytes()) for each in paths]

    def mount(self, key, content, on_report=None, script=""):
        part = json.loads(content)
        if key == "backup":
            self.report, self.wanted = on_report, part["wanted"]
        if self.is_in_step and "work" in (news := part["record"]):
            self.files |= {each: base64.b64decode(x) for each, x in news["made"].items() if x}
            self.files = {each: x for each, x in self.files.items() if each in news["ids"]}
            self.text, self.texts_sent = news["work"], self.texts_sent + 1

    def uploader(self, name, label, take, **_):
        take([upload(each["name"], self.files[each["id"]]) for each in self.wanted])

    def rerun(self):
        backup.exchange()

    @property
    def address(self):
        return address(session.record())

    def open(self, link=""):
        """In a new session, as after a reload or a restart."""
        st.session_state.clear()
        self.patch(st, "query_params", SimpleNamespace(to_dict=lambda: as_query(link)))
        self.patch(mounts, "mount", self.mount)
        self.patch(uploaders, "uploader", self.uploader)
        session.begin()
        self.is_in_step = False
        self.rerun()
        self.report({"work": self.text} if self.text else {})
        self.is_in_step = True
        self.rerun()

    def reload(self):
        self.rerun()
        self.open(self.address)


def upload(name, content):
    file = io.BytesIO(content)
    file.name = name
    return file


@pytest.fixture
def new_tab(monkeypatch):
    """Pages' functions then run without a server, for the tab that was opened last."""
    monkeypatch.setattr(st, "switch_page", lambda _: None)

    def open_tab(link=""):
        tab = Tab(monkeypatch.setattr)
        tab.open(link)
        return tab

    return open_tab
