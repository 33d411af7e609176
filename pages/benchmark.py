"""Methods and scores over a set of pairs."""

from functools import partial

import streamlit as st

from featcore.evaluation.benchmark.text import report_csv
from featcore.lab.ui.benchmark import runs
from featcore.lab.ui.benchmark.uploading import set_uploader
from featcore.lab.ui.state import session
from featcore.lab.ui.state.catalogue import PAIR_SOURCES, SETS
from featcore.lab.ui.widgets import controls, live, sources
from featcore.lab.ui.widgets.text import heading

heading(
    "Benchmark",
    "One pair can mislead. Run several methods over a set of pairs, or sweep one photo through a "
    "growing change to see where each breaks. You get one method and threshold to use, and a test "
    "of them on scenes that had no say in it.",
)
choices = session.choices()
with st.sidebar:
    controls.control("set", SETS.__getitem__)
    if choices["set"] == "samples":
        sources.several_samples()
    elif choices["set"] == "uploads":
        set_uploader()
        controls.control("pairs", PAIR_SOURCES.__getitem__)
    else:
        sources.photos()
        controls.control("change", str.capitalize)
    controls.methods_and_scores()
    controls.purpose()
    controls.budget()

st.button(
    "Run the benchmark", type="primary", icon=":material/play_arrow:", on_click=runs.ask_to_start
)
with st.container():
    runs.ask_about_keys()
    runs.start_if_asked()
    run = runs.shown()
live.show(runs.view(run, choices.batch_goal), on_action=partial(runs.open_row, run))
with st.sidebar:
    live.download("Results as CSV", lambda: report_csv(run.report()), "benchmark.csv")
    if run.choices["set"] == "uploads":
        database = partial(runs.database, run, choices.batch_goal)
        live.download("Matches for COLMAP", database, "database.db")
