"""The memory that all visitors together may fill with their files."""

import os
import threading
from weakref import WeakValueDictionary

from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit import runtime

from featcore.errors import InputError
from featcore.ui.belongings import Belongings

_MEMORY = int(os.environ.get("FEATCORE_MEMORY_MB", 2000)) * 10**6
CACHE_BYTES = _MEMORY // 8
KEPT_BYTES = _MEMORY // 4
DEPARTED_BYTES = _MEMORY // 20
RAW_BYTES = _MEMORY // 4

FULL = "This server holds as many uploads as it can. Try again in a few minutes."

_visitors: WeakValueDictionary[str, Belongings] = WeakValueDictionary()
_lock = threading.Lock()


def make_room(session_id: str, brought: Belongings) -> None:
    """Call before a visitor adds something. Only those who have left ever lose anything."""
    with _lock:
        _visitors.pop(session_id, None)
        others = list(_visitors.items())
        _visitors[session_id] = brought
    present = departed = 0
    for other_id, other in reversed(others):  # the latest to leave are the likeliest to reconnect
        if runtime.get_instance().is_active_session(other_id):
            present += other.bytes
        elif (departed := departed + other.bytes) > DEPARTED_BYTES:
            other.clear()
    if present > KEPT_BYTES:
        raise InputError(FULL)


class RawUploadLimit:
    """Streamlit limits each upload, but not the sum of those that wait to be decoded."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.arriving = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "PUT":
            await self.app(scope, receive, send)
            return
        length = dict(scope["headers"]).get(b"content-length")
        stats = runtime.get_instance().uploaded_file_mgr.get_stats().values()
        waiting = sum(getattr(each, "byte_length", 0) for family in stats for each in family)
        if length is None or waiting + self.arriving + int(length) > RAW_BYTES:
            await PlainTextResponse(FULL, 411 if length is None else 503)(scope, receive, send)
            return
        self.arriving += int(length)
        try:
            await self.app(scope, receive, send)
        finally:
            self.arriving -= int(length)
