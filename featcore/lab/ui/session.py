"""The visitor's session: their choices, their uploads, and the pair that those add up to."""

from dataclasses import replace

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
from featcore.lab.exercises.answers import Answer
from featcore.lab.snippets import Snippet
from featcore.lab.ui import stages
from featcore.lab.ui.catalogue import FROM_SET, OWN, UPLOADED_METHODS
from featcore.lab.ui.choices import Choices
from featcore.lab.ui.links import from_link
from featcore.lab.ui.reproduce import snippet
from featcore.lab.ui.text import plain
from featcore.lab.ui.uploads import SAMPLE, File, ForPair, Ids, Uploads
from featcore.matching.methods import Method, choose_method
from featcore.samples.table import SAMPLES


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


def answers() -> list[Answer]:
    given: list[Answer] = st.session_state.setdefault("answers", [])
    return given


def pair() -> Pair:
    """Raises `InputError` while the photos are not there yet."""
    chosen, source = choices(), source_pair()
    if chosen["key"] == "warp":
        return source
    key = _key(source)
    key = stages.prepared(key, source.a, source.b, chosen["line_only"]) if key.exists else key
    return replace(source, key=key)


def photo_files() -> list[File | None]:
    """Photos A and B, before any warp or swap."""
    chosen, photo_set = choices(), uploads().photo_set
    if chosen["sample"] == OWN:
        return uploads().photos
    if chosen["sample"] == FROM_SET:
        return [photo_set[at] if at < len(photo_set) else None for at in (0, chosen["member"] - 1)]
    view = chosen["view"] if SAMPLES[chosen["sample"]].views else 2
    sample = stages.sample(chosen["sample"], view)
    ids = (f"{SAMPLE}{chosen['sample']}:{view}:{side}" for side in "ab")
    return [File(each.name, next(ids)) for each in (sample.a, sample.b)]


def photo(file: File) -> Photo:
    """Its working copy."""
    if file.id.startswith(SAMPLE):
        _, name, view, side = file.id.split(":")
        whole = getattr(stages.sample(name, int(view)), "a" if side == "a" else "b")
    else:
        whole = uploads().photo(file, choices()["max_size"])
    named = whole if whole.name == file.name else replace(whole, name=file.name)
    return stages.within(named, choices()["max_size"])


def _shown_files() -> tuple[File, File]:
    """Before any swap. Under a warp, both are the photo that is warped."""
    chosen, (first, second) = choices(), photo_files()
    if chosen["key"] == "warp":
        first = second = second if chosen["warped"] == "b" else first
    if first is None and second is None:
        raise InputError("Add two photos in the sidebar. A link never carries them.")
    if first is None or second is None:
        raise InputError(
            "Add a second photo, or choose a warp as the answer key on the Photos page."
        )
    return first, second


def ids() -> Ids:
    """Of the photos as they are shown. Unlike their digests, these outlast the working size."""
    chosen, (first, second) = choices(), _shown_files()
    warp = f" {chosen.warp} {chosen['max_size']}" if chosen["key"] == "warp" else ""
    return (second.id + warp, first.id) if chosen["swap"] else (first.id, second.id + warp)


def source_pair() -> Pair:
    """The working copies in the chosen order, with the key that they came with, if any."""
    chosen, (a, b) = choices(), map(photo, _shown_files())
    if chosen["key"] == "warp":
        source = stages.warped_pair(a, chosen.warp)
    elif sample := SAMPLES.get(chosen["sample"]):
        source = Pair(
            a, b, stages.sample(chosen["sample"], chosen["view"] if sample.views else 2).key
        )
    else:
        source = Pair(a, b, UNWANTED)
    return Pair(source.b, source.a, stages.swapped(source.key)) if chosen["swap"] else source


def first_photo() -> Photo:
    """Photo A, before any swap. A sweep needs no second one."""
    if (file := photo_files()[0]) is None:
        raise InputError("Add a photo in the sidebar.")
    return photo(file)


def method_named(name: str) -> Method:
    """Raises `MismatchError` if the visitor's own features contradict the photos."""
    if name not in UPLOADED_METHODS:
        return choose_method(name, choices().parameters)
    if (own := uploads().of("features", ids())) is None:
        raise InputError(
            "Add your features for these photos in the sidebar, or choose another method."
        )
    files = tuple((each.name, uploads().content(each)) for each in own.files)
    is_reversed = own.is_reversed != own.is_swapped(ids())
    return stages.own_method(files, is_reversed, pair(), choices()["metric"], own.mismatch)


def evaluation(method: Method | None = None) -> Evaluation:
    """The chosen method on the pair. Raises `InputError` if that leaves nothing to match."""
    current = pair()
    evaluated = stages.evaluation(
        current, method or method_named(choices()["method"]), choices().settings
    )
    if evaluated.problem:
        raise InputError(evaluated.problem)
    return evaluated


def clicked() -> Floats:
    """A row (xa, ya, xb, yb) for each pair clicked on the present photos, in original pixels."""
    own = uploads().of("clicks", ids())
    rows = np.reshape(own.clicks if own else (), (-1, 4))
    return np.roll(rows, 2 if own and own.is_swapped(ids()) else 0, axis=1)


def clicks() -> Floats:
    """The same, in pixels of the working copies."""
    shown, rows = source_pair(), clicked()
    return np.hstack([shown.a.to_working(rows[:, :2]), shown.b.to_working(rows[:, 2:])])


def set_clicks(points: Floats) -> None:
    """`points` alternate between A and B; a last one without its partner does not count yet."""
    shown, whole = source_pair(), points[: min(len(points) // 2, MAX_PAIRS) * 2].reshape(-1, 4)
    original = np.hstack([shown.a.to_original(whole[:, :2]), shown.b.to_original(whole[:, 2:])])
    uploads().for_pair["clicks"] = ForPair(ids(), clicks=tuple(original.ravel().tolist()))


def key_from_file(own: ForPair, mismatch: str) -> AnswerKey:
    source, (file,), is_swapped = source_pair(), own.files, own.is_swapped(ids())
    a, b = (source.b, source.a) if is_swapped else (source.a, source.b)
    key = stages.given_key(uploads().content(file), file.name, a, b, mismatch)
    return stages.swapped(key) if is_swapped else key


def _key(source: Pair) -> AnswerKey:
    choice = choices()["key"]
    if choice == "none":
        return UNWANTED
    if choice == "clicked":
        return stages.clicked_key(tuple(clicked().ravel().tolist()))
    if choice == "file":
        own = uploads().of("key", ids())
        return (
            key_from_file(own, "mend" if own.mismatch == "mend" else "ignore")
            if own
            else _NOT_GIVEN
        )
    if choice == "auto" and source.key is not UNWANTED:
        return source.key
    with st.spinner("Estimating an answer key from the photos"):
        return stages.estimate_key(source.a, source.b, choice if choice in SHAPES else None)


_NOT_GIVEN = NoKey(reason="No key file has been given for these photos yet: see the Photos page.")


def code(key: AnswerKey) -> Snippet:
    chosen, given = choices(), uploads().of("key", ids())
    own = [] if chosen["sample"] in SAMPLES else photo_files()
    is_overruled = given is not None and given.mismatch == "ignore"
    return snippet(chosen, method_named(chosen["method"]), key, own, is_overruled)
