"""A real server on loopback and a real browser, for benchmarks and browser tests."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

# The headless shell comes first: it opens a page for two thirds of the work.
_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
CHROMIUM = os.environ.get("FEATCORE_CHROMIUM") or next(
    filter(None, map(shutil.which, _NAMES)), None
)
FEATCORE_APP = ("featcore", "app")


@dataclass(frozen=True)
class Server:
    url: str
    pid: int

    def cpu_seconds(self) -> float:
        """Linux only."""
        ticks = Path(f"/proc/{self.pid}/stat").read_text().split()[13:15]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, field: str = "VmRSS") -> int:
        """Memory in use, or with "VmHWM" its peak. Linux only."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) * 1024 // 10**6


@contextmanager
def serve(
    *options: str,
    module: tuple[str, ...] = FEATCORE_APP,
    env: Mapping[str, str] | None = None,
    port: int | None = None,
) -> Iterator[Server]:
    """Start the app from an empty folder, and stop it afterwards."""
    port = port or free_port()
    command = [sys.executable, "-m", *module, f"--server.port={port}", "--server.headless=true"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [*command, *options],
            cwd=folder,
            env={**os.environ, **(env or {})},
            stdout=subprocess.DEVNULL,
        ) as process,
    ):
        try:
            wait_for(port)
            yield Server(f"http://127.0.0.1:{port}", process.pid)
        finally:
            process.kill()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_for(port: int) -> None:
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.02)
    raise TimeoutError("The server did not start.")


@contextmanager
def chromium() -> Iterator[Browser]:
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)
