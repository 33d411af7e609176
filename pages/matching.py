"""The matching lab."""

import streamlit as st

from featcore.lab.ui.state import session, stages
from featcore.lab.ui.state.deferred import Deferred
from featcore.lab.ui.widgets import controls, live, sources
from featcore.lab.ui.widgets.text import heading

heading(
    "Matching",
    "Each keypoint of A is matched to its nearest descriptor in B, and an answer key says which "
    "matches are right. Drag the threshold to trade incorrect matches for lost correct ones, then "
    "tap a keypoint to see why it went the way it did.",
)
with st.sidebar:
    sources.photos()
    controls.method()
    controls.score()
    with st.container():  # its length varies, which would close the expanders below it
        controls.filters()
    downloads = st.container()
    controls.goal()
    with st.container():
        controls.method_parts()
    sources.own_features()
    controls.budget()

choices, pair = session.choices(), session.pair()
sources.offer_key(pair)
evaluation = session.evaluation()
advice, later = stages.advise(evaluation, choices.goal), Deferred.of(evaluation)
code = session.code(pair.key)
live.show(stages.matching_view(evaluation, advice, code), (pair.a, pair.b))
with downloads:
    live.download("Offline lab (HTML)", later.html, "lab.html")
    live.download("Matches as CSV", later.csv, "matches.csv")
live.download("Kept matches as a COLMAP database", later.colmap, "database.db")
