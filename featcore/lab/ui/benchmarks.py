"""The Benchmark page's runs: which pairs, the progress bar, and the way from a row to the lab."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from featcore.base.errors import InputError
from featcore.evaluation.benchmark import running
from featcore.evaluation.benchmark.report import Report
from featcore.evaluation.benchmark.sets import (
    SWEEPS,
    Case,
    Sequence,
    photo_sequence,
    sweep_sequence,
)
from featcore.features.precomputed.extractor import MAX_NUMBERS
from featcore.images.photo import Photo, PhotoSource, read_photo
from featcore.images.warps import Warp
from featcore.lab.ui import session, stages
from featcore.lab.ui.catalogue import OWN, UPLOADED_METHODS, WARP_CONTROLS
from featcore.lab.ui.queue import in_turn, ticket
from featcore.lab.ui.runtime import UploadedFile
from featcore.samples.table import SAMPLES

MAX_UPLOADS = 8
MAX_EXTRACTIONS = 150


@dataclass(frozen=True, eq=False)
class Run:
    report: Report
    labels: dict[str, str]
    axis: str | None
    is_sweep: bool
    openings: dict[tuple[str, Any], dict[str, Any]]
    """By sequence and image, the choices that show that pair in the lab."""
    photos: dict[Any, Photo]
    asked: object
    """What was chosen when it ran: see `question`."""


def take_set(files: list[UploadedFile]) -> None:
    if not 2 <= len(files) <= MAX_UPLOADS:
        raise InputError(f"Choose 2 to {MAX_UPLOADS} photos at once, not {len(files)}.")
    photos, refusals = [], []
    for file in files:
        try:
            photos.append(in_turn(read_photo)(file, file.name, session.choices()["max_size"]))
        except InputError as error:
            refusals.append(str(error))
    if len(photos) >= 2:
        session.uploads().photo_set = photos
    if refusals:
        raise InputError(" ".join(refusals))


def photo_set() -> list[Photo]:
    """Those added on this page, or else the lab's own pair."""
    uploads = session.uploads()
    return uploads.photo_set or [photo for photo in uploads.photos if photo]


def question() -> object:
    chosen = session.choices()
    names = ("set", "samples", "sample", "change", "methods", "scores")
    photos = [each.digest for each in photo_set()]
    return [chosen[name] for name in names], chosen.settings, chosen.parameters, photos


def start() -> Run:
    chosen = session.choices()
    names = (name for name in chosen["methods"] if name not in UPLOADED_METHODS)
    methods = tuple(map(session.method_named, names))
    if not (methods and chosen["scores"]):
        raise InputError("Choose at least one method and one score.")
    photos = {f"{n}: {each.name}": each for n, each in enumerate(photo_set(), 1)}
    sequences, openings = _sequences(photos)
    total = running.count_pairs(sequences)
    if total * len(methods) > MAX_EXTRACTIONS:
        raise InputError(
            f"The page runs up to {MAX_EXTRACTIONS} pairs × methods; the command has no limit."
        )

    plan = running.Plan(methods, chosen["scores"], chosen.settings, max_numbers=MAX_NUMBERS)
    report = Report()
    bar = st.progress(0.0, f"0 of {total} pairs")
    outcomes = running.run(sequences, plan, jobs=1)
    for done in range(1, total + 1):
        ticket().go_to_back()  # for each pair, so that a long run holds nobody up
        report.add(in_turn(outcomes.__next__)())
        bar.progress(done / total, f"{done} of {total} pairs")
    bar.empty()
    axes = {each.axis for each in sequences}
    labels = {method.name: method.label for method in methods}
    return Run(
        report,
        labels,
        axes.pop() if len(axes) == 1 else None,
        chosen["set"] == "sweep",
        openings,
        photos,
        question(),
    )


def open_row(run: Run, row: int) -> None:
    summary = run.report.pairs[row]
    if summary["image"] in run.photos:
        session.uploads().photos = [
            next(iter(run.photos.values())),
            run.photos[summary["image"]],
        ]
    opening = run.openings[summary["sequence"], summary["image"]]
    measured_with = {
        name: summary[name] for name in ("method", *session.choices().settings.described())
    }
    session.choices().update({"swap": False, "key": "auto"} | opening | measured_with)
    st.switch_page("pages/matching.py")


def _sequences(
    photos: dict[str, Photo],
) -> tuple[list[Sequence], dict[tuple[str, Any], dict[str, Any]]]:
    chosen = session.choices()
    if chosen["set"] == "sweep":
        sweep = sweep_sequence(session.first_photo(), chosen["change"])
        unchanged = {name: getattr(Warp(), name.removeprefix("warp.")) for name in WARP_CONTROLS}
        same = unchanged | {"sample": chosen["sample"], "key": "warp"}
        changed = f"warp.{SWEEPS[sweep.name][0]}"
        return [sweep], {
            (sweep.name, case.image): same | {changed: case.step} for case in sweep.cases
        }
    if chosen["set"] == "uploads":
        if len(photos) < 2:
            raise InputError("Add two or more photos in the sidebar first.")
        sources: dict[str, PhotoSource] = {**photos}
        own = photo_sequence("Yours", sources)
        return [own], {(own.name, case.image): {"sample": OWN} for case in own.cases}
    if not chosen["samples"]:
        raise InputError("Choose at least one sample.")
    by_sample = {name: _sample_sequence(name) for name in chosen["samples"]}
    return list(by_sample.values()), {
        (each.name, case.image): {"sample": name, "view": case.image}
        for name, each in by_sample.items()
        for case in each.cases
    }


def _sample_sequence(name: str) -> Sequence:
    pairs = {view: stages.sample(name, view) for view in SAMPLES[name].views or (2,)}
    return Sequence(
        SAMPLES[name].label.partition(":")[0],
        pairs[2].a,
        tuple(Case(view, pair.b, pair.key, view) for view, pair in pairs.items()),
    )
