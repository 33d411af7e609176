from itertools import combinations, islice

import cv2
import numpy as np
import pytest
from PIL import Image
from skimage import data as photos

from featcore import match_pair
from featcore.images.photo import load_photo
from featcore.images.warps import Warp
from featcore.keys.estimation.estimate import estimate_key
from featcore.keys.files import load_key
from featcore.keys.pairs import warped_pair
from featcore.keys.verdicts import Verdict
from featcore.samples.table import load_sample


def agreement(evaluation, key):
    """Intersection over union of the matches that two keys call correct."""
    ours = key.judge(evaluation.matches, 3).verdict == Verdict.CORRECT
    theirs = evaluation.judgement.verdict == Verdict.CORRECT
    return (ours & theirs).sum() / (ours | theirs).sum()


@pytest.mark.parametrize("warp", [Warp(), Warp(120, 0.5, noise=5), Warp(10, 1.6, 70, contrast=0.6)])
def test_known_warps_are_recovered(scene, warp):
    pair = warped_pair(load_photo(scene), warp)
    key, middle = estimate_key(pair.a, pair.b), np.array([[180.0, 120], [260, 200]])
    assert (key.kind, key.source) == ("homography", "estimated")
    assert key.errors(middle, pair.key.locate(middle)).max() < 0.3


def test_repeated_structure_is_not_taken_for_depth():
    pair = load_sample("repeated")
    key = estimate_key(pair.a, pair.b)
    assert key.errors(pair.a.corners, pair.key.locate(pair.a.corners)).max() < 1


def test_depth_gets_an_epipolar_key(motorcycle):
    key = estimate_key(motorcycle.a, motorcycle.b)
    xy = np.random.default_rng(0).uniform(60, 490, (300, 2))
    assert key.kind == "epipolar"
    assert "weaker" in key.reason
    assert np.nanmax(key.errors(xy, motorcycle.key.locate(xy))) < 1


def test_an_object_before_a_wall_is_depth(scene):
    a, b, thing = scene.copy(), scene.copy(), photos.astronaut()[20:180, 150:300]
    a[80:240, 100:250] = b[80:240, 130:280] = thing
    assert estimate_key(load_photo(a), load_photo(b)).kind == "epipolar"


@pytest.mark.parametrize("shape", [(1, 1), (20, 400), (40, 800), (200, 200)])
def test_noise_gets_no_key_and_matches_stay_unjudged(shape):
    a, b = np.random.default_rng(0).integers(0, 256, (2, *shape), np.uint8)
    result = match_pair(a, b, threshold=1)
    assert (result.key.kind, result.key.source, result.precision) == ("none", None, None)
    assert result.kept == result.kept_unjudged


@pytest.mark.parametrize("storage", ["sideways", "16 bits", "four times the size"])
def test_storage_does_not_change_the_geometry(planar, tmp_path, storage):
    a, b, key = planar
    pixels, zoom, path = cv2.imread(a), 1, tmp_path / "a.png"
    if storage == "sideways":
        exif, path = Image.Exif(), tmp_path / "a.jpg"
        exif[0x0112] = 6
        Image.open(a).rotate(90, expand=True).save(path, exif=exif, quality=95)
    elif storage == "16 bits":
        cv2.imwrite(path, pixels.astype(np.uint16) * 16)
    else:
        zoom = 4
        cv2.imwrite(path, cv2.resize(pixels, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC))
    xy = np.array([[80.0, 40], [400, 60], [380, 280], [90, 260]])
    expected = cv2.perspectiveTransform(xy[None], np.loadtxt(key))[0]
    assert match_pair(path, b).key.errors((xy + 0.5) * zoom - 0.5, expected).max() < 0.3


def test_oxford_and_yosemite(data, yosemite):
    pairs, overlaps = [yosemite], []
    for folder in sorted(data.glob("oxford/*")):
        first, *others = sorted(folder.glob("img*"))
        pairs += [(first, other, folder / f"H1to{other.stem[-1]}p") for other in others]
    assert len(pairs) == 21
    for a, b, key_file in pairs:
        published = match_pair(a, b, key=key_file).evaluation
        key, corners = estimate_key(published.pair.a, published.pair.b), published.pair.a.corners
        assert key.kind == "homography", b
        assert key.errors(corners, published.key.locate(corners)).mean() <= 12, b
        if published.ranking.correct >= 20:
            overlaps.append(agreement(published, key))
    assert np.mean(overlaps) >= 0.9


@pytest.mark.parametrize("views", [(1, 2), (1, 3), (18, 19), (33, 34)])
def test_the_temple_has_depth(data, views):
    a, b = (load_photo(data / "templeRing" / f"templeR{view:04}.png") for view in views)
    calibrated, key = load_key(data / "templeRing" / "templeR_par.txt", a, b), estimate_key(a, b)
    assert key.kind == "epipolar"
    assert agreement(match_pair(a.pixels, b.pixels, key=calibrated).evaluation, key) > 0.95


def test_thirty_unrelated_pairs_get_no_key(data):
    paths = [
        *data.glob("oxford/*/img1.*"),
        data / "yosemite/yosemite1.jpg",
        data / "templeRing/templeR0001.png",
    ]
    scenes = [
        load_photo(each)
        for each in (*sorted(paths), photos.brick(), photos.page(), photos.gravel())
    ]
    kinds = [estimate_key(a, b).kind for a, b in islice(combinations(scenes, 2), 30)]
    assert kinds == ["none"] * 30
