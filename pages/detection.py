"""How keypoints are found."""

from functools import partial

import streamlit as st

from featcore.detectors.harris import HarrisDetector
from featcore.ui import controls, live, session, sources, teaching
from featcore.ui.text import heading

heading(
    "Detection",
    "A detector picks points that it can find again in another photo. Drag the threshold to keep "
    "more or fewer, step through the stages, and tap a corner, an edge and a flat spot to compare "
    "them. Choose Harris to follow it from the gradients up.",
)
with st.sidebar:
    sources.photos()
    controls.detector()
    controls.control("tolerance")
    with st.expander("Detector parameters"):
        controls.detector_parameters(with_threshold=False)
    controls.budget()

choices, pair = session.choices(), session.pair()
method, settings = choices.method, choices.settings
harris = teaching.harris_for(method.detector, choices.parameters)
live.show(
    teaching.detection_view(
        pair,
        method.detector_name,
        method.detector,
        harris,
        settings,
        choices["stage"],
        choices["level"],
    ),
    (pair.a, pair.b),
    partial(teaching.pixel_panel, pair, harris, isinstance(method.detector, HarrisDetector)),
    rerun_on_release=teaching.is_adaptive(method.detector),
)
with st.spinner("Comparing the detectors"):
    comparison = teaching.repeatability_view(pair, choices.parameters, settings)
live.show_extra(comparison)
