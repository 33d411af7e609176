"""The networks, held against kornia's own calls. All have their trained weights."""

import os
import shutil
import subprocess
import sys
from functools import partial

import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree

from featcore import InputError, load_photo, match_pair
from featcore.evaluation.benchmark.code import plain_code
from featcore.features import weights
from featcore.features.extractor import Budget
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
    assert fitted(method) is method
    monkeypatch.setenv("FEATCORE_MEMORY_MB", "1000")
    lowered = fitted(method)
    assert (lowered.extractor.megapixels, lowered.matcher.keypoints) == (1.17, 3741)


@pytest.mark.slow
@pytest.mark.usefixtures("home")
@pytest.mark.parametrize(
    ("method", "size", "budget"),
    [
        ("aliked", (440, 320), 4000),
        ("aliked", (301, 75), 60),  # padded unevenly, and over its budget
        ("aliked", (32, 33), 4000),  # its last level has one column
        ("xfeat", (440, 320), 4000),
    ],
)
def test_a_network_equals_kornias_own(scene, torch, method, size, budget):
    from kornia.feature import ALIKED, XFeat

    pixels = scene[-size[1] :, -size[0] :]
    image = (torch.tensor(pixels).permute(2, 0, 1)[None] / 255).contiguous()
    with torch.inference_mode():
        if method == "aliked":
            theirs = vars(ALIKED.from_pretrained("aliked-n16rot", budget)(image)[0])
        else:
            theirs = XFeat.from_pretrained(budget, 0.05).detectAndCompute(image)[0]
    ours = METHODS[method].extractor.extract(load_photo(pixels), Budget(budget))
    distances, rows = KDTree(ours.keypoints.xy).query(theirs["keypoints"])
    assert len(ours) == len(rows) > 0
    assert distances.max() < 1e-3
    assert np.allclose(ours.descriptors[rows], theirs["descriptors"], atol=1e-4)
    scores = theirs.get("scores", theirs.get("keypoint_scores"))
    assert np.allclose(ours.keypoints.response[rows], scores, atol=1e-4)


@pytest.mark.slow
@pytest.mark.usefixtures("home")
def test_aliked_makes_its_tensors_on_the_photo_s_device(scene, torch):
    """One that is made on the default device, as on a GPU it must not be, cannot be read here."""
    extract = partial(METHODS["aliked"].extractor.extract, load_photo(scene[:99, :120]), Budget(99))
    expected = extract()
    with torch.device("meta"):
        assert np.array_equal(extract().descriptors, expected.descriptors)


@pytest.mark.slow
@pytest.mark.usefixtures("home")
def test_weights_are_read_once(planar, monkeypatch):
    paths, read = [], weights.read
    monkeypatch.setattr(weights, "read", lambda path: paths.append(path) or read(path))
    for budget in (100, 200):
        match_pair(*planar[:2], key="none", method="aliked-lightglue", max_keypoints=budget)
    assert len(paths) == 2


@pytest.mark.slow
@pytest.mark.usefixtures("home")
@pytest.mark.parametrize("method", ["xfeat", "aliked", "aliked-lightglue"])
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
