"""The visitor's session: their record, their uploads, and the pair that those add up to."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import replace

import numpy as np
import streamlit as st

from featcore.base.arrays import Floats
from featcore.base.errors import InputError
from featcore.base.files import Upload
from featcore.evaluation.own_methods import OWN_METHODS, OwnMethod
from featcore.evaluation.request import Prepared, Request, prepare
from featcore.evaluation.results import Evaluation
from featcore.images.photo import Photo
from featcore.keys.checking.fit import MismatchError
from featcore.keys.kinds.answer_key import AnswerKey, NoKey
from featcore.keys.kinds.clicked import MAX_PAIRS
from featcore.keys.pairs import Pair
from featcore.keys.sources import ForSwapped, KeySource, is_estimated
from featcore.lab.snippets import Snippet
from featcore.lab.ui.server.networks import fitted, networks
from featcore.lab.ui.state import stages
from featcore.lab.ui.state.catalogue import FROM_SET, LEARNED
from featcore.lab.ui.state.choices import Choices
from featcore.lab.ui.state.links import from_address
from featcore.lab.ui.state.photo_set import PhotoSet, photo_set
from featcore.lab.ui.state.record import DOUBTED_KEY, KEY, Given, Points, Record
from featcore.lab.ui.state.reproduce import snippet
from featcore.lab.ui.state.uploads import File, Uploads
from featcore.matching.method import Method
from featcore.matching.methods import METHODS, choose_method
from featcore.samples.table import SAMPLES

_other_choices: ContextVar[Choices | None] = ContextVar("other_choices", default=None)


def begin() -> None:
    """A new visitor's record starts from their link."""
    if "record" not in st.session_state:
        st.session_state.record, notices = from_address(st.query_params.to_dict())
        for notice in notices[:5]:
            notify(f"Part of the link was ignored. {notice}")


def notify(notice: str) -> None:
    """It is shown at the start of a run of the page, until it is dismissed."""
    st.session_state.setdefault("notices", []).append(notice)


def record() -> Record:
    current: Record = st.session_state.record
    return replace(current, choices=other) if (other := _other_choices.get()) else current


@contextmanager
def under(other: Choices) -> Iterator[None]:
    """For reading the record as it would be with these choices."""
    with _other_choices.set(other):
        yield


def choices() -> Choices:
    return record().choices


def uploads() -> Uploads:
    current: Uploads = st.session_state.setdefault("uploads", Uploads())
    return current


def pair() -> Pair:
    """Under any drawn region. Raises `InputError` while the photos are not there yet."""
    return _prepared().pair


def whole_pair() -> Pair:
    return Pair(*photos(), pair().key)


def _prepared() -> Prepared:
    request = Request(*photos(), None, "ignore", regions(), _own_methods(), choices().settings)
    request = _with_key(replace(request, witnesses=networks()))
    notice = "Estimating an answer key from the photos"
    with st.spinner(notice) if is_estimated(request.key) else nullcontext():
        return prepare(stages.runner(), request)


def photo_files() -> list[File | None]:
    """Photos A and B, before any warp or swap."""
    return [
        each and replace(each, name=each.name or photo(each).name)
        for each in record().chosen_photos
    ]


def photo(file: File) -> Photo:
    """Its working copy."""
    if file.sample:
        name, view, side = file.sample
        whole = getattr(stages.sample(name, view), side)
    else:
        whole = uploads().photo(file, choices()["max_size"])
    named = whole if file.name in ("", whole.name) else replace(whole, name=file.name)
    return stages.within(named, choices()["max_size"])


def photos() -> tuple[Photo, Photo]:
    """The working copies, as they are shown."""
    chosen, (a, b) = choices(), map(photo, record().shown_photos())
    b = stages.warped_pair(a, chosen.warp).b if chosen["key"] == "warp" else b
    return (b, a) if chosen["swap"] else (a, b)


def first_photo() -> Photo:
    """Photo A, before any swap. A sweep needs no second one."""
    if (file := record().chosen_photos[0]) is None:
        raise InputError("Add a photo in the sidebar.")
    return photo(file)


def own_set(choice: str | None = None) -> PhotoSet:
    """`choice` says which pairs, if not the visitor's own choice."""
    work, chosen = record(), choices()
    if len(work.set_photos) < 2:
        raise InputError("Add two or more photos in the sidebar of the Benchmark page.")
    files = {str(role): uploads().opened(each) for role, each in sorted(work.set_files.items())}
    photos, choice = tuple(map(photo, work.set_photos)), choice or chosen["pairs"]
    return photo_set(photos, choice, work.set_mismatch, chosen["max_size"], **files)


def method_named(name: str) -> Method:
    """Raises `MismatchError` if the visitor's own features contradict the photos."""
    if name not in OWN_METHODS:
        method = choose_method(name, choices().parameters)
        if method.obstacle:  # without the host's folders
            raise InputError(f"{method.label} is not set up on this server. {LEARNED}")
        return fitted(method)
    role = st.session_state.own_role = OWN_METHODS[name].keyword  # for a mismatch's question
    if (own := record().pair.given.get(role)) is None:
        raise InputError(
            f"Add your {role} for these photos in the sidebar, or choose another method."
        )
    uploads().opened(own.files)  # which says why, if one is not here
    return _prepared().own[name]()


def _own_methods() -> tuple[OwnMethod, ...]:
    """A file that the browser has lost costs only its own method."""
    found = ((kind, record().pair.given.get(kind.keyword)) for kind in OWN_METHODS.values())
    return tuple(
        own_method(kind, given, uploads().opened(given.files), choices()["metric"])
        for kind, given in found
        if given and uploads().lost.isdisjoint(each.id for each in given.files)
    )


