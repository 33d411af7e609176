"""The Exercises page's parts: the worksheet, one question at a time, and the answers so far."""

import hashlib
import logging
import os
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import streamlit as st

from featcore.base.errors import InputError
from featcore.base.files import read_bytes
from featcore.base.parameters import spell
from featcore.lab.exercises.answers import (
    MAX_ANSWERS,
    Answer,
    answers_csv,
    pair_name,
    read_answers,
    read_number,
)
from featcore.lab.exercises.filing import are_same_photos, as_now, as_of, file_answers, new_among
from featcore.lab.exercises.questions import Exercise, Lab, Question
from featcore.lab.exercises.worksheets import STANDARD, Task, Worksheet, read_worksheet
from featcore.lab.ui import detours
from featcore.lab.ui.server.runtime import UploadedFile
from featcore.lab.ui.state import session, stages
from featcore.lab.ui.state.links import to_link
from featcore.lab.ui.state.uploads import File
from featcore.lab.ui.widgets import live, uploaders
from featcore.lab.ui.widgets.text import plain
from featcore.samples.table import SAMPLES

MAX_NAME = 80
MARKS = {True: " ✓", False: " ✗", None: " •"}

_last_good: list[Worksheet] = []


def hosts_worksheet() -> Worksheet:
    """Read anew each time, so that edits take effect. A faulty edit leaves the last good one."""
    path = Path(os.environ.get("FEATCORE_WORKSHEET") or STANDARD)
    try:
        _last_good[:] = [_read(read_bytes(path), path.name)]
    except InputError as error:
        if not _last_good:
            raise
        logging.getLogger(__name__).error("%s The version before it stays in use.", error)
    return _last_good[0]


_read = stages.cached(read_worksheet)


def worksheet() -> Worksheet:
    uploads, file = session.uploads(), session.record().worksheet
    if file and file.id in uploads.lost:
        st.warning(plain(f"The worksheet {file.name} is no longer in your browser. Add it again."))
    elif file:
        return _read(uploads.content(file), file.name)
    return hosts_worksheet()


def name_field() -> None:
    record = session.record()
    if st.session_state.get("student") != record.student:
        st.session_state.student = record.student
    st.text_input("Your name", key="student", max_chars=MAX_NAME, on_change=_take_name)


def _take_name() -> None:
    session.record().student = st.session_state.student


def files(sheet: Worksheet) -> None:
    """After the question, so that an answer given a moment ago is in the file."""
    record = session.record()
    live.download(
        f"Download my answers ({len(record.answers)})",
        lambda: answers_csv(record.student, as_of(record.answers, sheet)),
        "answers.csv",
    )
    with st.expander("Carry on from a file"):
        uploaders.uploader("answers", "Your answers file", partial(_take_answers, sheet))
    with st.expander("For instructors"):
        uploaders.uploader("worksheet", "A worksheet (TOML)", _take_worksheet)
        uploaders.remover("worksheet", [*filter(None, [record.worksheet])], _use_worksheet, None)
        live.download("A worksheet to edit", STANDARD.read_bytes, "worksheet.toml")


def answers_here(sheet: Worksheet) -> dict[int, Answer]:
    """Those for the photos that are shown, by the exercise's number."""
    record = session.record()
    _recognise_photos(sheet)
    answers, pair = record.answers, pair_name(record.ids())
    return {
        number: as_now(answers[at], sheet, number)
        for at, number in file_answers(answers, sheet).items()
        if pair_name(answers[at].ids or ()) == pair
    }


def choose_task(sheet: Worksheet, answers: dict[int, Answer]) -> int:
    """The number of the exercise to show, from 1."""
    chosen, numbers = session.choices(), range(1, len(sheet.tasks) + 1)
    st.session_state.exercise = min(chosen["exercise"], len(sheet.tasks))
    marks = {number: MARKS[each.is_right] for number, each in answers.items()}
    st.pills(
        plain(sheet.title),
        numbers,
        format_func=lambda number: f"{number}{marks.get(number, '')}",
        key="exercise",
        required=True,
        wrap=True,
        on_change=lambda: chosen.update({"exercise": st.session_state.exercise}),
    )
    return int(st.session_state.exercise)


def ask(sheet: Worksheet, number: int, answer: Answer | None) -> None:
    task, chosen = sheet.tasks[number - 1], session.choices()
    st.subheader(plain(f"{number}. {task.title}"), anchor=False)
    if task.note:
        st.text(task.note)
    if answer is None:
        _ask_anew(sheet, number)
        return
    st.text(answer.prompt)
    _feedback(answer)
    with st.container(horizontal=True, vertical_alignment="center"):
        if number < len(sheet.tasks):
            onwards = {"exercise": number + 1}
            st.button("Next exercise", type="primary", on_click=chosen.update, args=(onwards,))
        if isinstance(task.content, Exercise) and st.button("See for yourself"):
            detours.set_out(answer, partial(_question, task))


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _identity(sheet: Worksheet, number: int) -> str:
    """Of the exercise, word for word, on these photos."""
    task = sheet.tasks[number - 1]
    return _digest(sheet.title, number, task.kind, task.content, sorted(session.record().ids()))


