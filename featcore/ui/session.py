"""The visitor's session."""

import streamlit as st

from featcore.errors import InputError
from featcore.evaluation import Evaluation
from featcore.pairs import Pair
from featcore.ui import core
from featcore.ui.choices import Choices
from featcore.ui.text import plain


def choices() -> Choices:
    """The visitor's choices, which start as those in the link they came by."""
    if "choices" not in st.session_state:
        st.session_state.choices = Choices()
        for notice in st.session_state.choices.follow_link(st.query_params.to_dict())[:5]:
            st.toast(plain(f"Part of the link was ignored. {notice}"), duration="long")
    current: Choices = st.session_state.choices
    return current


def pair() -> Pair:
    return core.sample(choices()["sample"], choices()["max_size"])


def evaluation() -> Evaluation:
    """The chosen method on the pair. Raises `InputError` if that leaves nothing to match."""
    evaluated = core.evaluation(pair(), choices().method, choices().settings)
    if evaluated.problem:
        raise InputError(evaluated.problem)
    return evaluated
