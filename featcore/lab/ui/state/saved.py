"""A visitor's record as the text that their browser keeps. The choices are in the address."""

import base64
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, get_type_hints

import msgspec

from featcore.lab.exercises.answers import MAX_ANSWERS, Answer, Ids, pair_name
from featcore.lab.ui.state.record import KEY, Files, Given, PairWork, Record
from featcore.lab.ui.state.uploads import Uploads

FORMAT = 2
MAX_LENGTH = 5_000_000
NOWHERE = -1e6

# What is restored whole or not at all, as a visitor would call it.
_WHOLE = {
    "photos": "your two photos",
    "pair_choices": "the choices of key",
    "tap": "the last tap",
    "photo_set": "the benchmark’s photos",
    "set_files": "the benchmark’s files",
    "set_mismatch": "the benchmark’s files",
    "results": "the benchmark’s results",
    "worksheet": "the worksheet",
    "student": "your name",
    "detour": "the way back to the exercises",
}
_TYPES = get_type_hints(Record, include_extras=True)
_PAIR = "the keys, regions and files of a pair"


def to_text(record: Record) -> str:
    """Empty if there is no work."""
    record.remember()
    parts = {name: getattr(record, name) for name in (*_WHOLE, "pairs", "answers")}
    parts = {name: each for name, each in parts.items() if each != getattr(_BLANK, name)}
    return msgspec.json.encode({"format": FORMAT} | parts).decode() if parts else ""


_BLANK = Record()


def restore(record: Record, uploads: Uploads, text: str) -> list[str]:
    """Returns what could not be read. What a link, or a quick visitor, has set already stands."""
    unread = Counter[str]()

    @contextmanager
    def reading(what: str) -> Iterator[None]:
        try:
            yield
        except ValueError, TypeError, LookupError, AttributeError, RecursionError:
            unread[what] += 1

    saved: dict[str, Any] = {}
    with reading("any of it"):
        saved = msgspec.json.decode(text[:MAX_LENGTH], type=dict[str, Any])
    if "uploads" in saved:
        with reading("your photos and files"):
            saved |= _from_first_format(saved["uploads"], record, uploads)
        with reading(_PAIR):
            # In this order, a pair's own key comes before the set's.
            for role, each in sorted(saved["uploads"]["for_pair"].items()):
                with reading(_PAIR):
                    _merge(record, *msgspec.convert(each, _ForPair).as_work(role))
    for name in _WHOLE.keys() & saved.keys():
        with reading(_WHOLE[name]):
            value, present = msgspec.convert(saved[name], _TYPES[name]), getattr(record, name)
            if isinstance(value, dict):
                setattr(record, name, value | present)
            elif present == getattr(_BLANK, name):
                setattr(record, name, value)
    with reading(_PAIR):
        for name, each in saved.get("pairs", {}).items():
            with reading(_PAIR):
                _merge(record, name, msgspec.convert(each, PairWork))
    with reading("your answers"):
        answers = []
        for each in saved.get("answers", [])[:MAX_ANSWERS]:
            with reading("an answer"):
                answers.append(msgspec.convert(each, Answer))
        record.answers[:0] = answers
    return [what + f" ({count} times)" * (count > 1) for what, count in sorted(unread.items())]


def _merge(record: Record, name: str, work: PairWork) -> None:
    present = record.pairs.get(name, PairWork())
    regions = present.regions if any(present.regions) else work.regions
    clicks = present.clicks if any(present.clicks) else work.clicks
    if (merged := PairWork(work.given | present.given, regions, clicks)) != PairWork():
        record.pairs[name] = merged


def _from_first_format(old: dict[str, Any], record: Record, uploads: Uploads) -> dict[str, Any]:
    for content in old["inline"]:
        uploads.keep("", base64.b64decode(content), is_made=True)
    files = old.get("set_files", [])
    role = "list" if len(files) == 1 and record.choices["pairs"] == "listed" else "cameras"
    return old | {"set_files": {role: files} if files else {}}


@dataclass(frozen=True)
class _ForPair:
    """The first format had one for each role, whatever the pair."""

    ids: Ids
    files: Files
    mismatch: str
    is_reversed: bool
    clicks: list[float]
    """Rows of (xa, ya, xb, yb). A region's corner is in one photo, and `NOWHERE` in the other."""
    matched_size: str = ""

    def as_work(self, role: str) -> tuple[str, PairWork]:
        sides = (zip(self.clicks[at::4], self.clicks[at + 1 :: 4], strict=True) for at in (0, 2))
        points = [[xy for xy in side if xy[0] != NOWHERE] for side in sides]
        given = Given(self.files, self.mismatch, False, self.is_reversed, self.matched_size)
        drawn = {"region": "regions", "clicks": "clicks"}.get(role)
        work = PairWork({KEY if role == "set key" else role: given})
        work = msgspec.convert({drawn: points}, PairWork) if drawn else work
        return pair_name(self.ids), work if self.ids[0] <= self.ids[1] else work.swapped()
