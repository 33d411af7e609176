"""The visitor's session: their choices, their uploads, and the pair that those add up to."""

from dataclasses import replace

import numpy as np
import streamlit as st

from featcore.base.arrays import Floats
from featcore.base.errors import InputError
from featcore.evaluation.results import Evaluation
from featcore.images.photo import Photo
from featcore.keys.estimation.estimate import SHAPES
from featcore.keys.kinds.answer_key import UNWANTED, AnswerKey, NoKey
from featcore.keys.kinds.clicked import MAX_PAIRS
from featcore.keys.pairs import Pair
from featcore.lab.exercises.answers import Answer
from featcore.lab.snippets import Snippet
from featcore.lab.ui.server import memory
from featcore.lab.ui.state import stages
from featcore.lab.ui.state.catalogue import FROM_SET, LEARNED, OWN, UPLOADED_METHODS
from featcore.lab.ui.state.choices import Choices
from featcore.lab.ui.state.links import from_link
from featcore.lab.ui.state.reproduce import snippet
from featcore.lab.ui.state.uploads import NOWHERE, ROLES, File, ForPair, Ids, Uploads
from featcore.matching.methods import METHODS, Method, choose_method
from featcore.samples.table import SAMPLES


def begin() -> list[str]:
    """A new visitor's choices are those in their link. Returns what is wrong with that."""
    if "choices" in st.session_state:
        return []
    st.session_state.choices, notices = from_link(st.query_params.to_dict())
    return notices


def choices() -> Choices:
    current: Choices = st.session_state.choices
    return current


def uploads() -> Uploads:
    current: Uploads = st.session_state.setdefault("uploads", Uploads())
    return current


def answers() -> list[Answer]:
    given: list[Answer] = st.session_state.setdefault("answers", [])
    return given


def pair() -> Pair:
    """Under any drawn region. Raises `InputError` while the photos are not there yet."""
    whole, (in_a, in_b) = whole_pair(), regions()
    return Pair(stages.masked(whole.a, in_a), stages.masked(whole.b, in_b), whole.key)


def whole_pair() -> Pair:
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
        places = chosen["reference"] - 1, chosen["member"] - 1
        return [photo_set[at] if at < len(photo_set) else None for at in places]
    view = chosen["view"] if SAMPLES[chosen["sample"]].views else 2
    sample = stages.sample(chosen["sample"], view)
    sides = {"a": sample.a, "b": sample.b}
    return [File.of_sample(sides[each].name, chosen["sample"], view, each) for each in sides]


def photo(file: File) -> Photo:
    """Its working copy."""
    if file.sample:
        name, view, side = file.sample
        whole = getattr(stages.sample(name, view), side)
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
        raise InputError("Add two photos. A link never carries them.")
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
        parameters = choices().parameters
        method = choose_method(name, parameters)
        if method.obstacle:  # without the host's folders
            raise InputError(f"{method.label} is not set up on this server. {LEARNED}")
        if not (limits := memory.network_limits(method)):
            return method
        lowered = " and ".join(f"{each} to {limits[each]:g}" for each in limits)
        note = f"To fit this server’s memory (FEATCORE_MEMORY_MB), it lowers {lowered}."
        return replace(choose_method(name, {**parameters, **limits}), note=note)
    if (own := uploads().of(ROLES[name], ids())) is None:
        raise InputError(
            f"Add your {ROLES[name]} for these photos in the sidebar, or choose another method."
        )
    files, metric = uploads().named_contents(own.files), choices()["metric"]
    is_reversed = own.is_reversed != own.is_swapped(ids())
    st.session_state.own_role = ROLES[name]  # for the question that a mismatch raises
    return stages.own_method(ROLES[name], files, is_reversed, whole_pair(), metric, own.mismatch)


def learned_method() -> Method | None:
    """The chosen method, if it is a network that can run."""
    method = METHODS.get(choices()["method"])
    return (
        method_named(choices()["method"])
        if method and method.needs and not method.obstacle
        else None
    )


def evaluation(method: Method | None = None) -> Evaluation:
    """The chosen method on the pair. Raises `InputError` if that leaves nothing to match."""
    current = pair()
    evaluated = stages.evaluation(
        current, method or method_named(choices()["method"]), choices().settings
    )
    if evaluated.problem:
        raise InputError(evaluated.problem)
    return evaluated


def clicked(role: str = "clicks") -> Floats:
    """A row (xa, ya, xb, yb) for each pair clicked on the present photos, in original pixels."""
    own = uploads().of(role, ids())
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


def region_corners() -> list[Floats]:
    """A's and B's, in original pixels."""
    return [xy[xy[:, 0] != NOWHERE] for xy in np.hsplit(clicked("region"), 2)]


def regions() -> list[str | None]:
    """The same, as `masked` takes them."""
    return [
        ",".join(f"{x:g}" for x in xy.flat) if len(xy) >= 3 else None for xy in region_corners()
    ]


def set_region(corners: Floats) -> None:
    """A row for each corner: 0 for A or 1 for B, then x and y in the working copy."""
    shown, corners = source_pair(), corners[:MAX_PAIRS]
    rows = np.full((len(corners), 2, 2), NOWHERE)
    for side, each in enumerate((shown.a, shown.b)):
        own = corners[:, 0] == side
        rows[own, side] = each.to_original(corners[own, 1:].clip(-1e4, 1e4)).round()
    uploads().for_pair["region"] = ForPair(ids(), clicks=tuple(rows.ravel().tolist()))


def given_key() -> ForPair | None:
    return uploads().of("key", ids()) or uploads().of("set key", ids())


def key_from_file(own: ForPair, mismatch: str) -> AnswerKey:
    source, is_swapped = source_pair(), own.is_swapped(ids())
    a, b = (source.b, source.a) if is_swapped else (source.a, source.b)
    key = stages.given_key(uploads().named_contents(own.files), a, b, mismatch)
    return stages.swapped(key) if is_swapped else key


def _key(source: Pair) -> AnswerKey:
    choice = choices()["key"]
    if choice == "none":
        return UNWANTED
    if choice == "clicked":
        return stages.clicked_key(tuple(clicked().ravel().tolist()))
    if choice == "file":
        own = given_key()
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
    chosen, given = choices(), given_key()
    own = [] if chosen["sample"] in SAMPLES else photo_files()
    is_overruled = given is not None and given.mismatch == "ignore"
    return snippet(chosen, method_named(chosen["method"]), key, own, is_overruled, regions())
