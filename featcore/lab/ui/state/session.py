"""The visitor's session: their choices, their uploads, and the pair that those add up to."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import streamlit as st

from featcore.base.arrays import Floats
from featcore.base.errors import InputError
from featcore.evaluation.own_methods import OWN_METHODS, OwnMethod
from featcore.evaluation.request import Prepared, Request, prepare
from featcore.evaluation.results import Evaluation
from featcore.images.photo import Photo
from featcore.keys.kinds.answer_key import AnswerKey, NoKey
from featcore.keys.kinds.clicked import MAX_PAIRS
from featcore.keys.pairs import Pair
from featcore.keys.sources import ForSwapped, KeySource, is_estimated
from featcore.lab.exercises.answers import Answer
from featcore.lab.snippets import Snippet
from featcore.lab.ui.server.networks import fitted, networks
from featcore.lab.ui.state import stages
from featcore.lab.ui.state.catalogue import FROM_SET, LEARNED, OWN
from featcore.lab.ui.state.choices import Choices
from featcore.lab.ui.state.links import from_link
from featcore.lab.ui.state.reproduce import snippet
from featcore.lab.ui.state.uploads import NOWHERE, File, ForPair, Ids, Uploads
from featcore.matching.method import Method
from featcore.matching.methods import METHODS, choose_method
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
    return _prepared().pair


def whole_pair() -> Pair:
    return Pair(*photos(), pair().key)


def _prepared() -> Prepared:
    key, mismatch = _key()
    request = Request(*photos(), key, mismatch, regions(), _own_methods(), choices().settings)
    request = replace(request, witnesses=networks())
    notice = "Estimating an answer key from the photos"
    with st.spinner(notice) if is_estimated(key) else nullcontext():
        return prepare(stages.runner(), request)


def photo_files() -> list[File | None]:
    """Photos A and B, before any warp or swap."""
    chosen, photo_set = choices(), uploads().photo_set
    if chosen["sample"] == OWN:
        return uploads().photos
    if chosen["sample"] == FROM_SET:
        places = chosen["reference"] - 1, chosen["member"] - 1
        return [photo_set[at] if at < len(photo_set) else None for at in places]
    sample = stages.sample(*chosen.sample)
    return [File.of_sample(getattr(sample, side).name, *chosen.sample, side) for side in "ab"]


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


def photos() -> tuple[Photo, Photo]:
    """The working copies, as they are shown."""
    chosen, (a, b) = choices(), map(photo, _shown_files())
    b = stages.warped_pair(a, chosen.warp).b if chosen["key"] == "warp" else b
    return (b, a) if chosen["swap"] else (a, b)


def first_photo() -> Photo:
    """Photo A, before any swap. A sweep needs no second one."""
    if (file := photo_files()[0]) is None:
        raise InputError("Add a photo in the sidebar.")
    return photo(file)


def method_named(name: str) -> Method:
    """Raises `MismatchError` if the visitor's own features contradict the photos."""
    if name not in OWN_METHODS:
        method = choose_method(name, choices().parameters)
        if method.obstacle:  # without the host's folders
            raise InputError(f"{method.label} is not set up on this server. {LEARNED}")
        return fitted(method)
    role = st.session_state.own_role = OWN_METHODS[name].keyword  # for a mismatch's question
    if (own := uploads().of(role, ids())) is None:
        raise InputError(
            f"Add your {role} for these photos in the sidebar, or choose another method."
        )
    uploads().opened(own.files)  # which says why, if one is not here
    return _prepared().own[name]()


def _own_methods() -> tuple[OwnMethod, ...]:
    """A file that the browser has lost costs only its own method."""
    found = ((kind, uploads().of(kind.keyword, ids())) for kind in OWN_METHODS.values())
    return tuple(
        kind(
            source=uploads().opened(own.files),
            swap=own.is_reversed != own.is_swapped(ids()),
            mismatch=own.mismatch,
            metric=choices()["metric"],
            matched_size=",".join(
                own.matched_size.split(",")[:: -1 if own.is_swapped(ids()) else 1]
            ),
        )
        for kind, own in found
        if own and uploads().lost.isdisjoint(each.id for each in own.files)
    )


