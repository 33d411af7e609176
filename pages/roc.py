"""Methods and scores compared by their curves."""

import streamlit as st

from featcore.lab.ui.state import session, stages
from featcore.lab.ui.widgets import controls, live, sources
from featcore.lab.ui.widgets.text import heading

EXERCISE = {"methods": ("harris-window", "harris-mops"), "scores": ("ratio", "relative")}

heading(
    "ROC",
    "Each curve is one method and score at every threshold: the nearer the top, the better it "
    "tells correct matches from incorrect ones. Drag the threshold and see how differently the "
    "same value treats each method.",
)
with st.sidebar:
    sources.photos()
    controls.methods_and_scores()
    st.button(
        "The exercise’s four curves",
        help="Harris with the raw window and with MOPS, each by ratio and relative distance.",
        on_click=session.choices().update,
        args=(EXERCISE,),
        width="stretch",
    )
    controls.filters(with_ratio_cut=True)
    sources.own_features()
    controls.budget()

choices, pair = session.choices(), session.pair()
sources.offer_key(pair)
# The method and score of the other pages come first, so that the slider holds their threshold.
names = sorted(choices["methods"], key=lambda name: name != choices["method"])
scores = sorted(choices["scores"], key=lambda name: name != choices["score"])
if names and scores:
    methods = tuple(session.method_named(name) for name in names)
    live.show(stages.roc_view(pair, methods, tuple(scores), choices.settings))
else:
    st.info("Choose at least one method and one score in the sidebar.")
