"""The adapter and the quota, against a real Streamlit runtime."""

import asyncio
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.Common_pb2 import FileURLs
from streamlit.runtime import Runtime, RuntimeConfig
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.uploaded_file_manager import UploadedFileRec

from featcore import InputError, load_photo
from featcore.lab.ui.server import runtime
from featcore.lab.ui.state import quota
from featcore.lab.ui.state.uploads import Uploads


class Browser:
    client_context = None

    def __init__(self):
        self.finished = asyncio.Event()

    def write_forward_msg(self, message):
        if message.HasField("script_finished"):
            self.finished.set()


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """Runs `scenario(server, visit)`, where each visit is a new session that runs `page` once."""
    monkeypatch.setattr(Runtime, "_instance", None)  # there is one to a process
    (tmp_path / "app.py").touch()

    async def run(page, scenario):
        stores = MemoryMediaFileStorage("/media"), MemoryUploadedFileManager("/upload")
        server = Runtime(RuntimeConfig(str(tmp_path / "app.py"), *stores, script_entrypoint=page))

        async def visit(name):
            server.connect_session(browser := Browser(), {}, session_id_override=name)
            server.handle_backmsg(name, BackMsg(rerun_script={}))
            await asyncio.wait_for(browser.finished.wait(), 20)

        await server.start()
        try:
            await scenario(server, visit)
        finally:
            server.stop()
            await server.stopped

    return lambda page, scenario: asyncio.run(run(page, scenario))


def test_a_released_upload_no_longer_counts(serve):
    record, seen = UploadedFileRec("file", "a.png", "image/png", bytes(1000)), []

    def page():
        seen.append((runtime.session_id(), runtime.uploaded_bytes()))
        runtime.release(runtime.UploadedFile(record, FileURLs()))

    async def scenario(server, visit):
        server.uploaded_file_mgr.add_file("visitor", record)
        await visit("visitor")
        assert (seen, runtime.uploaded_bytes()) == ([("visitor", 1000)], 0)

    serve(page, scenario)


def test_only_those_who_left_lose_their_photos(serve, monkeypatch):
    monkeypatch.setattr(quota.memory, "share", lambda _: 15_000)
    monkeypatch.setattr(quota, "GRACE", 0)
    monkeypatch.setattr(quota, "resident_bytes", int)  # or the allocator would stay changed
    visitors = {name: Uploads() for name in ("stays", "left long ago", "just left", "arrives")}

    def page():
        uploads = visitors[runtime.session_id()]
        quota.reserve(runtime.session_id(), uploads)
        uploads.decoded["a"] = load_photo(np.zeros((100, 100), np.uint8))

    async def scenario(server, visit):
        for name in visitors:
            quota.close_departed()
            await visit(name)
            if "left" in name:
                server.disconnect_session(name)
        assert [runtime.is_connected(name) for name in visitors] == [True, False, False, True]
        assert [bool(each.size) for each in visitors.values()] == [True, False, True, True]
        with pytest.raises(InputError, match="as many uploads as it can"):
            quota.reserve("one more", Uploads())
        resumed = [server.connect_session(Browser(), {}, name) for name in list(visitors)[1:3]]
        assert [name in visitors for name in resumed] == [False, True]

    serve(page, scenario)


def test_a_classroom_server_asks_nobody_for_its_address():
    """Only the announcement runs, so nothing listens."""
    script = """
from streamlit import config, net_util
from streamlit.web import bootstrap
net_util.get_external_ip = net_util.get_internal_ip = None
for name, value in {"server.address": "0.0.0.0", "server.headless": True}.items():
    config.set_option(name, value)
bootstrap._print_url(False)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parents[3])
    assert b"localhost" in printed
