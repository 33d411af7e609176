"""How keypoints are found."""

from functools import partial

import streamlit as st

from featcore.lab.ui.state import feature_stages, session
from featcore.lab.ui.widgets import controls, live, sources
from featcore.lab.ui.widgets.text import heading

heading(
    "Detection",
    "A detector picks points that it can find again in another photo. Drag the threshold to keep "
    "more or fewer, step through the stages, and tap a keypoint, an edge and a flat spot to "
    "compare them. Each detector shows its own workings.",
)
with st.sidebar:
    sources.photos()
    controls.detector()
    controls.stand_in_note()
    controls.control("tolerance")
    with st.expander("Detector parameters"):
        controls.detector_parameters(with_threshold=False)
    controls.budget()

choices, pair = session.choices(), session.pair()
sources.offer_key(pair)
pairing, settings = choices.pairing, choices.settings
detecting = pair, pairing.detector_name, pairing.detector, settings
found = feature_stages.detection(*detecting)
live.show(
    feature_stages.detection_view(found, choices["stage"], choices["level"]),
    (pair.a, pair.b),
    partial(feature_stages.spot_panel, *detecting),
    rerun_on_release=feature_stages.is_adaptive(pairing.detector),
)
learned, fixed = session.learned_method(), feature_stages.without_thresholds(choices.parameters)
live.show_extra(
    partial(feature_stages.repeatability_view, pair, fixed, settings, learned),
    (pair, *fixed.items(), settings, learned),
)
