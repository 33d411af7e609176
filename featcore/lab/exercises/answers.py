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
from featcore.lab.exercises.worksheets import WRITTEN

FORMAT = 1
MAX_ANSWERS = 500
MAX_BYTES = 2_000_000
_MARKS = {True: "right", False: "wrong", None: "not marked"}
_COLUMNS = (
    *("student", "worksheet", "exercise", "kind", "photos"),
    *("question", "given", "answer", "margin", "mark", "format"),
)
_LATER_COLUMNS = "explanation", "id_a", "id_b", "parameters", "link"

type Ids = tuple[str, str]
"""The digests of photos A and B."""


def pair_name(ids: Iterable[str]) -> str:
    """The same in either order."""
    return "|".join(sorted(ids))


@dataclass(frozen=True)
class Answer:
    """With the question as it was then, since the first prediction stands."""

    worksheet: str
    number: int
    kind: str
    photos: str
    prompt: str
    given: float | str
    answer: int | float | str | None
    margin: int | float = 0.0
    """A count stays an `int` when it is read back."""
    explanation: str = ""
    ids: Ids | None = None
    """None in an earlier release's answer, until its photos have been recognised."""
    parameters: str | None = None
    """Of a computed exercise. None also where `ids` is."""
    link: str = ""
    """The choices under which the question was asked."""
    identity: str = ""
    """What an earlier release's tab has in place of `ids` and `parameters`."""

    def __post_init__(self) -> None:
        if isinstance(self.answer, float | int) and isinstance(self.given, str):
            raise InputError("The answer to this question is a number.")

    def is_to(self, question: Question) -> bool:
        return (self.prompt, self.answer) == (question.prompt, question.answer)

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
            *(each.explanation, *(each.ids or ("", "")), each.parameters, each.link),
        )
        for each in sorted(answers, key=lambda each: (each.worksheet, each.number))
    )
    return "\ufeff" + as_csv([_COLUMNS + _LATER_COLUMNS, *rows])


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
            row = {name: from_cell(cells.get(name, "")) for name in _COLUMNS + _LATER_COLUMNS}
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
    ids = (row["id_a"], row["id_b"]) if row["id_a"] else None
    parameters = row["parameters"] if ids and row["kind"] != WRITTEN else None
    marking = answer, margin, row["explanation"]
    return Answer(*place, row["question"], given, *marking, ids, parameters, row["link"])
