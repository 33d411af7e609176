"""The Benchmark page's runs: the progress bar, the results, and the way from a row to the lab."""

import threading
from copy import deepcopy
from dataclasses import dataclass, field, replace

import streamlit as st

from featcore.base.errors import InputError
from featcore.evaluation.analysis.advice import Goal
from featcore.evaluation.benchmark import running
from featcore.evaluation.benchmark.agreeing import with_cameras_checked
from featcore.evaluation.benchmark.measuring import Plan
from featcore.evaluation.benchmark.report import Report
from featcore.evaluation.benchmark.sets import ANGLE, usual_aim
from featcore.evaluation.own_methods import OWN_METHODS
from featcore.features.precomputed.arrays import MAX_NUMBERS
from featcore.keys.checking.fit import MismatchError
from featcore.lab.live.benchmark import benchmark_view
from featcore.lab.live.view import View
from featcore.lab.ui.benchmark import pairs
from featcore.lab.ui.server.networks import networks
from featcore.lab.ui.server.queue import in_turn
from featcore.lab.ui.state import session, stages
from featcore.lab.ui.state.catalogue import FROM_SET, KEY_SOURCES, PAIR_SOURCES, method_label
from featcore.lab.ui.state.choices import Choices
from featcore.lab.ui.state.uploads import ForPair
from featcore.lab.ui.widgets.mismatches import ask
from featcore.matching.methods import choose_methods
from featcore.samples.table import SAMPLES

MAX_EXTRACTIONS = 150
_DECIDING = (
    "set",
    "samples",
    "sample",
    "change",
    "methods",
    "scores",
    "key",
    "swap",
    "pairs",
    "purpose",
)


@dataclass(eq=False)
class Run:
    """It lives in the session, so that a rerun of the page takes it up where it was."""

    report: Report
    chosen: Choices
    """Those that it was started with."""
    asked: object = None
    description: str = ""
    done: int = 0
    views: dict[Goal, View] = field(default_factory=dict)
    """The last one made."""
    lock: threading.Lock = field(default_factory=threading.Lock)


def question() -> object:
    """All that a run depends on."""
    chosen = session.choices()
    named = [chosen[name] for name in _DECIDING]
    return named, chosen.settings, chosen.parameters, session.uploads().saved()


def describe() -> str:
    """What a run would do: photos, reference, keys, methods and filters."""
    chosen, photos = session.choices(), [each.name for each in pairs.photo_set()]
    if chosen["set"] == "sweep":
        first = session.photo_files()[0]
        what = f"{first.name if first else 'A photo'} against warps of itself, with exact keys"
    elif chosen["set"] == "samples":
        labels = ", ".join(SAMPLES[name].title for name in chosen["samples"])
        what = f"{labels or 'No samples'}, with the keys that they come with"
    elif pairs.is_the_lab_s_pair():
        a, b = photos[:: -1 if chosen["swap"] else 1]
        source = KEY_SOURCES[chosen["key"]].lower()
        what = f"{a} against {b}, with the key of the Photos page ({source})"
    else:
        others = " and ".join(each.name for each in session.uploads().set_files)
        keys = f"with {others}" if others else "with estimated keys"
        which = PAIR_SOURCES[chosen["pairs"]].lower()
        names = f"{', '.join(photos)}: {which}"
        if chosen["pairs"] == "first":
            names = f"{photos[0] if photos else ''} against {', '.join(photos[1:])}"
        what = f"{names}, {keys}" if photos[1:] else "No photos yet"
    methods = ", ".join(map(method_label, _methods())) or "none"
    left_out = "Your features and matches belong to one pair, and are left out." * (
        len(_methods()) < len(chosen["methods"])
    )
    return (
        f"{what}. Methods: {methods}. Filters: {chosen.settings.filters}. "
        f"Tolerance: {chosen['tolerance']:g} px. {left_out}"
    )


