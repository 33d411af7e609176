"""A robust fit to the kept matches."""

import streamlit as st

from featcore.lab.ui.state import session, stages
from featcore.lab.ui.state.deferred import Deferred
from featcore.lab.ui.widgets import controls, live, sources
from featcore.lab.ui.widgets.text import heading
from featcore.matching.fitting import Fitter

heading(
    "Geometry",
    "A robust fit finds the one geometry that most kept matches agree on, without seeing the "
    "answer key. Release the threshold somewhere else to fit again: how many incorrect matches "
    "can it bear?",
)
with st.sidebar:
    sources.photos()
    controls.method()
    for name in Fitter.described():
        controls.control(name, controls.FIT_LABELS.__getitem__)
    with st.expander("Score and filters"):
        controls.score()
        controls.filters()
    controls.goal()
    sources.own_features()
    controls.budget()

choices, evaluation = session.choices(), session.evaluation()
sources.offer_key(evaluation.pair)
fitter = choices.fitter(evaluation.key)
live.show(
    stages.geometry_view(evaluation, stages.advise(evaluation, choices.goal, fitter), fitter),
    (evaluation.pair.a, evaluation.pair.b),
    Deferred.of(evaluation).fit_panel,
)
