"""The controls that say which photos to match, and where their answer key comes from."""

import os
from contextlib import suppress
from dataclasses import replace
from functools import partial
from urllib.parse import urlsplit

import streamlit as st

from featcore.base.errors import InputError
from featcore.evaluation.own_methods import OwnFeatures, OwnMatches, OwnMethod
from featcore.keys.pairs import Pair
from featcore.lab.ui.state import session
from featcore.lab.ui.state.catalogue import FROM_SET, KEY_SOURCES, OWN, WARP_CONTROLS
from featcore.lab.ui.state.record import KEY
from featcore.lab.ui.widgets import uploaders
from featcore.lab.ui.widgets.controls import control
from featcore.lab.ui.widgets.live import download
from featcore.lab.ui.widgets.mismatches import ask_about_key
from featcore.lab.ui.widgets.text import plain
from featcore.matching.given.frames import spelled
from featcore.samples import downloads
from featcore.samples.table import SAMPLES

_SLOTS = {"photos": "A, or drop in both", "photo-b": "Photo B"}
LOOPBACK = ("127.0.0.1", "localhost", "::1")


def photos(with_slots: bool = True) -> None:
    """The part of the sidebar that every page has."""
    chosen = session.choices()
    offered = [name for name in SAMPLES if _is_at_hand(name) or may_download()]
    control("sample", _label, [*offered, OWN])
    with st.container():  # always there, so that the controls below keep their places and state
        if sample := SAMPLES.get(name := chosen["sample"]):
            st.caption(sample.credit)
            if not _is_at_hand(name):
                _offer_download(name)
            elif sample.views:
                control("view", options=sample.views)
    if with_slots:
        slots()


def slots(key: str = "slots") -> None:
    """Where the visitor's own two photos go."""
    chosen = session.choices()
    files = [None, None] if chosen["sample"] in SAMPLES else session.photo_files()
    shown = files[:: -1 if chosen["swap"] else 1]
    columns = st.container(key=key).columns(2, gap="xsmall", wrap=False)
    for side, (widget, label) in enumerate(_SLOTS.items()):
        with columns[side]:
            take = partial(uploaders.take_photos, side=side)
            uploaders.uploader(widget, label, take, accept_multiple_files=True, shows_refusal=False)
            if file := shown[side]:
                st.caption(plain(f"{'AB'[side]}: {file.name[:60]}"))
    for widget in _SLOTS:
        uploaders.show_refusal(widget)


def several_samples() -> None:
    control("samples", _label, filter(_is_at_hand, SAMPLES))


def own_features() -> None:
    with st.expander("Your own features or matches"):
        formats = (
            "`.npz` with keypoints_a, descriptors_a, keypoints_b and descriptors_b, CSV with the "
            "columns photo, x, y and a descriptor, or hloc's `.h5`. Or one file for each photo, "
            "which may also be COLMAP's text."
        )
        _own_method("Keypoints and descriptors", OwnFeatures, formats)
        control("metric")
        formats = (
            "`.npz` with keypoints0 and keypoints1, and perhaps matches0 and a confidence; CSV "
            "with the columns x_a, y_a, x_b, y_b and perhaps confidence; or hloc's `.h5` files."
        )
        _own_method("Matched points", OwnMatches, formats)


def _own_method(label: str, kind: type[OwnMethod], formats: str) -> None:
    role, take = kind.keyword, partial(uploaders.take_own, kind)
    uploaders.uploader(role, label, take, accept_multiple_files=True, help=formats)
    record = session.record()
    if not (given := record.pair.given.get(role)):
        return
    with suppress(InputError):  # the page itself says what is wrong
        method = session.method_named(kind.name)
        st.caption(plain(f"{method.note} {method.warning}"))
    key = f"matched-size-{role}"
    st.session_state[key] = given.matched_size
    st.text_input(
        "Matched at this size",
        key=key,
        placeholder="The photos’ own",
        help="If they were found on resized copies: 640x480, or a longer side such as 1024.",
        on_change=uploaders.attempt,
        args=(key, partial(_take_size, role, key)),
    )
    uploaders.show_refusal(key)
    swapped = replace(given, is_reversed=not given.is_reversed, mismatch="refuse")
    st.button(f"Swap A’s {role} and B’s", on_click=record.give, args=(role, swapped))
    uploaders.remover(role, given.files, record.take_away, role)


