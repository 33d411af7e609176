"""A run of the benchmark as a file, which the visitor's browser keeps like any other."""

import zlib
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from msgspec import msgpack

from featcore.base.errors import refusing
from featcore.base.files import Upload
from featcore.evaluation.benchmark.measuring import Plan
from featcore.evaluation.benchmark.report import Outline, Report
from featcore.evaluation.benchmark.running import Outcome
from featcore.evaluation.own_methods import OWN_METHODS
from featcore.lab.ui.server.networks import fitted
from featcore.lab.ui.state.choices import Choices
from featcore.lab.ui.state.links import read_choices
from featcore.lab.ui.state.record import Given
from featcore.lab.ui.state.session import own_method
from featcore.matching.method import Method
from featcore.matching.methods import choose_method

MAX_UNPACKED = 60_000_000  # bytes: the largest run that the page allows takes under half
UNREADABLE = "The benchmark’s results could not be read. Run it again."


@dataclass(frozen=True)
class Run:
    """Finished or not. It holds no photo."""

    link: str
    """The choices that it was started with."""
    asked: str
    """A digest of all that it depends on."""
    description: str
    methods: tuple[tuple[str, Given | None], ...]
    """Each name, with the files if they are the visitor's own."""
    aim: str
    outline: Outline
    outcomes: tuple[bytes, ...] = ()
    """One for each pair so far, packed apart so that adding one costs no more than it."""

    @classmethod
    def read(cls, content: bytes) -> Self:
        with refusing(UNREADABLE):
            return msgpack.decode(content, type=cls)

    def write(self) -> bytes:
        return msgpack.encode(self)

    @property
    def choices(self) -> Choices:
        return read_choices(self.link)

    @property
    def total(self) -> int:
        return len(self.outline.paths)

    def after(self, outcome: Outcome) -> Self:
        packed = zlib.compress(msgpack.encode(outcome, enc_hook=_pack))
        return replace(self, outcomes=(*self.outcomes, packed))

    def report(self) -> Report:
        """To be read. It cannot match again."""
        chosen = self.choices
        with refusing(UNREADABLE):
            methods = tuple(_method(name, given, chosen) for name, given in self.methods)
            report = Report(Plan(methods, chosen["scores"], chosen.settings, aim=self.aim))
            report.outline = self.outline
            for each in self.outcomes:
                content = zlib.decompressobj().decompress(each, MAX_UNPACKED // len(self.outcomes))
                report.add(msgpack.decode(content, type=Outcome, dec_hook=_unpack))
        return report


def _method(name: str, given: Given | None, chosen: Choices) -> Method:
    if given is None:
        return fitted(choose_method(name, chosen.parameters))
    names_only = tuple(Upload(each.name, b"") for each in given.files)
    return own_method(OWN_METHODS[name], given, names_only, chosen["metric"])


def _pack(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return value.dtype.str, value.shape, value.tobytes()


def _unpack(_: type, packed: Any) -> Any:
    if packed is None:
        return None
    dtype, shape, content = packed
    return np.frombuffer(content, dtype).reshape(shape)
