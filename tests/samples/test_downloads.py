import hashlib
import shutil
import socket
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import pytest

from featcore import InputError
from featcore.samples import downloads
from featcore.samples.table import load_sample


@pytest.fixture
def graf(mirror, planar, tmp_path, monkeypatch):
    """A small archive in Oxford's layout, on the local mirror."""
    folder, url = mirror
    monkeypatch.setenv("FEATCORE_MIRROR", url)
    monkeypatch.setenv("FEATCORE_CACHE", str(tmp_path / "cache"))
    (tmp_path / "graf").mkdir()
    for source, name in zip(planar, ("img1.ppm", "img3.ppm", "H1to3p"), strict=True):
        shutil.copy(source, tmp_path / "graf" / name)
    shutil.make_archive(folder / "graf", "gztar", tmp_path / "graf")
    return folder / "graf.tar.gz"


def test_a_sample_is_fetched_only_when_asked_and_only_once(graf, planar, monkeypatch):
    checksum = "md5:" + hashlib.md5(graf.read_bytes()).hexdigest()
    monkeypatch.setitem(downloads.DATA_SETS["graf"].checksums, graf.name, checksum)
    with pytest.raises(InputError, match="not been downloaded"):
        load_sample("graf", 3)
    folder = downloads.fetch("graf")
    graf.unlink()
    assert downloads.fetch("graf") == folder
    np.testing.assert_allclose(load_sample("graf", 3).key.a_to_b, np.loadtxt(planar[2]))


def test_a_wrong_checksum_is_refused(graf):
    with pytest.raises(InputError, match="not the expected file"):
        downloads.fetch("graf")
    assert not downloads.is_fetched("graf")


def test_a_login_page_is_not_kept_as_a_photo(graf):
    graf.with_name("BarcelonaHarbour1.jpg").write_text("<html>Please log in</html>")
    with pytest.raises(InputError, match="not the expected file"):
        downloads.fetch("barcelona")
    assert not list(downloads.folder_of("barcelona").iterdir())


@pytest.fixture
def impatient(graf, monkeypatch):
    monkeypatch.setattr(downloads, "PAUSES", (0, 0))
    monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 0.2)


@pytest.fixture
def moody(impatient, planar, monkeypatch):
    """A server that meets each request with the next of its moods, and then serves a photo."""
    moods, paths, photo = [], [], planar[0].read_bytes()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            mood = moods.pop(0) if moods else 200
            if mood == "stalls":
                time.sleep(0.4)
                return
            self.send_response(200 if mood == "cuts" else mood)
            self.send_header("Content-Length", str(len(photo)))
            self.end_headers()
            self.wfile.write(photo[:100] if mood == "cuts" else photo)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("FEATCORE_MIRROR", f"http://127.0.0.1:{server.server_port}")
        yield moods, paths
        server.shutdown()


@pytest.mark.usefixtures("impatient")
def test_a_closed_port_is_named(monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("FEATCORE_MIRROR", f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(InputError, match=r"templeRing.zip: the connection was refused\.$"):
            downloads.fetch("temple")


@pytest.mark.parametrize(
    ("mood", "cause", "tries"),
    [
        (429, "429 Too Many", 3),
        (404, "404 Not Found", 1),
        ("stalls", "stopped", 3),
        ("cuts", "cut off", 3),
    ],
)
def test_a_lasting_fault_is_named(moody, mood, cause, tries):
    moods, paths = moody
    moods += [mood] * 3
    with pytest.raises(InputError, match=cause):
        downloads.fetch("barcelona")
    assert len(paths) == tries
    assert not list(downloads.folder_of("barcelona").iterdir())


def test_a_passing_fault_is_outlasted_and_the_files_are_readable(moody):
    moods, paths = moody
    moods += [503, "cuts"]
    folder = downloads.fetch("barcelona")
    assert paths[-1] == "/BarcelonaHarbour2.jpg?width=1920"
    assert all(each.stat().st_mode & 0o004 for each in folder.glob("*.jpg"))
    assert load_sample("barcelona").a.size == (960, 723)
