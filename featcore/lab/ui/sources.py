"""The controls that say which photos to match, and where their answer key comes from."""

import os
from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

import streamlit as st

from featcore.base.errors import InputError
from featcore.keys import clicked
from featcore.keys.pairs import Pair
from featcore.lab.ui import session, stages, uploaders
from featcore.lab.ui.catalogue import KEY_SOURCES, OWN, WARP_CONTROLS
from featcore.lab.ui.controls import control, download
from featcore.lab.ui.text import plain
from featcore.samples import downloads
from featcore.samples.table import SAMPLES

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def photos() -> None:
    """The part of the sidebar that every page has."""
    chosen = session.choices()
    offered = [name for name in SAMPLES if _is_at_hand(name) or may_download()]
    control("sample", _label, [*offered, OWN])
    name = chosen["sample"]
    if name == OWN:
        _describe_own()
    else:
        st.caption(SAMPLES[name].credit)
        if not _is_at_hand(name):
            _offer_download(name)
        elif SAMPLES[name].views:
            control("view", options=SAMPLES[name].views)
    uploaders.uploader(
        "photos", "Or drop in two of your own", uploaders.take_photos, accept_multiple_files=True
    )


def several_samples() -> None:
    control("samples", _label, filter(_is_at_hand, SAMPLES))


def own_features() -> None:
    with st.expander("Your own features"):
        control("metric")
        formats = (
            "`.npz` with keypoints_a, descriptors_a, keypoints_b and descriptors_b, or CSV with "
            "the columns photo, x, y and a descriptor. Or one file for each photo, which may also "
            "be COLMAP's text."
        )
        uploaders.uploader(
            "features",
            "Keypoints and descriptors",
            uploaders.take_features,
            accept_multiple_files=True,
            help=formats,
        )
        if session.uploads().method_names:
            _describe_features()


def _describe_features() -> None:
    features = session.uploads().features
    with suppress(InputError):  # the page itself says what is wrong
        method = session.method_named(*session.uploads().method_names)
        st.caption(plain(f"{method.note} {method.warning}"))
    if (
        features.thing
        and features.thing[0].file != features.thing[1].file
        and st.button("Swap A’s file and B’s")
    ):
        features.thing, session.uploads().features_mismatch = features.thing[::-1], "refuse"
        st.rerun()


def single_photos() -> None:
    control("swap")
    with st.expander("Replace one photo"):
        use_camera = st.toggle("Use the camera")
        for side, letter in enumerate("AB"):
            # Without a resolution, the picture would be as small as the sidebar.
            widget = (
                partial(st.camera_input, resolution="1080p") if use_camera else st.file_uploader
            )
            take = partial(uploaders.take_photos, side=side)
            uploaders.uploader(f"{letter}{use_camera}", f"Photo {letter}", take, widget)


def answer_key() -> None:
    control("key", KEY_SOURCES.__getitem__)
    source = session.choices()["key"]
    if source == "file":
        formats = "A matrix, point pairs, cameras, a disparity or flow map, or a saved key."
        uploaders.uploader("key", "Key file", uploaders.take_key, help=formats)
        st.text_area("Or paste a matrix", key="pasted", on_change=_take_pasted, max_chars=20_000)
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
    """Without a key, say what to do next."""
    chosen = session.choices()
    if pair.key.exists:
        return
    ways = {"clicked": "Click pairs", "file": "Give a key file"}
    advice = "Retake the photos with more overlap, or make a key yourself."
    if chosen["key"] in ("none", *ways):
        ways, advice = (
            {"auto": "Get a key automatically"} | ways,
            "Until there is one, matches are unjudged.",
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.info(plain(f"{pair.key.reason} {advice}"))
        for source, label in ways.items():
            if st.button(label):
                chosen["key"] = source
                if source != "auto":
                    st.switch_page("pages/photos.py")
                st.rerun()


def key_download(pair: Pair) -> None:
    """Clicks change the key without rerunning the page, so that one is fitted on download."""
    source, uploads = session.source_pair(), session.uploads()
    is_clicked = session.choices()["key"] == "clicked"

    def content() -> bytes:
        clicks = tuple(uploads.clicks_on(source).ravel().tolist())
        return (stages.clicked_key(clicks) if is_clicked else pair.key).write()

    if is_clicked or pair.key.exists:
        name = clicked.FILE_NAME if is_clicked else pair.key.file_name
        download("Download the key", content, name)


def may_download() -> bool:
    """On one's own computer, or where the host has allowed it."""
    if "FEATCORE_DOWNLOADS" in os.environ:
        return os.environ["FEATCORE_DOWNLOADS"] == "1"
    visited = urlsplit(st.context.url or "").hostname
    is_proxied = "X-Forwarded-For" in st.context.headers
    return st.get_option("server.address") in LOOPBACK and visited in LOOPBACK and not is_proxied


def _take_pasted() -> None:
    if text := st.session_state.pasted.strip():
        uploaders.attempt(
            "pasted", lambda: uploaders.take_key_content(text.encode(), "the pasted text")
        )


def _label(name: str) -> str:
    return "Your own photos" if name == OWN else SAMPLES[name].label


def _is_at_hand(name: str) -> bool:
    return name not in downloads.DATA_SETS or downloads.is_fetched(name)


def _describe_own() -> None:
    chosen, own = session.choices(), session.uploads().photos
    for letter, photo in zip("AB", own[::-1] if chosen["swap"] else own, strict=True):
        if photo:
            is_short = max(photo.size) < min(chosen["max_size"], max(photo.original_size))
            advice = f" (kept at {max(photo.size)} px; add it again for more)" if is_short else ""
            st.caption(plain(f"{letter}: {photo.name[:60]}{advice}"))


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
