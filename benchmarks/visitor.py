"""A visitor without a browser: it speaks Streamlit's websocket protocol as the real page does."""

import asyncio
import json
import re
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import ClientConnection, connect

PATIENCE = 200  # seconds, after which a visitor gives up


class Visitor:
    def __init__(self, url: str, socket: ClientConnection, http: httpx.AsyncClient) -> None:
        self.url, self.socket, self.http = url, socket, http
        self.cached: set[str] = set()
        self.session = self.page = self.uploader = self.state = self.fragment = ""
        self.view, self.run_button = b"", ""
        self.pages: dict[str, str] = {}
        self.places: list[int] = []
        """In the queue, as it was told them."""

    async def rerun(
        self, widget: WidgetState | None = None, fragment: str = "", query: str = ""
    ) -> float:
        """Seconds until the server has sent all of its answer."""
        message = BackMsg()
        request = message.rerun_script
        request.page_script_hash, request.fragment_id, request.query_string = (
            self.page,
            fragment,
            query,
        )
        request.cached_message_hashes.extend(self.cached)
        request.widget_states.widgets.extend([widget] if widget else [])
        start = time.perf_counter()
        await self.socket.send(message.SerializeToString())
        while True:
            answer = await self._receive()
            if (
                answer.HasField("script_finished")
                and answer.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
            ):
                return time.perf_counter() - start

    async def go_to(self, page: str) -> float:
        self.page = self.pages[page]
        return await self.rerun()

    async def choose(self, **choices: object) -> float:
        return await self._report({"choices": choices})

    async def release_slider(self, threshold: float) -> float:
        return await self._report({"thresholds": {"ratio": threshold}})

    async def _report(self, value: object) -> float:
        event = [{"event": "report", "value": value}]
        trigger = f"$$STREAMLIT_INTERNAL_KEY_{self.state}__events"
        return await self.rerun(
            WidgetState(id=trigger, json_trigger_value=json.dumps(event)), self.fragment
        )

    async def upload(self, photos: list[bytes]) -> float:
        start, widget = time.perf_counter(), WidgetState(id=self.uploader)
        await self.http.get(f"{self.url}/_stcore/health")
        headers = {"X-Xsrftoken": self.http.cookies["_streamlit_xsrf"]}
        for number, content in enumerate(photos):
            name, file_id = f"{number}.jpg", str(uuid.uuid4())
            address = f"{self.url}/_stcore/upload_file/{self.session}/{file_id}"
            (
                await self.http.put(address, files={"file": (name, content)}, headers=headers)
            ).raise_for_status()
            widget.file_uploader_state_value.uploaded_file_info.add(
                name=name, size=len(content), file_id=file_id
            )
        await self.rerun(widget)
        if b"Estimated " not in self.view:
            raise RuntimeError("The uploaded photos got no result.")
        return time.perf_counter() - start

    async def _receive(self) -> ForwardMsg:
        message: ForwardMsg = ForwardMsg.FromString(
            await asyncio.wait_for(self.socket.recv(decode=False), PATIENCE)
        )
        if message.metadata.cacheable:
            self.cached.add(message.hash)
        if message.new_session.HasField("initialize"):
            self.session = message.new_session.initialize.session_id
        self.page = message.navigation.page_script_hash or self.page
        element = message.delta.new_element
        self.places += map(int, re.findall(r"number (\d+) in the queue", element.html.body))
        self.pages |= {
            each.page_name: each.page_script_hash for each in message.navigation.app_pages
        }
        self.run_button = (
            element.button.id if "benchmark" in element.button.label else self.run_button
        )
        if element.HasField("exception") or element.HasField("alert"):
            raise RuntimeError(element.exception.message or element.alert.body)
        if "upload-photos" in element.file_uploader.id:
            self.uploader = element.file_uploader.id
        if element.bidi_component.id.endswith("live-state"):
            self.state, self.fragment = element.bidi_component.id, message.delta.fragment_id
        if element.bidi_component.id.endswith("live-view"):
            self.view = element.bidi_component.bytes[:20_000]
        return message


@asynccontextmanager
async def visitor(url: str) -> AsyncIterator[Visitor]:
    address = url.replace("http", "ws", 1) + "/_stcore/stream"
    async with (
        connect(
            address, max_size=None, open_timeout=PATIENCE, ping_interval=None, proxy=None
        ) as socket,
        httpx.AsyncClient(
            timeout=PATIENCE, verify=False, trust_env=False
        ) as http,  # no TLS here, so load no certificates
    ):
        yield Visitor(url, socket, http)
