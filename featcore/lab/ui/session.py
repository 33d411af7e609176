"""The visitor's session: their choices, their belongings, and the pair that those add up to."""

from dataclasses import replace

import numpy as np
import streamlit as st

from featcore.base.arrays import Floats
from featcore.base.errors import InputError
from featcore.evaluation.results import Evaluation
from featcore.features.precomputed.extractor import given_method
from featcore.images.photo import Photo
from featcore.keys.answer_key import UNWANTED, AnswerKey, NoKey
from featcore.keys.clicked import MOST
from featcore.keys.pairs import Pair
from featcore.lab.ui import stages
from featcore.lab.ui.catalogue import OWN
from featcore.lab.ui.choices import Choices
from featcore.lab.ui.links import from_link
from featcore.lab.ui.text import plain
from featcore.lab.ui.uploads import Belongings
from featcore.matching.methods import Method, choose_method


def choices() -> Choices:
    """The visitor's choices, which start as those in the link they came by."""
    if "choices" not in st.session_state:
        st.session_state.choices, notices = from_link(st.query_params.to_dict())
        for notice in notices[:5]:
            st.toast(plain(f"Part of the link was ignored. {notice}"), duration="infinite")
    current: Choices = st.session_state.choices
    return current


def belongings() -> Belongings:
    brought: Belongings = st.session_state.setdefault("belongings", Belongings())
    return brought


def pair() -> Pair:
    """Raises `InputError` while the photos are not there yet."""
    chosen = choices()
    given = source_pair()
    a, b = (stages.within(photo, chosen["max_size"]) for photo in (given.a, given.b))
    if chosen["key"] == "warp":
        return given
    return Pair(a, b, _key(given, a, b))


def source_pair() -> Pair:
    """The photos in the chosen order, with the key that they came with, if any."""
    chosen = choices()
    if chosen["sample"] == OWN:
        first, second = belongings().photos
        second = first if chosen["key"] == "warp" else second
        if first is None or second is None:
            raise InputError(
                "Add two photos in the sidebar. A link never carries them."
                if first is None
                else "Add a second photo, or choose a warp as the answer key on the Photos page."
            )
        given = Pair(first, second, UNWANTED)
    else:
        given = stages.sample(chosen["sample"], chosen["view"])
    if chosen["key"] == "warp":
        given = stages.warped_pair(stages.within(given.a, chosen["max_size"]), chosen.warp)
    return Pair(given.b, given.a, stages.swapped(given.key)) if chosen["swap"] else given


def first_photo() -> Photo:
    """Photo A, before any swap. A sweep needs no second one."""
    chosen = choices()
    if chosen["sample"] != OWN:
        return stages.sample(chosen["sample"], chosen["view"]).a
    if (photo := belongings().photos[0]) is None:
        raise InputError("Add a photo in the sidebar.")
    return photo


def method_named(name: str) -> Method:
    if name != OWN:
        return choose_method(name, choices().parameters)
    given, features = source_pair(), belongings().features
    if (keypoints := features.of(given)) is None:
        raise InputError(
            "Add your features for these photos in the sidebar, or choose another method."
        )
    return given_method(keypoints[::-1] if features.is_swapped(given) else keypoints)


def evaluation(method: Method | None = None) -> Evaluation:
    """The chosen method on the pair. Raises `InputError` if that leaves nothing to match."""
    current = pair()
    evaluated = stages.evaluation(
        current, method or method_named(choices()["method"]), choices().settings
    )
    if evaluated.problem:
        raise InputError(evaluated.problem)
    if choices()["key"] == "file" and evaluated.key_is_inverted:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(evaluated.warning)
            st.button("Invert the key", type="primary", on_click=_invert, args=(current.key,))
    return evaluated


def clicks() -> Floats:
    """The pairs clicked on the present photos, in pixels of their working copies."""
    given, shown = source_pair(), pair()
    clicked = belongings().clicks_on(given)
    return np.hstack([shown.a.to_working(clicked[:, :2]), shown.b.to_working(clicked[:, 2:])])


def set_clicks(points: Floats) -> None:
    """`points` alternate between A and B; a last one without its partner does not count yet."""
    given, shown = source_pair(), pair()
    whole = points[: min(len(points) // 2, MOST) * 2].reshape(-1, 4)
    original = np.hstack([shown.a.to_original(whole[:, :2]), shown.b.to_original(whole[:, 2:])])
    belongings().clicks.keep(given, original)


def give_key(key: AnswerKey) -> None:
    belongings().key.keep(source_pair(), key)


def _invert(key: AnswerKey) -> None:
    give_key(replace(key.swapped(), reason=f"{key.reason} Inverted at your request."))


def _key(given: Pair, a: Photo, b: Photo) -> AnswerKey:
    source = choices()["key"]
    if source == "none":
        return UNWANTED
    if source == "clicked":
        return stages.clicked_key(tuple(belongings().clicks_on(given).ravel().tolist()))
    if source == "file":
        if key := belongings().key.of(given):
            return stages.swapped(key) if belongings().key.is_swapped(given) else key
        return _NOT_GIVEN
    if source == "auto" and given.key is not UNWANTED:
        return given.key
    with st.spinner("Estimating an answer key from the photos"):
        return stages.estimate_key(a, b)


_NOT_GIVEN = NoKey(reason="No key file has been given for these photos yet: see the Photos page.")
