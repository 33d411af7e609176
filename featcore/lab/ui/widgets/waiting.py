"""A run of a page takes its place in the queue, and the visitor is told of it."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import streamlit as st

from featcore.lab.ui.server import memory, queue
from featcore.lab.ui.state import session
from featcore.matching.methods import METHODS
from featcore.samples.table import SAMPLES


@contextmanager
def place_in_queue() -> Iterator[None]:
    notice, shown, chosen = st.empty(), [], session.choices()

    def report(number: int) -> None:
        waiting = (
            f"The server is busy. You are number {number} in the queue." if number else "Working…"
        )
        notice.html(f"<p class='queue' role='status'>{waiting}</p>")
        shown.append(number)

    # Streamlit ends a run that is no longer wanted when it next looks at the session's state.
    mine = queue.Ticket(report=report, check=lambda: st.session_state.get("ticket"))
    mine.lane = "samples" if chosen["sample"] in SAMPLES else "uploads"
    methods = (METHODS.get(name) for name in (chosen["method"], *chosen["methods"]))
    mine.is_heavy = chosen["max_size"] > memory.LIGHT_SIZE or any(m and m.needs for m in methods)
    if unfinished := st.session_state.get("ticket"):  # such as the run that took an upload
        mine.place, mine.worked = unfinished.place, unfinished.worked
    st.session_state.ticket = mine
    with queue.in_turn.holding(mine):
        yield
    st.session_state.pop("ticket", None)
    if shown:
        notice.empty()


@contextmanager
def at_leisure() -> Iterator[None]:
    """For work that is not on anyone's first screen. A fragment's run has no place yet."""
    is_placed = queue.ticket() is st.session_state.get("ticket")
    with nullcontext() if is_placed else place_in_queue(), queue.in_turn.changed_to("long"):
        yield