def start(mismatch: str) -> None:
    """Cameras that are in another convention start no run, and leave a question."""
    chosen, methods = session.choices(), tuple(map(session.method_named, _methods()))
    if not (methods and chosen["scores"]):
        raise InputError("Choose at least one method and one score.")
    sequences = pairs.chosen_sequences()
    if running.count_pairs(sequences) * len(methods) > MAX_EXTRACTIONS:
        raise InputError(
            f"The page runs up to {MAX_EXTRACTIONS} pairs × methods; the command has no limit."
        )
    # Other keys than a set's cameras are the samples' own, or were checked on the Photos page.
    aim = usual_aim(sequences) if chosen["purpose"] == "auto" else chosen["purpose"]
    mismatch = mismatch if any(each.axis == ANGLE for each in sequences) else "ignore"
    plan = Plan(methods, chosen["scores"], chosen.settings, None, MAX_NUMBERS, mismatch, aim)
    plan = replace(plan, networks=networks())
    try:
        sequences = [in_turn(with_cameras_checked)(each, plan) for each in sequences]
    except MismatchError as error:
        st.session_state.doubted_set = error, question()
    else:
        st.session_state.pop("doubted_set", None)
        st.session_state.run = Run(
            Report(plan, sequences), deepcopy(chosen), question(), describe()
        )


def ask_about_cameras() -> None:
    if choice := st.session_state.pop("set_mismatch", None):
        start(choice)
    error, asked = st.session_state.get("doubted_set", (None, None))
    if error and asked == question():
        ask(error, lambda choice: st.session_state.update(set_mismatch=choice))


@stages.cached
def samples_run() -> Run:
    """What the page shows until the visitor has a run of their own. It is shared, and finished."""
    chosen = Choices()
    sequences, methods = pairs.sample_sequences(chosen), choose_methods(chosen["methods"], {})
    report = Report(Plan(methods, chosen["scores"], chosen.settings, mismatch="ignore"))
    for outcome in in_turn(list)(running.run(sequences, report.plan, jobs=1)):
        report.add(outcome)
    return Run(report, chosen)


def view(run: Run, goal: Goal) -> View:
    """Of a finished run."""
    made = run.views.get(goal) or in_turn(benchmark_view)(run.report, goal)
    run.views = {goal: made}
    return made


def finish(run: Run) -> None:
    """An interrupted run of the page leaves off after its last whole pair."""
    bar, total = st.empty(), running.count_pairs(run.report.sequences)
    with in_turn.changed_to("long"), run.lock:  # the page's last run may still hold the lock
        outcomes = running.run(run.report.sequences, run.report.plan, jobs=1, start=run.done)
        while run.done < total:
            bar.progress(run.done / total, f"{run.done} of {total} pairs")
            run.report.add(in_turn(next)(outcomes))
            run.done += 1
    bar.empty()


def database(run: Run, goal: Goal) -> bytes:
    with in_turn.changed_to("long"):
        return in_turn(run.report.colmap_database)(goal.target, jobs=1)


def open_row(run: Run, row: int) -> None:
    summary, opened = run.report.pairs[row], deepcopy(run.chosen)
    opened.update(pairs.opening(opened, summary))
    opened.update({name: summary[name] for name in ("method", "score")})
    opened["projector"] = session.choices()["projector"]
    opened.thresholds.clear()  # a row is at its score's default
    session.choices().adopt(opened)
    if opened["sample"] == FROM_SET and "pose_error" in summary:
        files = tuple(session.uploads().set_files)
        mismatch = "mend" if run.report.plan.mismatch == "mend" else "ignore"
        session.uploads().for_pair["set key"] = ForPair(session.ids(), files, mismatch)
        session.choices()["key"] = "file"
    st.switch_page("pages/matching.py")


def _methods() -> list[str]:
    names = session.choices()["methods"]
    return [name for name in names if name not in OWN_METHODS or pairs.is_the_lab_s_pair()]
