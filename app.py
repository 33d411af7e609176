"""Entry point: `streamlit run app.py`, or `featcore app`."""

from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from featcore.lab.ui import shell
from featcore.lab.ui.server import assets
from featcore.lab.ui.state import quota


def main() -> None:
    shell.run(Path(__file__).resolve().parent / "pages")


app = st.App(
    main,
    routes=assets.ROUTES,
    middleware=[Middleware(quota.RawUploadLimit)],
    lifespan=shell.warm_start,
    on_script_error=shell.on_error,
)
