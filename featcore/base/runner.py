"""How the pipeline's stages are run. The library, a benchmark and the app differ only in this."""

import math
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

Cache = Callable[..., tuple[Any, float]]
"""Stands for `timed`, and may answer from memory."""


def timed(stage: Callable[..., Any], /, *args: Any, **kwargs: Any) -> tuple[Any, float]:
    """A stage's result, and the seconds that it took."""
    start = time.perf_counter()
    return stage(*args, **kwargs), time.perf_counter() - start


@dataclass
class Runner:
    """Runs stages through a cache, and adds up what they took when first computed.

    A stage is a pure function of hashable arguments, and never runs another stage.
    """

    cache: Cache = timed
    parallel: bool = False
    """Whether stages may run on other threads."""
    max_numbers: float = math.inf
    """In one photo's descriptors, where a server is shared."""
    seconds: float = 0.0

    def __call__(
        self,
        stage: Callable[Arguments, Outcome],
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Outcome:
        outcome: Outcome
        outcome, seconds = self.cache(stage, *args, **kwargs)
        self.seconds += seconds
        return outcome


class Memo(dict[Hashable, tuple[Any, float]]):
    """A cache that forgets nothing, and can be sent to another process."""

    def __call__(self, stage: Callable[..., Any], /, *args: Any) -> tuple[Any, float]:
        if (stage, args) not in self:
            self[stage, args] = timed(stage, *args)
        return self[stage, args]
