"""A key or features that contradict the photos: what the page says, and offers."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from featcore.keys.checking.fit import MismatchError
from featcore.lab.ui.state import session
from featcore.lab.ui.state.uploads import File, ForPair
from featcore.lab.ui.widgets.text import plain

ANYWAY = "Use it anyway"


def give_key(*files: File) -> None:
    """Raises `InputError` for a faulty one. One that contradicts the photos replaces no other."""
    own, for_pair = ForPair(session.ids(), files), session.uploads().for_pair
    try:
        session.check_key(own)
    except MismatchError:
        for_pair["doubted key"] = own
    else:
        _adopt(own)


def ask_about_key() -> None:
    if own := session.uploads().of("doubted key", session.ids()):
        try:
            session.check_key(own)
        except MismatchError as error:
            ask(error, lambda choice: _adopt(replace(own, mismatch=choice)))
        else:  # it fits inside a region that has been drawn since
            _adopt(own)
            st.rerun()


def ask_about_own_method(error: MismatchError) -> None:
    for_pair, role = session.uploads().for_pair, st.session_state.own_role
    ask(error, lambda choice: for_pair.update({role: replace(for_pair[role], mismatch=choice)}))


def ask(error: MismatchError, settle: Callable[[str], None]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(plain(error.finding))
        if error.slip:
            st.button(error.slip.action, type="primary", on_click=settle, args=("mend",))
        st.button(ANYWAY, on_click=settle, args=("ignore",))


def _adopt(own: ForPair) -> None:
    for_pair = session.uploads().for_pair
    for_pair["key"] = own
    for_pair.pop("doubted key", None)
