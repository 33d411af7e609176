"""The Exercises page's parts: the worksheet, one question at a time, and the answers so far."""

import hashlib
import logging
import os
from operator import attrgetter
from pathlib import Path
from urllib.parse import parse_qsl

import streamlit as st

from featcore.base.errors import InputError
from featcore.base.files import read_bytes
from featcore.base.parameters import spell
from featcore.lab.exercises.answers import (
    MAX_ANSWERS,
    Answer,
    answers_csv,
    read_answers,
    read_number,
)
from featcore.lab.exercises.questions import Exercise, Lab, Question
from featcore.lab.exercises.worksheets import STANDARD, Task, Worksheet, read_worksheet
from featcore.lab.ui.server.runtime import UploadedFile
from featcore.lab.ui.state import session, stages
from featcore.lab.ui.state.catalogue import warp_choices
from featcore.lab.ui.state.links import from_link, to_link
from featcore.lab.ui.widgets import live, uploaders
from featcore.lab.ui.widgets.text import plain

MARKS = {True: " ✓", False: " ✗", None: " •"}
# What a question takes from the visitor's choices. It sets all others itself.
_ASKED_UNDER = (
    "sample",
    "view",
    "reference",
    "member",
    "swap",
    "key",
    "warp",
    "tolerance",
    "max_",
    "distinct",
    "line_only",
)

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
    uploads = session.uploads()
    if (file := uploads.worksheet) and file.id not in uploads.lost:
        return _read(uploads.content(file), file.name)
    return hosts_worksheet()


def come_back() -> None:
    """From "See for yourself", whose warp or budget would make other questions."""
    if (link := st.session_state.pop("left-exercises", None)) is not None:
        session.choices().adopt(from_link(dict(parse_qsl(link)))[0])
        st.rerun()


def name_field() -> None:
    if name := st.session_state.pop("loaded-name", ""):
        st.session_state.student = name[:80]
    st.text_input("Your name", key="student", max_chars=80, persist_state="session")


def files() -> None:
    """After the question, so that an answer given a moment ago is in the file."""
    answers = session.answers()
    live.download(
        f"Download my answers ({len(answers)})",
        lambda: answers_csv(st.session_state.student, answers),
        "answers.csv",
    )
    with st.expander("Carry on from a file"):
        uploaders.uploader("answers", "Your answers file", _take_answers)
    with st.expander("For instructors"):
        uploaders.uploader("worksheet", "A worksheet (TOML)", _take_worksheet)
        live.download("A worksheet to edit", STANDARD.read_bytes, "worksheet.toml")


def choose_task(sheet: Worksheet) -> int:
    """The number of the exercise to show, from 1."""
    chosen, numbers = session.choices(), range(1, len(sheet.tasks) + 1)
    st.session_state.exercise = min(chosen["exercise"], len(sheet.tasks))
    marks = {n: MARKS[each.is_right] for n in numbers if (each := _answer_to(sheet, n))}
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


def ask(sheet: Worksheet, number: int) -> None:
    task, chosen = sheet.tasks[number - 1], session.choices()
    st.subheader(plain(f"{number}. {task.title}"), anchor=False)
    if task.note:
        st.text(task.note)
    if (answer := _answer_to(sheet, number)) is None:
        _ask_anew(sheet, number)
        return
    st.text(answer.prompt)
    _feedback(answer)
    with st.container(horizontal=True, vertical_alignment="center"):
        if number < len(sheet.tasks):
            onwards = {"exercise": number + 1}
            st.button("Next exercise", type="primary", on_click=chosen.update, args=(onwards,))
        if isinstance(task.content, Exercise) and st.button("See for yourself"):
            _show(task, answer)


def _identity(sheet: Worksheet, number: int) -> str:
    """Settings are no part of it: an answer that has been revealed is not asked for again."""
    task = sheet.tasks[number - 1]
    asked = sheet.title, number, task.kind, task.content, sorted(session.ids())
    return hashlib.sha256(repr(asked).encode()).hexdigest()[:16]


def _photos() -> str:
    return " and ".join(each.name for each in session.photos())


def _answer_to(sheet: Worksheet, number: int) -> Answer | None:
    task, identity, photos = sheet.tasks[number - 1], _identity(sheet, number), _photos()

    def is_from_a_file(each: Answer) -> bool:
        is_alike = not isinstance(task.content, Question) or task.content.prompt == each.prompt
        place = each.identity, each.worksheet, each.number, each.kind, each.photos
        return is_alike and place == ("", sheet.title, number, task.kind, photos)

    answers = session.answers()
    return next(
        (each for each in answers if each.identity == identity or is_from_a_file(each)), None
    )


def _question(task: Task) -> Question:
    return _pose(
        task, Lab(session.pair(), session.choices().settings, stages.evaluation, stages.warped_pair)
    )


@stages.cached
def _pose(task: Task, lab: Lab) -> Question:
    return task.pose(lab)


def _ask_anew(sheet: Worksheet, number: int) -> None:
    task, identity = sheet.tasks[number - 1], _identity(sheet, number)
    question = _question(task)
    st.text(question.prompt)
    if (given := _prediction(question, identity)) is None:
        return
    if len(session.answers()) >= MAX_ANSWERS:
        raise InputError(f"A session holds up to {MAX_ANSWERS} answers.")
    place = sheet.title, number, task.kind, _photos()
    marking = question.answer, question.margin, question.explanation
    link = to_link(session.choices())
    session.answers().append(Answer(*place, question.prompt, given, *marking, identity, link))
    st.rerun()


def _prediction(question: Question, identity: str) -> float | str | None:
    is_numeric, key = not (question.options or question.answer is None), f"draft-{identity}"
    with st.form(identity, border=False):
        if question.options:
            given = st.radio("Your prediction", question.options, None, format_func=plain)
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


def _show(task: Task, answer: Answer) -> None:
    """Open the lab on the question as it was asked."""
    chosen = session.choices()
    st.session_state["left-exercises"] = before = to_link(chosen)
    then = dict(parse_qsl(answer.link if answer.identity else before))
    kept = {name: text for name, text in then.items() if name.startswith(_ASKED_UNDER)}
    kept |= {name: spell(chosen[name]) for name in ("exercise", "projector")}
    chosen.adopt(from_link(kept)[0])
    sight = _question(task).sight
    assert sight
    changes = dict(sight.choices)
    if sight.warp:
        changes |= warp_choices(sight.warp) | {"warped": "ab"[chosen["swap"]], "swap": False}
    chosen.adopt(from_link(kept | {name: spell(value) for name, value in changes.items()})[0])
    live.point_at(session.photos(), sight.pixel, sight.row)
    st.switch_page(f"pages/{sight.page}.py")


def _take_worksheet(files: list[UploadedFile]) -> None:
    name, content = files[0].name, files[0].getvalue()
    _read(content, name)
    session.uploads().worksheet = session.uploads().keep(name, content)
    session.choices()["exercise"] = 1


def _take_answers(files: list[UploadedFile]) -> None:
    student, loaded = read_answers(files[0].getvalue())
    answers = session.answers()
    asked = attrgetter("worksheet", "number", "photos", "prompt")
    known = set(map(asked, answers))
    answers += [each for each in loaded if asked(each) not in known]
    st.session_state["loaded-name"] = student
