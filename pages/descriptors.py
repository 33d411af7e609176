"""How a keypoint becomes a row of numbers."""

from functools import partial

import streamlit as st

from featcore.lab.live.descriptors import clearest
from featcore.lab.ui.state import feature_stages, session
from featcore.lab.ui.state.deferred import Deferred
from featcore.lab.ui.widgets import controls, live, sources
from featcore.lab.ui.widgets.text import heading

heading(
    "Descriptors",
    "A descriptor turns a keypoint’s surroundings into numbers that should be nearest to its "
    "partner’s. Tap a keypoint to see one being made. Then choose MOPS and the turned astronaut, "
    "and switch its steps off one at a time.",
)
with st.sidebar:
    sources.photos()
    controls.detector()
    controls.descriptor()
    controls.stand_in_note()
    controls.descriptor_parameters()
    with st.expander("Detector parameters"):
        controls.detector_parameters()
    controls.budget()

choices, pair = session.choices(), session.pair()
sources.offer_key(pair)
evaluation = session.evaluation(choices.paired_method)
before = session.evaluation(choices.plain_descriptor)
live.show(
    feature_stages.descriptors_view(evaluation, before),
    (pair.a, pair.b),
    partial(Deferred.of(evaluation).descriptor_panel, clearest(before)),
)
detector, parameters = choices.pairing.detector, choices.parameters
live.show_extra(
    partial(feature_stages.robustness_view, pair.a, detector, parameters),
    (pair.a, detector, *parameters.items()),
)
