"""The pairs of the Benchmark page: samples, a sweep, or the visitor's own set."""

from pathlib import Path

from featcore.base.errors import InputError
from featcore.base.names import Names
from featcore.evaluation.benchmark.report import Summary
from featcore.evaluation.benchmark.sets import (
    SWEEPS,
    Case,
    Sequence,
    View,
    listed_sequence,
    photo_sequence,
    posed_sequence,
    sweep_sequence,
)
from featcore.images.warps import Warp
from featcore.keys.cameras.rig import Rig
from featcore.lab.ui.server.runtime import UploadedFile
from featcore.lab.ui.state import session, stages
from featcore.lab.ui.state.catalogue import FROM_SET, OWN, warp_choices
from featcore.lab.ui.state.choices import Choices
from featcore.lab.ui.state.uploads import MAX_SET, File
from featcore.lab.ui.widgets.uploaders import decode, keep_all
from featcore.samples.table import SAMPLES

YOURS = "Yours"
_PLAIN = {"swap": False, "key": "auto"}
SET_SUFFIXES = (".txt", ".bin", ".csv", ".ini", ".json", ".yaml", ".yml")


read_rig = stages.cached(Rig.read)


def take_set(files: list[UploadedFile]) -> None:
    """Photos, their cameras or a list of pairs. A faulty one of these costs none of the others."""
    others = [each for each in files if Path(each.name).suffix.lower() in SET_SUFFIXES]
    photos, refusals = [each for each in files if each not in others], []
    for take, some in ((_take_photos, photos), (_take_others, others)):
        try:
            if some:
                take(some)
        except InputError as error:
            refusals.append(str(error))
    if refusals:
        raise InputError(" ".join(refusals))


def _take_others(files: list[UploadedFile]) -> None:
    kept, uploads = keep_all(files), session.uploads()
    has_list = bool(read_rig(uploads.opened(kept)).pairs)
    uploads.set_files = kept
    session.choices().update({"pairs": "listed"} if has_list else {})


def _take_photos(files: list[UploadedFile]) -> None:
    if not 2 <= len(files) <= MAX_SET:
        raise InputError(f"Choose 2 to {MAX_SET} photos at once, not {len(files)}.")
    taken, refusals, uploads = [], [], session.uploads()
    for file in files:
        try:
            taken += decode([(file.name, file.getvalue())], session.choices()["max_size"])
        except InputError as error:
            refusals.append(str(error))
    if len(taken) >= 2:
        uploads.photo_set = [file for file, _ in taken]
        uploads.decoded |= {file.id: photo for file, photo in taken}
    if refusals:
        raise InputError(" ".join(refusals))


def photo_set() -> list[File]:
    """Those added on this page, or else the lab's own pair."""
    uploads = session.uploads()
    return uploads.photo_set or [photo for photo in uploads.photos if photo]


def is_the_lab_s_pair() -> bool:
    chosen, uploads = session.choices(), session.uploads()
    is_chosen = (chosen["set"], chosen["sample"]) == ("uploads", OWN)
    return is_chosen and all(uploads.photos) and not uploads.photo_set


def chosen_sequences() -> list[Sequence]:
    chosen = session.choices()
    if chosen["set"] == "sweep":
        return [sweep_sequence(session.first_photo(), chosen["change"])]
    if chosen["set"] == "samples":
        return sample_sequences(chosen)
    if is_the_lab_s_pair():
        pair = session.pair()
        return [Sequence(YOURS, (Case(View(1, pair.a), View(pair.b.name, pair.b), pair.key, 2),))]
    if len(files := photo_set()) < 2:
        raise InputError("Add two or more photos in the sidebar first.")
    views = [View(f"{n}: {each.name}", session.photo(each)) for n, each in enumerate(files, 1)]
    return [_own_sequence({view: each.name for view, each in zip(views, files, strict=True)})]


def opening(chosen: Choices, row: Summary) -> dict[str, object]:
    """What to change in the choices that a run began with, for the lab to show this row's pair."""
    if chosen["set"] == "sweep":
        warp = Warp.only(SWEEPS[chosen["change"]][0], row["step"])
        return warp_choices(warp) | {"swap": False, "warped": "a"}
    if chosen["set"] == "samples":
        name = next(name for name in chosen["samples"] if SAMPLES[name].title == row["sequence"])
        return {"sample": name, "view": row["b"], "distinct": chosen["distinct"]} | _PLAIN
    if row["a"] == 1:  # the lab's own pair
        return {}
    first, second = (row[side].partition(":")[0] for side in "ab")
    sample = FROM_SET if session.uploads().photo_set else OWN
    return {"sample": sample, "reference": first, "member": second} | _PLAIN


def _own_sequence(names: dict[View, str]) -> Sequence:
    uploads, choice, views = session.uploads(), session.choices()["pairs"], list(names)
    rig = read_rig(uploads.opened(uploads.set_files))
    if choice != "listed":
        if sum(rig.camera_of(view.path) is not None for view in views) < 2:
            return photo_sequence(YOURS, views, choice)
        return posed_sequence(YOURS, views, rig, choice)
    listed = Names(name for each in rig.pairs for name in (each.a, each.b))
    named = {listed.find(name): view for view, name in names.items()}
    lines = [
        (number, named[each.a], named[each.b], each.cameras)
        for number, each in enumerate(rig.pairs, 1)
        if each.a in named and each.b in named
    ]
    if not lines:
        raise InputError(
            "Add a list that names two of these photos on each line, or choose other pairs."
        )
    return listed_sequence(YOURS, lines, rig)


def sample_sequences(chosen: Choices) -> list[Sequence]:
    if not chosen["samples"]:
        raise InputError("Choose at least one sample.")
    return list(map(_sample_sequence, chosen["samples"]))


def _sample_sequence(name: str) -> Sequence:
    pairs = {view: stages.sample(name, view) for view in SAMPLES[name].views or (2,)}
    first = View(1, pairs[2].a)
    cases = (Case(first, View(view, pair.b), pair.key, view) for view, pair in pairs.items())
    return Sequence(SAMPLES[name].title, tuple(cases))
