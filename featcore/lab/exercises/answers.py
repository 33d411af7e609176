"""A student's answers, and the file in which they hand them in."""

import csv
import io
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from featcore.base.delimited import decode, is_number, to_floats
from featcore.base.errors import InputError, prefaced
from featcore.evaluation.export.text import as_csv, from_cell
from featcore.lab.exercises.questions import Question

FORMAT = 1
MAX_ANSWERS = 500
MAX_BYTES = 2_000_000
_MARKS = {True: "right", False: "wrong", None: "not marked"}
_COLUMNS = (
    *("student", "worksheet", "exercise", "kind", "photos"),
    *("question", "given", "answer", "margin", "mark", "format"),
)


@dataclass(frozen=True)
class Answer:
    """With the question as it was then, since the first prediction stands."""

    worksheet: str
    number: int
    kind: str
    photos: str
    prompt: str
    given: float | str
    answer: float | str | None
    margin: float = 0.0
    explanation: str = ""
    identity: str = ""
    """Of the task and the photos' content. An answers file does not hold it."""
    link: str = ""
    """The choices under which the question was asked."""

    @property
    def is_right(self) -> bool | None:
        return Question(self.prompt, self.answer, margin=self.margin).is_right(self.given)


def read_number(text: str) -> float:
    """A prediction as people type it: 0.8, 0,8 or 80%."""
    cell = text.strip().removesuffix("%").strip()
    if not (is_number(cell) and math.isfinite(number := to_floats([[cell]])[0][0])):
        raise InputError(f"{text[:30]!r} is not a number.")
    return number


def answers_csv(student: str, answers: Iterable[Answer]) -> str:
    """With a byte order mark, without which Excel garbles names."""
    rows = (
        (
            *(student, each.worksheet, each.number, each.kind, each.photos),
            *(each.prompt, each.given, each.answer, each.margin, _MARKS[each.is_right], FORMAT),
        )
        for each in sorted(answers, key=lambda each: (each.worksheet, each.number))
    )
    return "\ufeff" + as_csv([_COLUMNS, *rows])


def read_answers(content: bytes) -> tuple[str, list[Answer]]:
    """The student's name and answers, from a file that `answers_csv` wrote."""
    text = decode(content[:MAX_BYTES])
    separator = ";" if text.startswith("student;") else ","  # as a spreadsheet may have saved it
    reader = csv.DictReader(io.StringIO(text, newline=""), restval="", delimiter=separator)
    student, answers = "", list[Answer]()
    try:
        if len(content) > MAX_BYTES or not set(_COLUMNS) <= set(reader.fieldnames or ()):
            raise InputError("This is not a file from “Download my answers”.")
        for cells in filter(lambda cells: any(cells.values()), reader):
            row = {name: from_cell(cells[name]) for name in _COLUMNS}
            student, answers = row["student"], [*answers, _answer(row, reader.line_num)]
    except csv.Error as error:
        raise InputError(f"Line {reader.line_num} of the answers file is damaged.") from error
    return student, answers[:MAX_ANSWERS]


def _answer(row: dict[str, str], line: int) -> Answer:
    with prefaced(f"Line {line} of the answers file:"):
        if row["format"] != str(FORMAT):
            raise InputError(f"This version of featcore reads format {FORMAT} only.")
        margin, number = read_number(row["margin"]), int(read_number(row["exercise"]))
        read: Callable[[str], float | str] = read_number if margin else str
        given, answer = read(row["given"]), read(row["answer"]) if row["answer"] else None
    place = row["worksheet"], number, row["kind"], row["photos"]
    return Answer(*place, row["question"], given, answer, margin)
