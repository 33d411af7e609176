"""Methods and scores over a set of pairs."""

from functools import partial

import streamlit as st

from featcore.evaluation.benchmark.text import report_csv
from featcore.lab.ui.benchmark import runs
from featcore.lab.ui.benchmark.pairs import take_set
from featcore.lab.ui.state import session
from featcore.lab.ui.state.catalogue import PAIR_SOURCES, SETS
from featcore.lab.ui.widgets import controls, live, sources, uploaders
from featcore.lab.ui.widgets.text import heading, plain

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
        label = "Photos, and any cameras or list of pairs"
        uploaders.uploader("set", label, take_set, accept_multiple_files=True)
        controls.control("pairs", PAIR_SOURCES.__getitem__)
    else:
        sources.photos()
        controls.control("change", str.capitalize)
    controls.methods_and_scores()
    controls.purpose()
    controls.budget()

if st.button("Run the benchmark", type="primary", icon=":material/play_arrow:"):
    runs.start("refuse")
runs.ask_about_cameras()
if "run" in st.session_state:
    run = st.session_state.run
    st.caption(plain(run.description))
    runs.finish(run)
    if run.asked != runs.question():
        st.info("The sidebar has changed since these results. Run it again to see the effect.")
else:
    st.caption(plain(runs.describe()))
    st.caption("Until you run it, here are the results of SIFT, RootSIFT and ORB on four samples.")
    run = runs.samples_run()
live.show(runs.view(run, choices.batch_goal), on_action=partial(runs.open_row, run))
with st.sidebar:
    live.download("Results as CSV", lambda: report_csv(run.report), "benchmark.csv")
    if run.chosen["set"] == "uploads":
        database = partial(runs.database, run, choices.batch_goal)
        live.download("Matches for COLMAP", database, "database.db")
