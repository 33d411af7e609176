"""The sidebar's widgets, each derived from the description of its parameter."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import streamlit as st

from featcore.features.table import DESCRIPTORS, DETECTORS, PRESETS
from featcore.lab.ui.state.catalogue import (
    ALL_METHODS,
    CONTROLS,
    PURPOSES,
    method_label,
    ready_methods,
    scores_of,
)
from featcore.lab.ui.state.session import choices, record
from featcore.matching.methods import METHODS
from featcore.matching.scores import SCORES

MAX_SLIDER_STEPS = 100
AIM_LABELS = {
    "precision": "A target precision",
    "f1": "The best F1",
    "geometry": "Accurate geometry",
}
FIT_LABELS = {
    "auto": "As suits the key",
    "homography": "Homography",
    "fundamental": "Fundamental matrix",
    "magsac": "MAGSAC",
    "ransac": "RANSAC",
}


def control(
    name: str, label_of: Callable[[Any], str] = str, options: Iterable[Any] | None = None
) -> None:
    """Draw the widget for one choice. `Choices` holds the value, so it outlives the widget."""
    parameter, key, chosen = CONTROLS[name], f"control:{name}", choices()
    value: Any = list(chosen[name]) if isinstance(parameter.default, tuple) else chosen[name]
    # Setting it on every run would undo the input that came while the run was under way.
    if st.session_state.get(key, value) != value:
        st.session_state[key] = value

    def adopt() -> None:
        record().choose({name: st.session_state[key]})

    common: dict[str, Any] = {"key": key, "help": parameter.help or None, "on_change": adopt}
    if parameter.choices:
        current = value if isinstance(value, list) else [value]
        offered = list(dict.fromkeys([*(options or parameter.choices), *current]))
        select: Any = {list: st.multiselect, int: st.select_slider}.get(type(value), st.selectbox)
        if isinstance(value, list):
            common |= {"default": value, "max_selections": parameter.limit}
        else:
            common |= (
                {"value": value} if isinstance(value, int) else {"index": offered.index(value)}
            )
        select(parameter.label, offered, format_func=label_of, **common)
    elif parameter.between:
        low, high, step = map(type(value), (*parameter.between, parameter.step or 1))
        number = st.slider if (high - low) / step <= MAX_SLIDER_STEPS else st.number_input
        digits = "%g" if isinstance(value, float) else "%d"
        number(parameter.label, low, high, value, step=step, format=digits, **common)
    else:
        st.toggle(parameter.label, value, **common)


def method() -> None:
    control("method", method_label, (*ready_methods(), *record().own_methods))


def score() -> None:
    control("score", score_label, scores_of(choices()["method"]))


def score_label(name: str) -> str:
    return SCORES[name].label


def filters(with_ratio_cut: bool = False) -> None:
    for name in ("mutual", "overlap_only", "tolerance"):
        control(name)
    has_ratio = "ratio" in scores_of(choices()["method"])
    is_beside_another_score = has_ratio and choices()["score"] != "ratio"
    if with_ratio_cut or is_beside_another_score or choices()["ratio_cut"] < 1:
        control("ratio_cut")


def methods_and_scores() -> None:
    pairings = (name for name in ALL_METHODS if name not in METHODS)
    control("methods", method_label, (*ready_methods(), *record().own_methods, *pairings))
    control("scores", score_label)


def purpose() -> None:
    with st.expander("Aim"):
        control("purpose", PURPOSES.__getitem__)
        if choices()["purpose"] in ("auto", "precision"):
            control("target")


def goal() -> None:
    with st.expander("Threshold advice"):
        control("aim", AIM_LABELS.__getitem__)
        if choices()["aim"] == "precision":
            control("target")


def detector() -> None:
    control("detector", lambda name: DETECTORS[name].label)


def descriptor() -> None:
    control("descriptor", lambda name: DESCRIPTORS[name].label)


def stand_in_note() -> None:
    """For the pages that take a method apart."""
    if not choices().has_parts:
        st.caption(f"{method_label(choices()['method'])} has no stages to show, so SIFT stands in.")


def detector_parameters(with_threshold: bool = True) -> None:
    chosen = choices().pairing
    names = chosen.detector.named(chosen.detector_name)
    if chosen.detector_name == "harris":
        _preset("Use the exercise’s settings", PRESETS["exercise"])
    for name in names:
        if with_threshold or not name.endswith(".threshold"):
            control(name)
    _preset("Reset", {name: CONTROLS[name].default for name in names})


def descriptor_parameters() -> None:
    chosen = choices().pairing
    for name in chosen.descriptor.named(chosen.descriptor_name):
        control(name)


def method_parts() -> None:
    method = METHODS.get(choices()["method"])
    own, paired = method.parameters() if method else (), choices().pairing.parameters()
    if others := [name for name in own if name not in paired]:
        with st.expander("Method parameters"):
            for name in others:
                control(name)
    if not choices().has_parts:
        return
    with st.expander("Detector parameters"):
        detector()
        detector_parameters()
    with st.expander("Descriptor parameters"):
        descriptor()
        descriptor_parameters()


def _preset(label: str, values: Mapping[str, object]) -> None:
    st.button(label, on_click=choices().update, args=(values,), width="stretch")


def budget() -> None:
    with st.expander("Keypoints and size"):
        for name in ("max_keypoints", "max_size", "distinct"):
            control(name)
