"""Another process for the parsers that a damaged file can crash, hang or make grow without end.

Those are HDF5's and SciPy's for MATLAB. Run as a script, this is that process.
"""

import faulthandler
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from featcore.base.errors import InputError

SECONDS = 20
IDLE_SECONDS = 5
SPARE_BYTES = 350 * 10**6  # an array at the limit, a chunk of it, and the parser's own needs


def isolated[Answer](
    damage: str, parse: Callable[..., Answer], *arguments: Any, seconds: float = SECONDS
) -> Answer:
    """What `parse` gives. Any failure but an `InputError` becomes one that says `damage`."""
    answer: Answer | InputError | None = _worker(os.getpid()).ask(parse, arguments, seconds)
    if answer is None or isinstance(answer, InputError):
        raise answer or InputError(damage)
    return answer


class _Worker:
    """It takes half a second to start, so it stays while files keep coming."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._process: Any = None
        self._retirement = threading.Timer(0, self._stop)

    def ask(self, *request: Any) -> Any:
        with self._lock:
            self._retirement.cancel()
            self._process, answer = self._process or _start(), None
            try:
                with suppress(EOFError, OSError, pickle.UnpicklingError):  # it died
                    _send(request, self._process.stdin)
                    answer = pickle.load(self._process.stdout)
            finally:
                if answer is None:
                    self._stop()
            self._retirement = threading.Timer(IDLE_SECONDS, self._stop)
            self._retirement.daemon = True
            self._retirement.start()
            return answer

    def _stop(self) -> None:
        with self._lock, suppress(OSError):
            process, self._process = self._process, None
            if process:
                with process:
                    process.kill()


@cache
def _worker(process_id: int) -> _Worker:
    """A forked child must not share its parent's."""
    return _Worker()


def _start() -> Any:
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    settings = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.Popen([sys.executable, "-Pm", __name__], env=os.environ | settings, **pipes)


def _send(thing: object, pipe: Any) -> None:
    pickle.dump(thing, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _limit_memory(spare: int | None) -> None:
    """Only Linux enforces it. Elsewhere the time limit remains."""
    if sys.platform == "linux":
        import resource

        used = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        most = resource.getrlimit(resource.RLIMIT_DATA)[1]
        with suppress(ValueError):  # the host's own limit is lower
            resource.setrlimit(resource.RLIMIT_DATA, (used + spare if spare else most, most))


def _serve() -> None:
    """One request. Any other exception ends the process, as the end of its parent does."""
    parse, arguments, seconds = pickle.load(sys.stdin.buffer)
    faulthandler.dump_traceback_later(seconds, exit=True)
    _limit_memory(SPARE_BYTES)
    try:
        answer = parse(*arguments)
    except InputError as error:
        answer = error
    _limit_memory(None)
    faulthandler.cancel_dump_traceback_later()
    _send(answer, sys.stdout.buffer)


if __name__ == "__main__":
    while True:
        _serve()
