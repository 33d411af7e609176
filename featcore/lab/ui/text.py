"""Text on the page."""

import html
import re

import streamlit as st


def plain(text: str) -> str:
    """Text that Streamlit's Markdown leaves as it is, for anything that a user had a hand in."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)
    # An invisible joiner, since addresses and :emoji: codes are recognised even when escaped.
    return re.sub(r"(?i)(?<=www)(?=\\\.)|(?<=[:@])(?=\S)", "\u2060", escaped)


def heading(title: str, introduction: str) -> None:
    """The page's name, what it shows and what to try, in as little height as will do."""
    st.html(
        f"<div class='intro'><h1>{html.escape(title)}</h1><p>{html.escape(introduction)}</p></div>"
    )
