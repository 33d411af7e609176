"""Which exercise an answer belongs to, in a worksheet that may have been edited since."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from featcore.lab.exercises.answers import Answer, pair_name
from featcore.lab.exercises.questions import Question
from featcore.lab.exercises.worksheets import Task, Worksheet

ALIKE = 75  # per cent of two texts that is the same, from which they differ by typos only
RESPELT = 0.6  # likewise for the words that were replaced: "teh" is "the", "one" is not "two"
PRECISE = 3  # significant digits

_COUNTER = re.compile(r"\d+|\b(?:[A-Z]|[IVX]+)\b")  # "Week 4" is no misspelling of "Week 3"


def file_answers(answers: Sequence[Answer], sheet: Worksheet) -> dict[int, int]:
    """The exercise's number for each answer that has one, by its index. A pair has each once."""
    titles = {each.worksheet for each in answers}
    titles = {title for title in titles if _is_title_of(title, sheet)}
    own = [(at, each) for at, each in enumerate(answers) if each.worksheet in titles]
    own.sort(key=lambda each: each[1].worksheet != sheet.title)
    numbers: dict[int, int] = {}
    taken = set()
    # Exercises that are as they were, then those that have moved, then those with a mended typo.
    for may_move, may_differ in ((False, False), (True, False), (False, True)):
        for at, answer in (each for each in own if each[0] not in numbers):
            pair = pair_name(answer.ids) if answer.ids else answer.photos
            for number, task in _nearest_first(sheet, answer.number, may_move):
                if (pair, number) not in taken and _is_to(answer, task, may_differ):
                    numbers[at] = number
                    taken.add((pair, number))
                    break
    return numbers


def as_of(answers: Sequence[Answer], sheet: Worksheet) -> list[Answer]:
    """With the worksheet's present title, numbers, wording and marking."""
    numbers = file_answers(answers, sheet)
    return [as_now(a, sheet, numbers[at]) if at in numbers else a for at, a in enumerate(answers)]


def new_among(loaded: list[Answer], known: list[Answer], sheet: Worksheet) -> list[Answer]:
    """Those to exercises that have no answer yet. The first prediction stands."""

    def by_ids(each: Answer) -> object:
        exercise = each.kind, each.prompt if each.parameters is None else each.parameters
        return each.ids and (pair_name(each.ids), each.worksheet, each.number, exercise)

    def by_names(each: Answer) -> object:
        return each.photos, each.worksheet, each.number, each.prompt

    known = as_of(known, sheet)
    exact, loose = ({by(each) for each in known} for by in (by_ids, by_names))
    return [
        each
        for each in as_of(loaded, sheet)
        if not (by_ids(each) in exact if each.ids else by_names(each) in loose)
    ]


def are_same_photos(asked_again: Sequence[tuple[Answer, bool]]) -> bool:
    """Given each answer, and whether its question has come out the same on the present photos.

    Another key changes many questions, but other photos would hardly repeat a precise number.
    """

    def is_precise(answer: Answer) -> bool:
        numbers = re.findall(r"[\d.]+", f"{answer.prompt} {answer.answer}")
        return any(len(each.replace(".", "").strip("0")) >= PRECISE for each in numbers)

    precise = [is_same for answer, is_same in asked_again if is_precise(answer)]
    return any(precise) or all(is_same for _, is_same in asked_again)


def _nearest_first(sheet: Worksheet, number: int, may_move: bool) -> Iterable[tuple[int, Task]]:
    tasks = sorted(enumerate(sheet.tasks, 1), key=lambda each: abs(each[0] - number))
    return (each for each in tasks if may_move or each[0] == number)


def _is_title_of(title: str, sheet: Worksheet) -> bool:
    if _COUNTER.findall(title) != _COUNTER.findall(sheet.title) or not _alike(title, sheet.title):
        return False
    old, new = (re.findall(r"\w+", each.casefold()) for each in (title, sheet.title))
    gone, come = ("".join(w for w in a if w not in b) for a, b in ((old, new), (new, old)))
    return not (gone and come) or OSA.normalized_similarity(gone, come) >= RESPELT


def _alike(one: str, other: str) -> bool:
    return bool(fuzz.ratio(one, other, score_cutoff=ALIKE))


def _is_to(answer: Answer, task: Task, may_differ: bool) -> bool:
    if answer.kind != task.kind:
        return False
    if not isinstance(question := task.content, Question):
        return answer.parameters in (None, task.parameters)
    if (answer.answer is None) != (question.answer is None):
        return False
    right = _option(answer.answer, question)
    if answer.prompt == question.prompt:  # the instructor may have mended which option is right
        return not question.options or bool(right or _option(answer.given, question))
    return may_differ and right == question.answer and _alike(answer.prompt, question.prompt)


def _option(text: float | str | None, question: Question) -> str | None:
    """As the question now spells it."""
    found = process.extractOne(str(text), question.options, scorer=fuzz.ratio, score_cutoff=ALIKE)
    return found[0] if found else None


def as_now(answer: Answer, sheet: Worksheet, number: int) -> Answer:
    answer = replace(answer, worksheet=sheet.title, number=number)
    if not isinstance(question := sheet.tasks[number - 1].content, Question):
        return answer
    answer = replace(answer, prompt=question.prompt, explanation=question.explanation)
    given = _option(answer.given, question)
    return replace(answer, given=given, answer=question.answer) if given else answer
