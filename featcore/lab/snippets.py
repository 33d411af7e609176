"""Code that reproduces what the lab shows."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from featcore.base.parameters import spell

THRESHOLD = "\0"
"""Stands where the threshold goes, so that the live view can fill it in."""
_EXPANDED = re.compile(r'[$`%!"“”„\\\x00-\x1f]')  # within double quotes, by cmd or PowerShell


@dataclass(frozen=True)
class Snippet:
    python: str
    comments: str = ""
    words: tuple[str, ...] = ()
    """Of the command, if there is one."""
    is_for_windows: bool = False

    @property
    def command(self) -> str | None:
        """On Windows, one that cmd and PowerShell read alike. Some names allow none."""
        if not self.words or (self.is_for_windows and any(map(_EXPANDED.search, self.words))):
            return None
        quote = _double_quote if self.is_for_windows else shlex.quote
        words = " ".join(map(quote, self.words))
        return f"{self.comments}featcore match {words} --threshold {THRESHOLD}"


def _double_quote(word: str) -> str:
    return word if re.fullmatch(r"[\w./=+-]+", word, re.ASCII) else f'"{word}"'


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
        return Snippet(python)

    words = [f"./{name}" if name.startswith("-") else name for name in files]
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        for each in value if isinstance(value, list) else [value]:
            words += [flag] if each is True else [flag, spell(each)]
    for name, value in parameters.items():
        words += ["--set", f"{name}={spell(value)}"]
    return Snippet(python, comments, tuple(words))
