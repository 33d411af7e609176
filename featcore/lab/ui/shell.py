"""What surrounds every page: navigation, style, and the handling of bad input."""

import gc
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st

from featcore.base.allocator import reuse_freed_memory
from featcore.evaluation.request import Request, prepare
from featcore.keys.checking.fit import MismatchError
from featcore.lab.live.files import PLOTLY
from featcore.lab.ui import exercises
from featcore.lab.ui.benchmark import runs
from featcore.lab.ui.server import assets, queue
from featcore.lab.ui.state import session, stages
from featcore.lab.ui.state.choices import Choices
from featcore.lab.ui.state.reproduce import snippet
from featcore.lab.ui.widgets import backup, live, waiting
from featcore.lab.ui.widgets.mismatches import ask_about_own_method
from featcore.lab.ui.widgets.text import plain, shown_as_warning
from featcore.samples.downloads import DATA_SETS
from featcore.samples.table import SAMPLES

HERE = Path(__file__).parent
HOME = "matching"
PAGES = {
    "photos": "Photos",
    "detection": "Detection",
    "descriptors": "Descriptors",
    "matching": "Matching",
    "roc": "ROC",
    "geometry": "Geometry",
    "benchmark": "Benchmark",
    "exercises": "Exercises",
}


def run(pages_folder: Path) -> None:
    pages = {
        name: st.Page(
            pages_folder / f"{name}.py",
            title=title,
            url_path="home" if name == HOME else name,
            default=name == HOME,
        )
        for name, title in PAGES.items()
    }
    # The home page is at /, but should answer to its name as the others do.
    alias = st.Page(
        lambda: st.switch_page(pages[HOME]), title=PAGES[HOME], url_path=HOME, visibility="hidden"
    )
    page = st.navigation([*pages.values(), alias], position="top")
    st.set_page_config(
        f"{page.title} · featcore", HERE / "icon.svg", layout="wide", initial_sidebar_state=264
    )
    st.logo(HERE / "logo.svg", icon_image=HERE / "icon.svg", size="large")
    st.html(HERE / "shell.css")
    session.begin()
    for notice in st.session_state.pop("notices", ()):
        st.toast(plain(notice), duration="infinite")
    live.show_link(page.title)
    with waiting.place_in_queue(), shown_as_warning():
        try:
            backup.exchange()
            page.run()
        except MismatchError as error:
            ask_about_own_method(error)


def on_error(_: Exception) -> bool:
    """Streamlit logs the traceback for the host. The visitor gets a sentence."""
    st.error(
        "Something went wrong on this page. Your photos and settings are kept; try another setting."
    )
    return True


@asynccontextmanager
async def warm_start(_: object) -> AsyncIterator[None]:
    exercises.hosts_worksheet()  # a faulty one stops the start
    reuse_freed_memory()
    threading.Thread(target=_warm).start()
    yield


def _warm() -> None:
    """Prepare each offline sample, the first while the first visitor's browser is still opening."""
    with queue.in_turn.holding(queue.Ticket("long")):
        for name in (name for name in SAMPLES if name not in DATA_SETS):
            if not threading.main_thread().is_alive():
                return
            chosen = Choices({"sample": name})
            sample = stages.sample(*chosen.sample)
            pair = prepare(stages.runner(), Request(sample.a, sample.b, sample.key, "ignore")).pair
            evaluation = stages.evaluation(pair, chosen.paired_method, chosen.settings)
            code = snippet(chosen, evaluation.method, pair.key, [], False)
            stages.matching_view(evaluation, stages.advise(evaluation, chosen.goal), code)
            assets.compressed(PLOTLY)
    with queue.in_turn.holding(queue.Ticket("long")):
        runs.samples_run()
    gc.freeze()  # the libraries stay for good; going through them would stall every collection
