"""A key or features that contradict the photos: what the page says, and offers."""

from collections.abc import Callable

import streamlit as st

from featcore.keys.answer_key import AnswerKey
from featcore.keys.mismatches import MismatchError, checked_key, mended_key
from featcore.keys.pairs import Pair
from featcore.lab.ui import session
from featcore.lab.ui.queue import in_turn
from featcore.lab.ui.text import plain

ANYWAY = "Use it anyway"


def give_key(key: AnswerKey) -> None:
    source, uploads = session.source_pair(), session.uploads()
    try:
        in_turn(checked_key)(key, source.a, source.b)
    except MismatchError as error:
        uploads.doubted_key.keep(source, (key, error.with_traceback(None)))
    else:
        _adopt(key, source, is_overruled=False)


def ask_about_key() -> None:
    source, doubted = session.source_pair(), session.uploads().doubted_key
    if not (found := doubted.of(source)) or doubted.is_swapped(source):
        return
    key, error = found

    def settle(choice: str) -> None:
        chosen = mended_key(error.slip) if error.slip and choice == "mend" else key
        _adopt(chosen, source, is_overruled=choice == "ignore")

    _ask(error, settle)


def ask_about_features(error: MismatchError) -> None:
    uploads = session.uploads()
    _ask(error, lambda choice: setattr(uploads, "features_mismatch", choice))


def _ask(error: MismatchError, settle: Callable[[str], None]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(plain(error.finding))
        if error.slip:
            st.button(error.slip.action, type="primary", on_click=settle, args=("mend",))
        st.button(ANYWAY, on_click=settle, args=("ignore",))


def _adopt(key: AnswerKey, source: Pair, is_overruled: bool) -> None:
    uploads = session.uploads()
    uploads.key.keep(source, key)
    uploads.doubted_key.thing, uploads.key_is_overruled = None, is_overruled
