"""The Exercises page's parts: the worksheet, one question at a time, and the answers so far."""

import os
from functools import cache
from pathlib import Path

import streamlit as st

from featcore.base.files import read_bytes
from featcore.base.parameters import spell
from featcore.lab.exercises.answers import Answer, answers_csv
from featcore.lab.exercises.questions import Exercise, Lab, Question
from featcore.lab.exercises.worksheets import STANDARD, Task, Worksheet, read_worksheet
from featcore.lab.ui import controls, session, stages, uploaders
from featcore.lab.ui.runtime import UploadedFile
from featcore.lab.ui.text import plain

MAX_ANSWERS = 500
MARKS = {True: " ✓", False: " ✗", None: " •"}


@cache
def _hosts_worksheet() -> Worksheet:
    path = Path(os.environ.get("FEATCORE_WORKSHEET") or STANDARD)
    return read_worksheet(read_bytes(path), path.name)


def worksheet() -> Worksheet:
    sheet: Worksheet = st.session_state.get("worksheet") or _hosts_worksheet()
    return sheet


def answers() -> dict[object, Answer]:
    given: dict[object, Answer] = st.session_state.setdefault("answers", {})
    return given


def sidebar() -> None:
    name = st.text_input("Your name", key="student", max_chars=80, persist_state="session")
    given = answers()
    controls.download(
        f"Download my answers ({len(given)})",
        lambda: answers_csv(name, given.values()),
        "answers.csv",
    )
    with st.expander("For instructors"):
        uploaders.uploader("worksheet", "A worksheet (TOML)", _take_worksheet)
        controls.download("A worksheet to edit", STANDARD.read_bytes, "worksheet.toml")


def choose_task(sheet: Worksheet) -> int:
    """The number of the exercise to show, from 1."""
    chosen = session.choices()
    st.session_state.exercise = min(chosen["exercise"], len(sheet.tasks))
    marks = {
        each.number: MARKS[each.is_right]
        for each in answers().values()
        if each.worksheet == sheet.title
    }
    st.pills(
        plain(sheet.title),
        range(1, len(sheet.tasks) + 1),
        format_func=lambda number: f"{number}{marks.get(number, '')}",
        key="exercise",
        required=True,
        wrap=True,
        on_change=lambda: chosen.update({"exercise": st.session_state.exercise}),
    )
    return int(st.session_state.exercise)


def ask(sheet: Worksheet, number: int) -> None:
    task, chosen, pair = sheet.tasks[number - 1], session.choices(), session.pair()
    st.subheader(plain(f"{number}. {task.title}"), anchor=False)
    if task.note:
        st.markdown(plain(task.note))
    lab = Lab(pair, chosen.settings, stages.evaluation, stages.warped_pair)
    question = _pose(task, lab)
    st.markdown(plain(question.prompt))

    # The first prediction stands. Other photos make it another question.
    key = sheet.title, number, question
    if key not in answers():
        given = _prediction(question, f"{number}-{hash(key)}")
        if given is None or len(answers()) >= MAX_ANSWERS:
            return
        photos = f"{pair.a.name} and {pair.b.name}"
        answers()[key] = Answer(sheet.title, number, task, photos, question, given)
        st.rerun()
    _feedback(answers()[key])
    with st.container(horizontal=True, vertical_alignment="center"):
        if number < len(sheet.tasks):
            st.button(
                "Next exercise",
                type="primary",
                on_click=chosen.update,
                args=({"exercise": number + 1},),
            )
        if isinstance(task.content, Exercise) and st.button("See for yourself"):
            chosen.update(task.content.shown_by)
            st.switch_page(f"pages/{task.content.page}.py")


@stages.cached
def _pose(task: Task, lab: Lab) -> Question:
    return task.pose(lab)


def _prediction(question: Question, key: str) -> float | str | None:
    given: float | str | None
    with st.form(key, border=False):
        if question.options:
            given = st.radio("Your prediction", question.options, None, format_func=plain)
        elif question.answer is None:
            given = st.text_area("Your answer", max_chars=2000).strip() or None
        else:
            label = f"Your prediction, to within {question.margin:g}"
            given = st.number_input(
                label, 0.0, 1e6, None, format="%g", step=0.05 if question.margin < 0.5 else 1.0
            )
        is_sent = st.form_submit_button(
            "Hand in" if question.answer is None else "Check", type="primary"
        )
    if is_sent and given is None:
        st.caption("Answer first.")
    return given if is_sent else None


def _feedback(answer: Answer) -> None:
    given, question = spell(answer.given), answer.question
    if answer.is_right is None:
        st.info(plain(f"Your answer: {given}"), icon=":material/edit:")
    elif answer.is_right:
        st.success(
            plain(f"Right. You said: {given}. The answer: {spell(question.answer)}."),
            icon=":material/check:",
        )
    else:
        st.warning(
            plain(f"Not quite. You said: {given}. The answer: {spell(question.answer)}."),
            icon=":material/close:",
        )
    st.markdown(plain(question.explanation))


def _take_worksheet(files: list[UploadedFile]) -> None:
    st.session_state.worksheet = read_worksheet(files[0].getvalue(), files[0].name)
    session.choices()["exercise"] = 1
