"""A student's answers, and the file in which they hand them in."""

from collections.abc import Iterable
from dataclasses import dataclass

from featcore.evaluation.exports import as_csv
from featcore.lab.exercises.questions import Question
from featcore.lab.exercises.worksheets import Task

FORMAT = 1
_MARKS = {True: "right", False: "wrong", None: "not marked"}
_COLUMNS = (
    "student",
    "worksheet",
    "exercise",
    "kind",
    "photos",
    "question",
    "given",
    "answer",
    "margin",
    "mark",
    "format",
)


@dataclass(frozen=True)
class Answer:
    worksheet: str
    number: int
    task: Task
    photos: str
    question: Question
    given: float | str

    @property
    def is_right(self) -> bool | None:
        return self.question.is_right(self.given)


def answers_csv(student: str, answers: Iterable[Answer]) -> str:
    """With a byte order mark, without which Excel garbles names."""
    rows = (
        (
            *(student, each.worksheet, each.number, each.task.kind, each.photos),
            *(each.question.prompt, each.given, each.question.answer, each.question.margin),
            *(_MARKS[each.is_right], FORMAT),
        )
        for each in sorted(answers, key=lambda each: (each.worksheet, each.number))
    )
    return "\ufeff" + as_csv([_COLUMNS, *rows])
