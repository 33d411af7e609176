"""The networks, held against kornia's own calls. All have their trained weights."""

import os
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

from featcore import InputError, match_pair
from featcore.evaluation.benchmark.code import plain_code
from featcore.features import weights
from featcore.lab.ui.server.networks import fitted
from featcore.matching.methods import METHODS, choose_method
from tests.scenes import assert_same_matches


@pytest.fixture
def torch():
    return __import__("torch") if os.environ.get("CI") else pytest.importorskip("torch")


@pytest.fixture
def home(torch, tmp_path, monkeypatch):
    """A TORCH_HOME with the files in FEATCORE_TEST_WEIGHTS, under the names that kornia uses."""
    if not (trained := os.environ.get("FEATCORE_TEST_WEIGHTS")):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("FEATCORE_TEST_WEIGHTS does not name the folder of trained weights")
    monkeypatch.delenv("FEATCORE_WEIGHTS")
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    shutil.copytree(trained, weights.folder(), copy_function=shutil.copyfile)
    for glue in weights.folder().glob("aliked_lightglue.pth"):
        glue.rename(glue.with_name("aliked_lightglue_v0-1_arxiv-pth"))
    return tmp_path


def tensor(torch, path):
    return (torch.tensor(np.asarray(Image.open(path))).permute(2, 0, 1)[None] / 255).contiguous()


def test_without_the_extra_the_message_says_how_to_get_it(planar, monkeypatch):
    monkeypatch.setattr(weights, "is_installed", lambda: False)
    with pytest.raises(InputError, match=r"pip install .*\[learned\]"):
        match_pair(*planar[:2], method="aliked")


def test_nothing_is_downloaded_unasked(planar, tmp_path, monkeypatch):
    monkeypatch.setattr(weights, "is_installed", lambda: True)
    monkeypatch.setenv("FEATCORE_WEIGHTS", str(tmp_path))
    with pytest.raises(InputError, match="featcore fetch xfeat"):
        match_pair(*planar[:2], method="xfeat")


def test_classic_methods_do_without_torch():
    code = "import sys, featcore.cli, featcore.lab.ui.shell; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_memory_plan_limits_the_networks(monkeypatch):
    method = choose_method("aliked-lightglue")
    lowered = fitted(method)
    assert (lowered.extractor.megapixels, lowered.matcher.keypoints) == (0.29, 3944)
    monkeypatch.setenv("FEATCORE_MEMORY_MB", "64000")
    assert fitted(method) is method


@pytest.mark.slow
@pytest.mark.usefixtures("home")
def test_aliked_equals_kornias_own(planar, torch):
    from kornia.feature import ALIKED

    with torch.inference_mode():
        (theirs,) = ALIKED.from_pretrained("aliked-n16rot", 4000)(tensor(torch, planar[0]))
    result = match_pair(*planar[:2], key=planar[2], method="aliked", threshold=0.75)
    ours = result.evaluation.matches.a
    assert np.array_equal(ours.keypoints.xy, theirs.keypoints)
    assert np.array_equal(ours.descriptors, theirs.descriptors)
    assert result.kept_correct > 200
    assert result.precision > 0.95


@pytest.mark.slow
@pytest.mark.usefixtures("home")
def test_xfeat_equals_kornias_own(planar, torch):
    from kornia.feature import XFeat

    with torch.inference_mode():
        (theirs,) = XFeat.from_pretrained(4000, 0.05).detectAndCompute(tensor(torch, planar[0]))
    ours = match_pair(*planar[:2], key="none", method="xfeat")
    assert ours.keypoints_a > 500
    assert np.array_equal(ours.evaluation.matches.a.keypoints.xy, theirs["keypoints"])
    assert np.array_equal(ours.evaluation.matches.a.descriptors, theirs["descriptors"])


@pytest.mark.slow
@pytest.mark.usefixtures("home")
@pytest.mark.parametrize("method", ["xfeat", "aliked-lightglue"])
def test_trained_weights_give_right_matches(planar, method):
    """Against the homography that made the pair, without featcore's own verdicts."""
    xy_a, xy_b = match_pair(*planar[:2], key="none", method=method).kept_points
    errors = np.hypot(*(cv2.perspectiveTransform(xy_a[None], np.loadtxt(planar[2]))[0] - xy_b).T)
    assert len(errors) > 200
    assert np.median(errors) < 2
    assert np.mean(errors < 8) > 0.95  # XFeat describes cells of 8 px


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "parameters", "threshold"),
    [
        ("aliked", {"aliked.megapixels": 0.1}, 0.9),
        ("xfeat", {"xfeat.threshold": 0.1}, 0.9),
        ("aliked-lightglue", {"lightglue.floor": 0.01}, 0.5),
    ],
)
def test_kornia_alone_gives_the_same_matches(
    planar, home, monkeypatch, method, parameters, threshold
):
    for source, name in zip(planar, ("a.jpg", "b.jpg"), strict=False):
        shutil.copy(source, home / name)
    monkeypatch.chdir(home)
    options = {"method": method, "parameters": parameters, "threshold": threshold}
    result, found = match_pair("a.jpg", "b.jpg", key="none", max_keypoints=300, **options), {}
    exec(plain_code(result.evaluation.method, result.evaluation.settings, threshold), found)
    ours, theirs = np.hstack(result.kept_points), np.hstack([found["points_a"], found["points_b"]])
    assert len(ours) > 10
    assert_same_matches(ours, theirs)


@pytest.mark.slow
@pytest.mark.usefixtures("home")
@pytest.mark.parametrize("method", [name for name in METHODS if METHODS[name].needs])
def test_odd_photos_give_a_result(scene, method):
    for other in (scene * 0, scene[:1], scene[:40, :33], scene[:90, :90, 0]):
        for score in METHODS[method].scores:
            result = match_pair(scene[:96, :96], other, key=np.eye(3), method=method, score=score)
            assert result.kept <= result.keypoints_a


@pytest.mark.slow
@pytest.mark.usefixtures("home")
def test_where_sift_fails_a_network_gives_every_method_one_key(data):
    folder = data / "hard/kremlin"
    pair, clicks = (folder / "a.jpg", folder / "b.jpg"), np.loadtxt(folder / "clicked.txt")
    for glue in weights.folder().glob("*lightglue*"):
        glue.unlink()
    keys = [match_pair(*pair, method=each).key for each in ("sift", "aliked")]
    assert keys[0].rests_on == "aliked"
    assert keys[0].write() == keys[1].write()
    assert np.median(keys[0].errors(*np.hsplit(clicks, 2))) < 1.5


@pytest.mark.slow
def test_weights_are_fetched_on_request(home, mirror, planar, featcore, monkeypatch):
    shutil.copy(weights.folder() / "aliked-n16rot.pth", mirror[0])
    shutil.copy(weights.folder() / "aliked-n16.pth", mirror[0] / "xfeat.pt")  # sound, but another
    monkeypatch.setenv("FEATCORE_MIRROR", mirror[1])
    monkeypatch.setenv("FEATCORE_WEIGHTS", str(home / "mine"))
    assert (
        featcore("fetch", "aliked")[0]
        == featcore("match", *planar[:2], "--method", "aliked")[0]
        == 0
    )
    assert "not the expected file" in featcore("fetch", "xfeat")[2]
    assert METHODS["xfeat"].obstacle
