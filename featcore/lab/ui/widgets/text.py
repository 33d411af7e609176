"""Text on the page."""

import html
import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from featcore.base.errors import InputError
from featcore.lab.ui.state.uploads import NotYetError


def plain(text: str) -> str:
    """Text that Streamlit's Markdown leaves as it is, for anything that a user had a hand in."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)
    # An invisible joiner, since addresses, :emoji: and arrows are recognised even when escaped.
    joined = re.sub(
        r"(?i)(?<=www)(?=\\\.)|(?<=[:@])(?=\S)|(?<=[-<>~])(?=\\[-=>])", "\u2060", escaped
    )
    indented = re.sub(r"(?m)^[ \t]+", lambda spaces: "\u00a0" * len(spaces[0]), joined)
    return "  \n".join(line or "\u00a0" for line in indented.splitlines())


@contextmanager
def shown_as_warning() -> Iterator[None]:
    try:
        yield
    except NotYetError as error:
        st.info(plain(str(error)))
    except InputError as error:
        st.warning(plain(str(error)))


def heading(title: str, introduction: str, is_read: bool = False) -> None:
    """The page's name, what it shows and what to try, in as little height as will do.

    A projector hides it, unless it `is_read` by the class.
    """
    text = f"<h1>{html.escape(title)}</h1><p>{html.escape(introduction)}</p>"
    st.html(f"<div class='intro{' is-read' * is_read}'>{text}</div>")
