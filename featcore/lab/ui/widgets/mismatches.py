"""A key or features that contradict the photos: what the page says, and offers."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from featcore.keys.checking.fit import MismatchError
from featcore.lab.ui.state import session
from featcore.lab.ui.state.record import DOUBTED_KEY, KEY, Given
from featcore.lab.ui.state.uploads import File
from featcore.lab.ui.widgets.text import plain

ANYWAY = "Use it anyway"


def give_key(*files: File) -> None:
    """Raises `InputError` for a faulty one. One that contradicts the photos replaces no other."""
    if session.contradiction(given := Given(files)):
        session.record().give(DOUBTED_KEY, given)
    else:
        _adopt(given)


def ask_about_key() -> bool:
    """Returns whether there was anything to ask."""
    if error := session.key_doubt():
        record, latest = session.record(), session.given_keys()[0]
        with ask(error, lambda choice: _adopt(replace(latest, mismatch=choice))):
            if session.given_key():
                st.button("Keep the earlier key", on_click=record.give, args=(DOUBTED_KEY, None))
    return error is not None


def ask_about_own_method(error: MismatchError) -> None:
    record, role = session.record(), st.session_state.own_role
    given = record.pair.given[role]
    ask(error, lambda choice: record.give(role, replace(given, mismatch=choice)))


def ask(error: MismatchError, settle: Callable[[str], None]) -> DeltaGenerator:
    """Returns the row, for further answers."""
    row = st.container(horizontal=True, vertical_alignment="center")
    row.warning(plain(error.finding))
    if error.slip:
        row.button(error.slip.action, type="primary", on_click=settle, args=("mend",))
    row.button(ANYWAY, on_click=settle, args=("ignore",))
    return row


def _adopt(given: Given) -> None:
    session.record().give(KEY, given)
    session.record().give(DOUBTED_KEY, None)