def own_method(
    kind: type[OwnMethod], given: Given, files: tuple[Upload, ...], metric: str
) -> OwnMethod:
    size = ",".join(given.matched_size.split(",")[:: -1 if given.is_swapped else 1])
    swap = given.is_reversed != given.is_swapped
    return kind(source=files, swap=swap, mismatch=given.mismatch, metric=metric, matched_size=size)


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


def clicks() -> Floats:
    """A row (xa, ya, xb, yb) for each clicked pair, in pixels of the working copies."""
    sides = zip(photos(), record().pair.clicks, strict=True)
    return np.hstack([each.to_working(np.reshape(xy, (-1, 2))) for each, xy in sides])


def set_clicks(points: Floats) -> None:
    """`points` alternate between A and B; a last one without its partner does not count yet."""
    (a, b), whole = photos(), points[: min(len(points) // 2, MAX_PAIRS) * 2]
    clicks = _original(a, whole[::2], 2), _original(b, whole[1::2], 2)
    record().pair = replace(record().pair, clicks=clicks)


def set_region(corners: Floats) -> None:
    """A row for each corner: 0 for A or 1 for B, then x and y in the working copy."""
    sides, xy = corners[:MAX_PAIRS, 0], corners[:MAX_PAIRS, 1:]
    a, b = (_original(each, xy[sides == side], 0) for side, each in enumerate(photos()))
    record().pair = replace(record().pair, regions=(a, b))


def _original(photo: Photo, xy: Floats, decimals: int) -> Points:
    """Rounded, to be short in a link."""
    rows = photo.to_original(xy.clip(-1e4, 1e4)).round(decimals).tolist()
    return tuple((x, y) for x, y in rows)


def regions() -> tuple[str | None, str | None]:
    """As `masked` takes them."""
    a, b = (
        ",".join(f"{round(x, 2):g},{round(y, 2):g}" for x, y in corners)
        if len(corners) >= 3
        else None
        for corners in record().pair.regions
    )
    return a, b


def given_keys() -> list[Given]:
    """The latest first."""
    return [each for role in (DOUBTED_KEY, KEY) if (each := record().pair.given.get(role))]


def given_key() -> Given | None:
    return next((each for each in given_keys() if not contradiction(each)), None)


def key_doubt() -> MismatchError | None:
    """If the latest key file is not the one in use, and should be."""
    is_wanted = choices()["key"] == "file" and given_keys()
    return contradiction(given_keys()[0]) if is_wanted else None


def contradiction(given: Given) -> MismatchError | None:
    key, max_size = _files_of(given), choices()["max_size"]
    return stages.contradiction(*photos(), key, given.mismatch, max_size, regions())


def _files_of(given: Given) -> KeySource:
    files = uploads().opened(given.files)
    return ForSwapped(files) if given.is_swapped else files


def _with_key(request: Request) -> Request:
    chosen, choice = choices(), choices()["key"]
    if choice == "file":
        if given := given_key():
            mismatch = "mend" if given.mismatch == "mend" else "ignore"
            return replace(request, key=_files_of(given), mismatch=mismatch)
        return replace(request, key=_DOUBTED if given_keys() else _NOT_GIVEN)
    if choice == "clicked":
        return replace(request, key=stages.clicked_key(record().pair.clicks, photos()[1]))
    if choice == "warp":
        known = stages.warped_pair(photo(record().shown_photos()[0]), chosen.warp).key
    elif choice == "auto" and chosen["sample"] in SAMPLES:
        known = stages.sample(*chosen.sample).key
    elif choice == "auto" and chosen["sample"] == FROM_SET and record().set_files:
        return _with_key_of_set(request)
    else:
        return replace(request, key=None if choice in ("auto", "estimated") else choice)
    return replace(request, key=ForSwapped(known) if chosen["swap"] else known)


def _with_key_of_set(request: Request) -> Request:
    """As the benchmark has it. A slip that the set has shown is mended here too."""
    chosen, mismatch = choices(), record().set_mismatch
    shown = (chosen["reference"], chosen["member"])[:: -1 if chosen["swap"] else 1]
    sets = map(own_set, (chosen["pairs"], "all"))
    cases = ((own, case) for own in sets for case in own.sequence.cases)
    own, case = next((c for c in cases if {*c[0].places(c[1])} == {*shown}), (None, None))
    if not (own and case and case.key):
        return request
    key = case.key if own.places(case) == shown else ForSwapped(case.key)
    if own.is_refused:
        return replace(request, key=_DOUBTED_SET)
    if case.cameras or case.slip:
        return replace(request, key=key, slip=case.slip)
    if stages.contradiction(*photos(), key, mismatch, chosen["max_size"]):
        return replace(request, key=_DOUBTED_SET)
    return replace(request, key=key, mismatch="mend" if mismatch == "mend" else "ignore")


_NOT_GIVEN = NoKey(reason="No key file has been given for these photos yet: see the Photos page.")
_DOUBTED = NoKey(reason="The key file contradicts the photos.")
_DOUBTED_SET = NoKey(reason="The set’s key contradicts the photos: see the Benchmark page.")


def code(key: AnswerKey) -> Snippet:
    chosen = choices()
    own = [] if chosen["sample"] in SAMPLES else photo_files()
    given = given_key() if chosen["key"] == "file" else None
    is_overruled = given.mismatch == "ignore" if given else chosen["sample"] == FROM_SET
    found = snippet(chosen, method_named(chosen["method"]), key, own, is_overruled, regions())
    return replace(found, is_for_windows="Windows" in st.context.headers.get("User-Agent", ""))
