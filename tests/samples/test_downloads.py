import hashlib
import shutil
import socket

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


def test_offline_is_one_line(graf, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("FEATCORE_MIRROR", f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(
            InputError, match=r"^Cannot download \S+templeRing.zip. Is this computer online\?$"
        ):
            downloads.fetch("temple")