def _photos(order: int = 1) -> str:
    return " and ".join(each.name for each in session.photos()[::order])


def _by_name_only(sheet: Worksheet) -> dict[int, int]:
    """As `file_answers`, for an earlier release's answers on photos that are named as these are."""
    answers, names = session.record().answers, (_photos(), _photos(-1))
    filed = file_answers(answers, sheet).items()
    return {at: n for at, n in filed if not answers[at].ids and answers[at].photos in names}


def _recognise_photos(sheet: Worksheet) -> None:
    """Gives those answers the ids of these photos, if these are theirs."""
    record, chosen, numbers = session.record(), session.choices(), _by_name_only(sheet)
    tasks = {at: sheet.tasks[number - 1] for at, number in numbers.items()}
    explanations = {}
    for at in (computed := [at for at, task in tasks.items() if task.parameters is not None]):
        with suppress(InputError):
            if record.answers[at].is_to(question := _question(tasks[at])):
                explanations[at] = question.explanation
    is_sample = chosen["sample"] in SAMPLES and chosen["key"] != "warp"
    are_theirs = is_sample or are_same_photos(
        [(record.answers[at], at in explanations) for at in computed]
    )
    for at, number in numbers.items():
        answer = record.answers[at]
        if answer.identity == _identity(sheet, number) or (
            are_theirs and (computed or not answer.identity)
        ):
            answer = replace(answer, explanation=answer.explanation or explanations.get(at, ""))
            record.answers[at] = replace(answer, ids=record.ids(), parameters=tasks[at].parameters)


def _question(task: Task) -> Question:
    return _pose(
        task, Lab(session.pair(), session.choices().settings, stages.evaluation, stages.warped_pair)
    )


@stages.cached
def _pose(task: Task, lab: Lab) -> Question:
    return task.pose(lab)


def _ask_anew(sheet: Worksheet, number: int) -> None:
    record, task = session.record(), sheet.tasks[number - 1]
    question = _question(task)
    st.text(question.prompt)
    if number in _by_name_only(sheet).values():
        st.caption(
            "You have answered this for photos of the same names, but with other numbers. "
            "That answer stays in your file."
        )
    # The browser keeps a draft under this name too, which outlasts a mended typo.
    earlier = sum(each.number == number and each.ids == record.ids() for each in record.answers)
    place = _digest(record.worksheet, number, task.kind, record.ids(), earlier)
    with st.container(key=f"draft-{place}"):
        if (given := _prediction(question, _identity(sheet, number))) is None:
            return
    _check_room(1)
    asked = sheet.title, number, task.kind, _photos(), question.prompt
    marking = question.answer, question.margin, question.explanation
    link = to_link(record.choices)
    record.answers.append(Answer(*asked, given, *marking, record.ids(), task.parameters, link))
    st.rerun()


def _check_room(more: int) -> None:
    if len(session.record().answers) + more > MAX_ANSWERS:
        raise InputError(f"A tab holds up to {MAX_ANSWERS} answers.")


def _prediction(question: Question, identity: str) -> float | str | None:
    is_numeric, key = not (question.options or question.answer is None), f"draft-{identity}"
    with st.form(identity, border=False):
        if question.options:
            given = st.radio("Your prediction", question.options, None, format_func=plain, key=key)
        elif is_numeric:  # st.number_input would read 0,8 as 8
            given = st.text_input(
                f"Your prediction, to within {question.margin:g}", max_chars=20, key=key
            )
        else:
            given = st.text_area("Your answer", max_chars=2000, key=key).strip()
        label = "Hand in" if question.answer is None else "Check"
        if not st.form_submit_button(label, type="primary"):
            return None
    if not given:
        st.caption("Answer first.")
        return None
    return read_number(given) if is_numeric else given


def _feedback(answer: Answer) -> None:
    said = f"You said: {spell(answer.given)}. The answer: {spell(answer.answer)}."
    if answer.is_right is None:
        st.info(plain(f"Your answer: {answer.given}"), icon=":material/edit:")
    elif answer.is_right:
        st.success(plain(f"Right. {said}"), icon=":material/check:")
    else:
        st.warning(plain(f"Not quite. {said}"), icon=":material/close:")
    st.text(answer.explanation)


def _take_worksheet(files: list[UploadedFile]) -> None:
    name, content = files[0].name, files[0].getvalue()
    _read(content, name)
    _use_worksheet(session.uploads().keep(name, content))


def _use_worksheet(file: File | None) -> None:
    session.record().choose({"exercise": 1}, worksheet=file)


def _take_answers(sheet: Worksheet, files: list[UploadedFile]) -> None:
    record, (student, loaded) = session.record(), read_answers(files[0].getvalue())
    _check_room(len(new := new_among(loaded, record.answers, sheet)))
    record.answers += new
    record.student = student[:MAX_NAME] or record.student
