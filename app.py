"""Entry point: `streamlit run app.py`, or `featcore app`."""

from pathlib import Path

import streamlit as st

from featcore.ui import assets, shell


def main() -> None:
    shell.run(Path(__file__).resolve().parent / "pages")


app = st.App(main, routes=assets.ROUTES, lifespan=shell.warm_start)
