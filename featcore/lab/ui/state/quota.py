"""The memory that all visitors together may fill with their files."""

import threading
import time
from collections.abc import Iterator
from weakref import WeakValueDictionary

from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from featcore.base.allocator import release_freed_memory, resident_bytes, reuse_freed_memory
from featcore.base.errors import InputError
from featcore.lab.ui.server import memory, runtime
from featcore.lab.ui.server.cache import buffers_in
from featcore.lab.ui.state.uploads import Uploads

GRACE = 30  # seconds in which someone who has dropped out is likely to be back

FULL = "This server holds as many uploads as it can. Try again in a few minutes."

_visitors: WeakValueDictionary[str, Uploads] = WeakValueDictionary()
_missed_since: dict[str, float] = {}
_lock = threading.Lock()


def reserve(session_id: str, uploads: Uploads) -> None:
    """Call before a visitor adds something.

    Raises `InputError` if those present fill the server.
    """
    with _lock:
        _visitors.pop(session_id, None)
        others = list(_visitors.items())
        _visitors[session_id] = uploads
    if resident_bytes() > memory.share("roomy"):  # results that stay pin the gaps between levels
        reuse_freed_memory(up_to_megabytes=3)
        release_freed_memory()
    present = (other for other_id, other in others if runtime.is_connected(other_id))
    if max(sum(other.size for other in present), uploads.size) > memory.share("kept"):
        raise InputError(FULL)


def held_buffers() -> Iterator[int]:
    """Those of visitors' working copies, which have a share of their own."""
    with _lock:
        visitors = list(_visitors.values())
    return (each for uploads in visitors for each, _ in buffers_in(list(uploads.decoded.values())))


def close_departed() -> None:
    """Streamlit keeps 128 sessions for a reconnection, whatever they hold.

    Call on its event loop. Someone who comes back later is restored from their browser.
    """
    with _lock:
        gone = [each for each in _visitors.items() if not runtime.is_connected(each[0])]
    now, departed = time.monotonic(), 0
    since = {session_id: _missed_since.get(session_id, now) for session_id, _ in gone}
    _missed_since.clear()
    _missed_since.update(since)
    for session_id, uploads in reversed(gone):  # the latest are the likeliest to come back
        departed += uploads.size
        is_overdue = now - since[session_id] >= GRACE and departed > memory.share("departed")
        if is_overdue or departed > memory.share("kept"):
            runtime.close(session_id)
            uploads.clear()


class RawUploadLimit:
    """Streamlit limits each upload, but not the sum of those that wait to be decoded."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.arriving = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "PUT":
            await self.app(scope, receive, send)
            return
        close_departed()
        length = dict(scope["headers"]).get(b"content-length")
        room = memory.share("raw") - runtime.uploaded_bytes() - self.arriving
        if length is None or int(length) > room:
            await PlainTextResponse(FULL, 411 if length is None else 503)(scope, receive, send)
            return
        self.arriving += int(length)
        try:
            await self.app(scope, receive, send)
        finally:
            self.arriving -= int(length)
