import os
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import cv2
import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

from featcore.cli import main
from featcore.samples.table import load_sample
from tests.scenes import STEP, TURN, K, write_model

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

# Weights in the user's own cache would be asked for keys on hard pairs.
os.environ["FEATCORE_WEIGHTS"] = str(Path(__file__).with_name("no-weights"))


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("FEATCORE_TEST_DATA")
    if not folder:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("FEATCORE_TEST_DATA does not name the folder of real test data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def yosemite(data):
    return [data / "yosemite" / name for name in ("yosemite1.jpg", "yosemite2.jpg", "H1to2p")]


@pytest.fixture(scope="session")
def motorcycle():
    return load_sample("motorcycle")


@pytest.fixture(scope="session")
def scene(motorcycle):
    """A small real photo."""
    return motorcycle.a.pixels[60:380, 150:590]


@pytest.fixture(scope="session")
def planar(scene, tmp_path_factory):
    """Two photo files and their homography's file, made without featcore."""
    folder = tmp_path_factory.mktemp("planar")
    a_to_b = np.array([[1.1, 0.08, -60], [-0.05, 1.15, -15], [2e-4, 1e-4, 1]])
    Image.fromarray(scene).save(folder / "a.png")
    Image.fromarray(cv2.warpPerspective(scene, a_to_b, (380, 290))).save(folder / "b.png")
    np.savetxt(folder / "key.txt", a_to_b)
    return folder / "a.png", folder / "b.png", folder / "key.txt"


@pytest.fixture
def mirror(tmp_path):
    """An empty folder, and the address at which a local server offers it."""
    folder = tmp_path / "mirror"
    folder.mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def featcore(monkeypatch, capsys):
    monkeypatch.setattr(cv2, "setNumThreads", lambda _: None)  # it would outlast the test

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["featcore", *map(str, arguments)])
        code = 0
        try:
            main()
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def hills(scene, tmp_path_factory):
    """Two views of a wavy surface, with B's depth map, and a COLMAP model in `sparse`."""
    folder = tmp_path_factory.mktemp("hills")
    y, x = np.mgrid[:320, :440]
    depth = 6 + np.sin(x / 60) + np.cos(y / 50)
    in_b = np.dstack([x, y, np.ones_like(x)]) @ np.linalg.inv(K).T * depth[..., None]
    in_a = ((in_b - STEP) @ TURN.as_matrix()) @ K.T
    seen = cv2.remap(
        scene, (in_a[..., :2] / in_a[..., 2:]).astype(np.float32), None, cv2.INTER_CUBIC
    )
    for name in ("images", "depth"):
        (folder / name).mkdir()
    Image.fromarray(scene).save(folder / "images/a.png")
    Image.fromarray(seen).save(folder / "images/b.png")
    Image.fromarray((1000 * depth).astype(np.uint16)).save(folder / "depth/b.png")
    write_model(folder / "sparse")
    return folder
