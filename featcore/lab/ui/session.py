"""The visitor's session: their choices, their uploads, and the pair that those add up to."""

import numpy as np
import streamlit as st

from featcore.base.arrays import Floats
from featcore.base.errors import InputError
from featcore.evaluation.results import Evaluation
from featcore.images.photo import Photo
from featcore.keys.answer_key import UNWANTED, AnswerKey, NoKey
from featcore.keys.clicked import MAX_PAIRS
from featcore.keys.estimation.estimate import SHAPES
from featcore.keys.pairs import Pair
from featcore.lab.ui import stages
from featcore.lab.ui.catalogue import OWN, UPLOADED_METHODS
from featcore.lab.ui.choices import Choices
from featcore.lab.ui.links import from_link
from featcore.lab.ui.text import plain
from featcore.lab.ui.uploads import Uploads
from featcore.matching.methods import Method, choose_method


def choices() -> Choices:
    """The visitor's choices, which start as those in the link they came by."""
    if "choices" not in st.session_state:
        st.session_state.choices, notices = from_link(st.query_params.to_dict())
        for notice in notices[:5]:
            st.toast(plain(f"Part of the link was ignored. {notice}"), duration="infinite")
    current: Choices = st.session_state.choices
    return current


def uploads() -> Uploads:
    current: Uploads = st.session_state.setdefault("uploads", Uploads())
    return current


def pair() -> Pair:
    """Raises `InputError` while the photos are not there yet."""
    chosen = choices()
    source = source_pair()
    a, b = (stages.within(photo, chosen["max_size"]) for photo in (source.a, source.b))
    if chosen["key"] == "warp":
        return source
    key = _key(source, a, b)
    return Pair(a, b, stages.prepared(key, a, b, chosen["line_only"]) if key.exists else key)


def source_pair() -> Pair:
    """The photos in the chosen order, with the key that they came with, if any."""
    chosen = choices()
    if chosen["sample"] == OWN:
        first, second = uploads().photos
        second = first if chosen["key"] == "warp" else second
        if first is None or second is None:
            raise InputError(
                "Add two photos in the sidebar. A link never carries them."
                if first is None
                else "Add a second photo, or choose a warp as the answer key on the Photos page."
            )
        source = Pair(first, second, UNWANTED)
    else:
        source = stages.sample(chosen["sample"], chosen["view"])
    if chosen["key"] == "warp":
        source = stages.warped_pair(stages.within(source.a, chosen["max_size"]), chosen.warp)
    return Pair(source.b, source.a, stages.swapped(source.key)) if chosen["swap"] else source


def first_photo() -> Photo:
    """Photo A, before any swap. A sweep needs no second one."""
    chosen = choices()
    if chosen["sample"] != OWN:
        return stages.sample(chosen["sample"], chosen["view"]).a
    if (photo := uploads().photos[0]) is None:
        raise InputError("Add a photo in the sidebar.")
    return photo


def method_named(name: str) -> Method:
    """Raises `MismatchError` if the visitor's own features contradict the photos."""
    if name not in UPLOADED_METHODS:
        return choose_method(name, choices().parameters)
    source, features = source_pair(), uploads().features
    if (raw := features.of(source)) is None:
        raise InputError(
            "Add your features for these photos in the sidebar, or choose another method."
        )
    raw = raw[::-1] if features.is_swapped(source) else raw
    return stages.own_method(raw, pair(), choices()["metric"], uploads().features_mismatch)


def evaluation(method: Method | None = None) -> Evaluation:
    """The chosen method on the pair. Raises `InputError` if that leaves nothing to match."""
    current = pair()
    evaluated = stages.evaluation(
        current, method or method_named(choices()["method"]), choices().settings
    )
    if evaluated.problem:
        raise InputError(evaluated.problem)
    return evaluated


def clicks() -> Floats:
    """The pairs clicked on the present photos, in pixels of their working copies."""
    source, shown = source_pair(), pair()
    clicked = uploads().clicks_on(source)
    return np.hstack([shown.a.to_working(clicked[:, :2]), shown.b.to_working(clicked[:, 2:])])


def set_clicks(points: Floats) -> None:
    """`points` alternate between A and B; a last one without its partner does not count yet."""
    source, shown = source_pair(), pair()
    whole = points[: min(len(points) // 2, MAX_PAIRS) * 2].reshape(-1, 4)
    original = np.hstack([shown.a.to_original(whole[:, :2]), shown.b.to_original(whole[:, 2:])])
    uploads().clicks.keep(source, original)


def _key(source: Pair, a: Photo, b: Photo) -> AnswerKey:
    choice = choices()["key"]
    if choice == "none":
        return UNWANTED
    if choice == "clicked":
        return stages.clicked_key(tuple(uploads().clicks_on(source).ravel().tolist()))
    if choice == "file":
        if key := uploads().key.of(source):
            return stages.swapped(key) if uploads().key.is_swapped(source) else key
        return _NOT_GIVEN
    if choice == "auto" and source.key is not UNWANTED:
        return source.key
    with st.spinner("Estimating an answer key from the photos"):
        return stages.estimate_key(a, b, choice if choice in SHAPES else None)


_NOT_GIVEN = NoKey(reason="No key file has been given for these photos yet: see the Photos page.")
