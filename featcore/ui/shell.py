"""What surrounds every page: navigation, style, and the handling of bad input."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st

from featcore.allocator import share_between_threads
from featcore.errors import InputError
from featcore.ui import assets, core, live
from featcore.ui.choices import Choices
from featcore.ui.text import plain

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
}


def run(pages_folder: Path) -> None:
    pages = [
        st.Page(pages_folder / f"{name}.py", title=title, url_path=name, default=name == HOME)
        for name, title in PAGES.items()
    ]
    page = st.navigation(pages, position="top")
    st.set_page_config(
        f"{page.title} · featcore", HERE / "icon.svg", layout="wide", initial_sidebar_state=264
    )
    st.logo(HERE / "logo.svg", icon_image=HERE / "icon.svg", size="large")
    st.html(HERE / "shell.css")
    live.show_link(page.title)
    try:
        page.run()
    except InputError as error:
        st.warning(plain(str(error)))


@asynccontextmanager
async def warm_start(_: object) -> AsyncIterator[None]:
    """Prepare the first page while the first visitor's browser is still opening."""

    def warm() -> None:
        default = Choices()
        pair = core.sample(default["sample"], default["view"])
        evaluation = core.evaluation(pair, default.method, default.settings)
        core.matching_view(evaluation, core.advise(evaluation, default.goal), default.recipe())
        assets.compressed("plotly.min.js")

    share_between_threads()
    threading.Thread(target=warm).start()
    yield