def learned_method() -> Method | None:
    """The chosen method, if it is a network that can run."""
    method = METHODS.get(name := choices()["method"])
    return method_named(name) if method and method.needs and not method.obstacle else None


def evaluation(method: Method | None = None) -> Evaluation:
    """The chosen method on the pair. Raises `InputError` if that leaves nothing to match."""
    method = method or method_named(choices()["method"])
    evaluated = stages.evaluation(pair(), method, choices().settings)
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
    (a, b), rows = photos(), clicked()
    return np.hstack([a.to_working(rows[:, :2]), b.to_working(rows[:, 2:])])


def set_clicks(points: Floats) -> None:
    """`points` alternate between A and B; a last one without its partner does not count yet."""
    (a, b), whole = photos(), points[: min(len(points) // 2, MAX_PAIRS) * 2].reshape(-1, 4)
    original = np.hstack([a.to_original(whole[:, :2]), b.to_original(whole[:, 2:])])
    uploads().for_pair["clicks"] = ForPair(ids(), clicks=tuple(original.ravel().tolist()))


def region_corners() -> list[Floats]:
    """A's and B's, in original pixels."""
    return [xy[xy[:, 0] != NOWHERE] for xy in np.hsplit(clicked("region"), 2)]


def regions() -> tuple[str | None, str | None]:
    """The same, as `masked` takes them."""
    a, b = (
        ",".join(f"{x:g}" for x in xy.flat) if len(xy) >= 3 else None for xy in region_corners()
    )
    return a, b


def set_region(corners: Floats) -> None:
    """A row for each corner: 0 for A or 1 for B, then x and y in the working copy."""
    corners = corners[:MAX_PAIRS]
    rows = np.full((len(corners), 2, 2), NOWHERE)
    for side, each in enumerate(photos()):
        own = corners[:, 0] == side
        rows[own, side] = each.to_original(corners[own, 1:].clip(-1e4, 1e4)).round()
    uploads().for_pair["region"] = ForPair(ids(), clicks=tuple(rows.ravel().tolist()))


def given_key() -> ForPair | None:
    return uploads().of("key", ids()) or uploads().of("set key", ids())


def check_key(own: ForPair) -> None:
    """Raises `InputError` if these files make no key, or one that contradicts the photos."""
    settings = replace(choices().settings, line_only=True)
    prepare(stages.runner(), Request(*photos(), _files_of(own), masks=regions(), settings=settings))


def _files_of(own: ForPair) -> KeySource:
    files = uploads().opened(own.files)
    return ForSwapped(files) if own.is_swapped(ids()) else files


def _key() -> tuple[KeySource, str]:
    """With what to do on a contradiction. Only a file can hold one, and `check_key` has asked."""
    chosen, choice = choices(), choices()["key"]
    if choice == "file" and (own := given_key()):
        return _files_of(own), "mend" if own.mismatch == "mend" else "ignore"
    if choice == "clicked":
        return stages.clicked_key(tuple(clicked().ravel().tolist()), photos()[1]), "ignore"
    if choice == "warp":
        known = stages.warped_pair(photo(_shown_files()[0]), chosen.warp).key
    elif choice == "auto" and chosen["sample"] in SAMPLES:
        known = stages.sample(*chosen.sample).key
    else:
        return {"file": _NOT_GIVEN, "auto": None, "estimated": None}.get(choice, choice), "ignore"
    return ForSwapped(known) if chosen["swap"] else known, "ignore"


_NOT_GIVEN = NoKey(reason="No key file has been given for these photos yet: see the Photos page.")


def code(key: AnswerKey) -> Snippet:
    chosen, given = choices(), given_key()
    own = [] if chosen["sample"] in SAMPLES else photo_files()
    is_overruled = given is not None and given.mismatch == "ignore"
    found = snippet(chosen, method_named(chosen["method"]), key, own, is_overruled, regions())
    return replace(found, is_for_windows="Windows" in st.context.headers.get("User-Agent", ""))
