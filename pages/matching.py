"""The matching lab."""

import streamlit as st

from featcore.exports import matches_csv
from featcore.live.view import score_slider
from featcore.ui import controls, core, live, session
from featcore.ui.text import heading

heading(
    "Matching",
    "Each keypoint of A is matched to its nearest descriptor in B, and an answer key says which "
    "matches are right. Drag the threshold to trade incorrect matches for lost correct ones, then "
    "tap a keypoint to see why it went the way it did.",
)
with st.sidebar:
    controls.photos()
    controls.method()
    controls.score()
    controls.filters()
    controls.method_parts()
    controls.budget()

choices, pair = session.choices(), session.pair()
evaluation = session.evaluation()
live.show(core.matching_view(evaluation), (pair.a, pair.b))
st.sidebar.download_button(
    "Matches as CSV",
    lambda: matches_csv(evaluation.at(choices.thresholds.get(score_slider(evaluation).name))),
    "matches.csv",
    "text/csv",
    on_click="ignore",
    icon=":material/download:",
    width="stretch",
)
