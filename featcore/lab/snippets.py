"""Code that reproduces what the lab shows."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from featcore.base.parameters import spell

THRESHOLD = "\0"
"""Stands where the threshold goes, so that the live view can fill it in."""


@dataclass(frozen=True)
class Snippet:
    python: str
    command: str | None


def write_snippet(
    setup: Sequence[str],
    photos: Sequence[str],
    files: Sequence[str],
    options: Mapping[str, object],
    parameters: Mapping[str, object],
    notes: Sequence[str],
) -> Snippet:
    """`setup` holds lines of Python, and `photos` the first arguments of `match_pair`.

    There is a command only where the photos are two `files`.
    """
    arguments = [*photos, *(f"{name}={value!r}" for name, value in options.items())]
    arguments += [f"parameters={dict(parameters)!r}"] * bool(parameters)
    call = f"result = featcore.match_pair({', '.join(arguments)}, threshold={THRESHOLD})"
    comments = "".join(f"# {note}\n" for note in notes)
    lines = ["import featcore\n", *setup, call, "print(result.kept, result.precision)"]
    python = comments + "\n".join(lines)
    if not files:
        return Snippet(python, None)

    words = [f"./{name}" if name.startswith("-") else name for name in files]
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        for each in value if isinstance(value, list) else [value]:
            words += [flag] if each is True else [flag, spell(each)]
    for name, value in parameters.items():
        words += ["--set", f"{name}={spell(value)}"]
    return Snippet(python, f"{comments}featcore match {shlex.join(words)} --threshold {THRESHOLD}")
