"""The commands and the code in the docs run, on files of the names that they use."""

import re
import shlex
import shutil
from pathlib import Path

import httpx
import numpy as np
import pytest
from PIL import Image

from benchmarks.lab import serve
from featcore import match_pair
from featcore.samples import downloads

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    """Those of architecture.md are files to add, which test_architecture.py does."""
    texts = (page.read_text("utf-8") for page in PAGES if page.stem != "architecture")
    return [each for text in texts for each in re.findall(rf"```{language}\n(.*?)```", text, re.S)]


LINES = [
    shlex.split(line.rstrip("& "), comments=True)
    for each in blocks("sh")
    for line in each.splitlines()
]
COMMANDS = [words[1:] for words in LINES if words[0] == "featcore"]


@pytest.fixture
def folder(planar, hills, tmp_path, monkeypatch):
    a, b, key = planar
    for place in ("photos", "oxford"):
        (tmp_path / place).mkdir()
    for source, name in (
        (a, "a.jpg"),
        (b, "b.jpg"),
        (a, "oxford/img1.png"),
        (b, "oxford/img2.png"),
    ):
        Image.open(source).save(tmp_path / name)
    for n in range(3):
        Image.open(a).crop((9 * n, 4 * n, 330 + 9 * n, 240 + 4 * n)).save(
            tmp_path / f"photos/{n}.jpg"
        )
    for name in ("H1to2p", "oxford/H1to2p"):
        shutil.copy(key, tmp_path / name)
    shutil.copytree(hills, tmp_path / "scene")
    Image.new("L", (44, 32), 255).save(tmp_path / "mask.png")
    xy_a, xy_b = match_pair(a, b, key="none").kept_points
    np.savez(
        tmp_path / "matches.npz", keypoints0=xy_a, keypoints1=xy_b, confidence=np.ones(len(xy_a))
    )
    monkeypatch.setenv("FEATCORE_CACHE", str(tmp_path))
    downloads.folder_of("graf").mkdir()
    (downloads.folder_of("graf") / "complete").touch()
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("words", [each for each in COMMANDS if each[0] != "app"], ids=" ".join)
def test_a_command(featcore, words):
    code, out, errors = featcore(*words)
    assert (code, errors, bool(out)) == (0, "", True)


@pytest.mark.slow
@pytest.mark.parametrize("words", [each for each in COMMANDS if each[0] == "app"], ids=" ".join)
def test_a_server(words):
    """On loopback and a free port, whatever the docs name."""
    given = dict(zip(words[1::2], words[2::2], strict=True))
    kept = [
        f"{name}={value}"
        for name, value in given.items()
        if not name.endswith((".port", ".address"))
    ]
    with serve(*kept) as server:
        path = "/".join(
            filter(None, [server.url, given.get("--server.baseUrlPath"), "_stcore/health"])
        )
        assert httpx.get(path, trust_env=False).status_code == 200


@pytest.mark.slow
@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("code", blocks("python"), ids=range(len(blocks("python"))))
def test_the_python_code(code, capsys):
    exec(code, {})
    assert capsys.readouterr().out
    if Path("matches.py").exists():
        exec(Path("matches.py").read_text(), found := {})
        assert len(found["points_a"]) > 50


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [
                re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings
            ]
