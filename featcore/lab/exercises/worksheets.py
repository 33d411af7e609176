"""Worksheets: TOML files that list exercises. `standard.toml` is the built-in one."""

import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from featcore.base.delimited import decode
from featcore.base.errors import InputError, prefaced
from featcore.base.parameters import spell
from featcore.lab.exercises import features, matching
from featcore.lab.exercises.questions import Exercise, Lab, Question

FORMAT = 1
MAX_BYTES = 100_000
MAX_EXERCISES = 40
MAX_DOTS = 100  # tomllib's memory grows with the square of a dotted key's depth
STANDARD = Path(__file__).with_name("standard.toml")

KINDS: dict[str, type[Exercise]] = {
    "corner-or-edge": features.CornerOrEdge,
    "harris-threshold": features.HarrisThreshold,
    "repeatability": features.Repeatability,
    "turn": features.Turn,
    "light": features.Light,
    "apply-the-test": matching.ApplyTheTest,
    "first-incorrect": matching.FirstIncorrect,
    "crossover": matching.Crossover,
    "loosen": matching.Loosen,
    "distance-cut": matching.DistanceCut,
    "cross-check": matching.CrossCheck,
    "operating-point": matching.OperatingPoint,
    "auc-alone": matching.AucAlone,
}
WRITTEN = "question"


@dataclass(frozen=True)
class Task:
    kind: str
    title: str
    note: str
    content: Exercise | Question
    """Computed from the photos, or written out by the instructor."""

    @property
    def parameters(self) -> str | None:
        """None for a written question."""
        if isinstance(self.content, Question):
            return None
        return " ".join(f"{name}={spell(value)}" for name, value in vars(self.content).items())

    def pose(self, lab: Lab) -> Question:
        return self.content if isinstance(self.content, Question) else self.content.pose(lab)


@dataclass(frozen=True)
class Worksheet:
    title: str
    introduction: str
    tasks: tuple[Task, ...]


def read_worksheet(content: bytes, name: str) -> Worksheet:
    with prefaced(f"Cannot use the worksheet {name}."):
        return _worksheet(content)


def _worksheet(content: bytes) -> Worksheet:
    if len(content) > MAX_BYTES:
        raise InputError(f"It is larger than {MAX_BYTES // 1000} kB.")
    text = decode(content)
    if "\ufffd" in text:
        raise InputError("It has characters that are not UTF-8. Save it as UTF-8.")
    if any(line.count(".") > MAX_DOTS for line in text.split("\n")):
        raise InputError(f"A line has more than {MAX_DOTS} full stops.")
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = ' Use straight quotes ("), not curly ones.' if "= “" in text else ""
        raise InputError(f"It is not valid TOML: {error}.{hint}") from error
    if _text(table, "format", str(FORMAT)) != str(FORMAT):
        raise InputError(f"This version of featcore reads format {FORMAT} only.")
    sheet = Worksheet(_text(table, "title", "Worksheet"), _text(table, "introduction"), ())
    entries = table.pop("exercise", [])
    _nothing_left(table, ("format", "title", "introduction", "exercise"))
    if not isinstance(entries, list) or not 1 <= len(entries) <= MAX_EXERCISES:
        raise InputError(f"It must have 1 to {MAX_EXERCISES} sections headed [[exercise]].")
    tasks = []
    for number, entry in enumerate(entries, 1):
        with prefaced(f"Exercise {number}:"):
            tasks.append(_task(entry if isinstance(entry, dict) else {}))
    return replace(sheet, tasks=tuple(tasks))


def _task(entry: dict[str, Any]) -> Task:
    kind, title, note = _text(entry, "kind").lower(), _text(entry, "title"), _text(entry, "note")
    if kind == WRITTEN:
        return Task(kind, title or "A question", note, _written(entry))
    if kind not in KINDS:
        raise InputError(f"kind must be one of {', '.join([*KINDS, WRITTEN])}.")
    known = KINDS[kind].described()
    parameters = {name: _text(entry, name) for name in known if name in entry}
    _nothing_left(entry, ("kind", "title", "note", *known))
    return Task(kind, title or KINDS[kind].title, note, KINDS[kind](**parameters))


def _written(entry: dict[str, Any]) -> Question:
    prompt, answer, explanation = (
        _text(entry, name) for name in ("prompt", "answer", "explanation")
    )
    listed = entry.pop("options", [])
    _nothing_left(entry, ("kind", "title", "note", "prompt", "options", "answer", "explanation"))
    if not prompt:
        raise InputError("A question needs a prompt.")
    if not isinstance(listed, list) or len(listed) > 12:
        raise InputError("options must be a list of up to 12 texts.")
    options = tuple(dict.fromkeys(_text({"options": each}, "options") for each in listed))
    if (options or answer) and answer not in options:
        raise InputError("answer must be one of the options.")
    return Question(prompt, answer or None, explanation, options=options)


def _text(table: dict[str, Any], name: str, default: str = "") -> str:
    value = table.pop(name, default)
    if isinstance(value, dict | list) or (isinstance(value, int) and abs(value) > 10**15):
        raise InputError(f"{name} must be one number, or text in quotes.")
    return str(value).strip()


def _nothing_left(table: dict[str, Any], known: tuple[str, ...]) -> None:
    if table:
        raise InputError(f"{next(iter(table))[:40]!r} is not one of {', '.join(known)}.")