def _take_size(role: str, key: str) -> None:
    record, size = session.record(), spelled(st.session_state[key])
    record.give(role, replace(record.pair.given[role], matched_size=size, mismatch="refuse"))


def single_photos() -> None:
    control("swap")
    if st.toggle("Use the camera"):
        for side, letter in enumerate("AB"):
            # Without a resolution, the picture would be as small as the sidebar.
            camera = partial(st.camera_input, resolution="1080p")
            take = partial(uploaders.take_photos, side=side)
            uploaders.uploader(f"camera-{letter}", f"Photo {letter}", take, camera)


def answer_key() -> None:
    control("key", KEY_SOURCES.__getitem__)
    source = session.choices()["key"]
    if source == "file":
        formats = (
            "A matrix, point pairs, a disparity or flow map, or a saved key. Or cameras: a list, "
            "transforms.json, a trajectory with its intrinsics, or the files of a COLMAP model; "
            "and with them any depth maps named after the photos."
        )
        uploaders.uploader(
            "key", "Key file", uploaders.take_key, accept_multiple_files=True, help=formats
        )
        record = session.record()
        if given := record.pair.given.get(KEY):
            uploaders.remover("key", given.files, record.take_away, KEY)
        key = f"pasted {record.origin}"  # another pair's text must not stay in it
        st.text_area(
            "Or paste a matrix", key=key, max_chars=20_000, on_change=partial(_take_pasted, key)
        )
        uploaders.show_refusal("pasted")
    elif source == "warp":
        for name in WARP_CONTROLS:
            control(name)


def line_test(pair: Pair) -> None:
    """Published counts for calibrated photos test the line alone."""
    has_lines = pair.key.source == "given" and "lines" in pair.key.checks
    if has_lines or session.choices()["line_only"]:
        control("line_only")


def offer_key(pair: Pair) -> None:
    """Without a key, or with one in doubt, say what to do next."""
    chosen = session.choices()
    if ask_about_key() or pair.key.exists:
        return
    ways = {"clicked": "Click pairs", "file": "Give a key file"}
    advice = "Retake the photos with more overlap, or make a key yourself."
    if chosen["key"] in ("none", *ways):
        ways = {"auto": "Get a key automatically"} | ways
        advice = "Until there is one, matches are unjudged."
    with st.container(horizontal=True, vertical_alignment="center"):
        st.info(plain(f"{pair.key.reason} {advice}"))
        for source, label in ways.items():
            if st.button(label):
                chosen["key"] = source
                if source != "auto":
                    st.switch_page("pages/photos.py")
                st.rerun()


def key_download(pair: Pair) -> None:
    """Clicks change the key without rerunning the page, so its button is always there."""
    if pair.key.exists or session.choices()["key"] == "clicked":
        download("Download the key", pair.key.write, pair.key.file_name)


def may_download() -> bool:
    """On one's own computer, or where the host has allowed it."""
    if "FEATCORE_DOWNLOADS" in os.environ:
        return os.environ["FEATCORE_DOWNLOADS"] == "1"
    visited = urlsplit(st.context.url or "").hostname
    is_proxied = "X-Forwarded-For" in st.context.headers
    return st.get_option("server.address") in LOOPBACK and visited in LOOPBACK and not is_proxied


def _take_pasted(key: str) -> None:
    if text := st.session_state[key].strip():
        uploaders.attempt("pasted", lambda: uploaders.take_pasted_key(text))


def _label(name: str) -> str:
    return {OWN: "Your own photos", FROM_SET: "Two of your set"}.get(name) or SAMPLES[name].label


def _is_at_hand(name: str) -> bool:
    return name not in downloads.DATA_SETS or downloads.is_fetched(name)


def _offer_download(name: str) -> None:
    if not may_download():
        st.caption("The host of this server has not allowed downloads.")
    elif st.button("Download this sample", type="primary", width="stretch"):
        try:
            downloads.fetch(name, _Progress())
        except InputError as error:
            st.error(plain(str(error)))
        else:
            st.rerun()


class _Progress:
    """The part of tqdm's interface that pooch uses."""

    def __init__(self) -> None:
        self.total = self.done = 0
        self.bar = st.progress(0.0, "Connecting")

    def update(self, count: int) -> None:
        before, self.done = self.done, self.done + count
        if before >> 17 != self.done >> 17:
            self.bar.progress(
                min(self.done / (self.total or 10**7), 1), f"{self.done / 1e6:.1f} MB"
            )

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        self.reset()
