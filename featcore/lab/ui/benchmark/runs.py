"""The Benchmark page's runs: the progress bar, the results, and the way from a row to the lab."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import streamlit as st

from featcore.base.errors import InputError
from featcore.evaluation.analysis.advice import Goal
from featcore.evaluation.benchmark import running
from featcore.evaluation.benchmark.measuring import Plan
from featcore.evaluation.benchmark.report import Outline
from featcore.evaluation.benchmark.sets import Sequence, usual_aim
from featcore.evaluation.own_methods import OWN_METHODS
from featcore.features.precomputed.arrays import MAX_NUMBERS
from featcore.lab.live.benchmark import benchmark_view
from featcore.lab.live.view import View
from featcore.lab.ui.benchmark import pairs
from featcore.lab.ui.benchmark.results import Run
from featcore.lab.ui.server.networks import networks
from featcore.lab.ui.server.queue import in_turn
from featcore.lab.ui.state import session, stages
from featcore.lab.ui.state.catalogue import method_label
from featcore.lab.ui.state.choices import Choices
from featcore.lab.ui.state.links import to_link
from featcore.lab.ui.state.uploads import NotYetError
from featcore.lab.ui.widgets import backup
from featcore.lab.ui.widgets.mismatches import ask, ask_about_key
from featcore.lab.ui.widgets.text import plain, shown_as_warning

MAX_EXTRACTIONS = 150
BACKUP_PAUSE = 3  # seconds between the copies of a run in progress that go to the browser
CHANGED = (
    "The photos, keys or regions of these results have changed since. Run the benchmark again."
)


def question() -> str:
    """A digest of all that a run depends on."""
    chosen = session.choices()
    settings = replace(chosen.settings, score="ratio")  # a run has its own list of scores
    named = _methods(), chosen["scores"], chosen["purpose"], sorted(chosen.parameters.items())
    asked = pairs.source(), pairs.inputs(), named, settings
    return hashlib.sha256(repr(asked).encode()).hexdigest()


def describe() -> str:
    """What a run would do: photos, keys, methods and filters."""
    chosen = session.choices()
    methods = ", ".join(map(method_label, _methods())) or "none"
    left_out = "Your features and matches belong to one pair, and are left out." * (
        len(_methods()) < len(chosen["methods"])
    )
    return (
        f"{pairs.describe()} Methods: {methods}. Filters: {chosen.settings.filters}. "
        f"Tolerance: {chosen['tolerance']:g} px. {left_out}"
    )


def ask_to_start() -> None:
    st.session_state.wants_run = True


def ask_about_keys() -> None:
    def settle(choice: str) -> None:
        session.record().set_mismatch = choice
        ask_to_start()

    with suppress(InputError):  # the caption, or the run, says what is wrong
        if pairs.source() == "pair":
            ask_about_key()
        elif pairs.source() == "uploads" and (doubt := session.own_set().doubt):
            ask(doubt, settle)


def start_if_asked() -> None:
    """A click waits for any files that are on their way."""
    if st.session_state.get("wants_run"):
        with shown_as_warning():
            try:
                _start()
            except NotYetError:
                raise
            except InputError:
                del st.session_state.wants_run
                raise
            del st.session_state.wants_run


def _start() -> None:
    chosen, given = session.choices(), session.record().pair.given
    if not (_methods() and chosen["scores"]):
        raise InputError("Choose at least one method and one score.")
    sequences, plan = pairs.chosen_sequences(), _plan()
    if running.count_pairs(sequences) * len(plan.methods) > MAX_EXTRACTIONS:
        raise InputError(
            f"The page runs up to {MAX_EXTRACTIONS} pairs × methods; the command has no limit."
        )
    if pairs.source() == "uploads" and session.own_set().is_refused:
        return  # the question is on the page. A matrix that is in doubt costs only its own pair
    aim = usual_aim(sequences) if chosen["purpose"] == "auto" else chosen["purpose"]
    files = {name: given.get(kind.keyword) for name, kind in OWN_METHODS.items()}
    methods = tuple((name, files.get(name)) for name in _methods())
    _keep(Run(to_link(chosen), question(), describe(), methods, aim, Outline.of(sequences)))


def _plan() -> Plan:
    chosen, methods = session.choices(), tuple(map(session.method_named, _methods()))
    # Other keys than a set's are the samples' own, or were checked on the Photos page.
    mismatch = session.record().set_mismatch if pairs.source() == "uploads" else "ignore"
    plan = Plan(methods, chosen["scores"], chosen.settings, None, MAX_NUMBERS, mismatch)
    return replace(plan, networks=networks())


def _methods() -> list[str]:
    names = session.choices()["methods"]
    return [name for name in names if name not in OWN_METHODS or pairs.source() == "pair"]


def _keep(run: Run) -> None:
    session.record().results = session.uploads().keep("your results", run.write(), is_made=True)


@contextmanager
def _as_started(run: Run) -> Iterator[None]:
    """Under its choices. Raises `InputError` unless the files are still those that it had."""
    with session.under(run.choices):
        if run.asked and run.asked != question():
            raise InputError(CHANGED)
        yield


def _work_of(run: Run) -> tuple[list[Sequence], Plan]:
    with _as_started(run):
        return pairs.chosen_sequences(), replace(_plan(), aim=run.aim)


def shown() -> Run:
    """The visitor's last run, taken to its end, or else the samples'. It writes the captions."""
    if (file := session.record().results) and file.id in session.uploads().lost:
        st.warning("Your last results are no longer in your browser.")
    elif file:
        run = Run.read(session.uploads().content(file))
        st.caption(plain(run.description))
        if len(run.outcomes) < run.total:
            with shown_as_warning():
                run = _finish(run)
        if len(run.outcomes) < run.total:
            st.warning(f"These results are of the first {len(run.outcomes)} of {run.total} pairs.")
        elif run.asked != question():
            st.info("The sidebar has changed since these results. Run it again to see the effect.")
        return run
    try:
        st.caption(plain(describe()))
    except InputError as error:
        st.caption(plain(str(error)))
    st.caption("Until you run it, here are the results of SIFT, RootSIFT and ORB on four samples.")
    return samples_run()


def _finish(run: Run) -> Run:
    """A rerun of the page, or a new session, goes on after the last whole pair."""
    sequences, plan = _work_of(run)
    bar, copy, copied = st.empty(), st.empty(), 0.0
    with in_turn.changed_to("long"):
        outcomes = running.run(sequences, plan, jobs=1, start=len(run.outcomes))
        while (done := len(run.outcomes)) < run.total:
            if time.monotonic() - copied > BACKUP_PAUSE:
                backup.send(copy, str(done))
                copied = time.monotonic()
            bar.progress(done / run.total, f"{done} of {run.total} pairs")
            _keep(run := run.after(in_turn(next)(outcomes)))
    bar.empty()
    return run


@stages.cached
def samples_run() -> Run:
    chosen = Choices()
    sequences, methods = pairs.sample_sequences(chosen), [(n, None) for n in chosen["methods"]]
    run = Run("", "", "", tuple(methods), Plan.aim, Outline.of(sequences))
    plan = replace(run.report().plan, mismatch="ignore")
    for outcome in in_turn(list)(running.run(sequences, plan, jobs=1)):
        run = run.after(outcome)
    return run


def view(run: Run, goal: Goal) -> View:
    return _view(run.write(), goal)


@stages.cached
@in_turn
def _view(content: bytes, goal: Goal) -> View:
    return benchmark_view(Run.read(content).report(), goal)


def database(run: Run, goal: Goal) -> bytes:
    report = run.report()
    report.sequences, report.plan = _work_of(run)
    with in_turn.changed_to("long"):
        return in_turn(report.colmap_database)(goal.target, jobs=1)


def open_row(run: Run, row: int) -> None:
    record, summary, opened = session.record(), run.report().pairs[row], run.choices
    compared = {name: opened[name] for name in ("set", "methods", "scores")}
    with _as_started(run):
        opened.update(pairs.opening(summary))
        had_regions = pairs.source() == "pair"
    opened.update({name: summary[name] for name in ("method", "score")} | compared)
    opened.update({name: record.choices[name] for name in ("projector", "exercise")})
    opened.thresholds.clear()  # a row is at its score's default
    record.adopt(opened)
    if any(session.regions()) and not had_regions:
        session.notify("The benchmark did not use the region that you drew on these photos.")
    st.switch_page("pages/matching.py")
