from itertools import combinations, islice

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.spatial import KDTree
from skimage import data as photos

from featcore import InputError, match_pair
from featcore.images.photo import load_photo
from featcore.images.warps import Warp
from featcore.keys.cameras.rig import Rig
from featcore.keys.estimation.estimate import estimate_key
from featcore.keys.files import load_key
from featcore.keys.geometry.anchors import Anchors
from featcore.keys.geometry.curves import Curves
from featcore.keys.geometry.findings import PASSED
from featcore.keys.geometry.placing import check_places
from featcore.keys.kinds.verdicts import Verdict
from featcore.keys.pairs import warped_pair
from featcore.matching.models import Fundamental
from featcore.samples.table import load_sample
from tests.scenes import read_key, true_matches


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


@pytest.fixture(scope="module")
def stereo_key(motorcycle):
    return estimate_key(motorcycle.a, motorcycle.b)


def test_with_depth_it_knows_each_point_s_line_and_place(motorcycle, stereo_key):
    xy = np.random.default_rng(0).uniform(60, 490, (300, 2))
    truth = motorcycle.key.locate(xy)
    errors = np.hypot(*(stereo_key.locate(xy) - truth).T)
    assert stereo_key.kind == "epipolar"
    assert np.nanmax(stereo_key.errors(xy, truth)) < 1
    assert np.isfinite(errors).mean() > 0.6
    assert np.nanmedian(errors) < 0.5


@pytest.mark.parametrize("method", ["sift", "orb", "mops"])
def test_verdicts_and_rankings_equal_those_of_the_measured_depth(motorcycle, stereo_key, method):
    for score in ("ratio", "distance", "consistency"):
        true, ours = (
            match_pair(motorcycle.a, motorcycle.b, key=key, method=method, score=score)
            for key in (motorcycle.key, stereo_key)
        )
        assert ours.average_precision == pytest.approx(true.average_precision, abs=0.02)
    truth, verdicts = (each.evaluation.judgement.verdict for each in (true, ours))
    assert np.mean(verdicts[truth == Verdict.CORRECT] == Verdict.CORRECT) > 0.97
    assert np.mean(verdicts[truth == Verdict.INCORRECT] == Verdict.CORRECT) < 0.04


def test_swapped_photos_give_the_same_key_and_a_saved_key_the_same_verdicts(motorcycle, stereo_key):
    a, b = motorcycle.a, motorcycle.b
    matches = match_pair(a, b, key="none").evaluation.matches
    saved = read_key(stereo_key.write(), stereo_key.file_name, a, b)
    for other in (estimate_key(b, a).swapped(), saved):
        assert np.array_equal(other.judge(matches, 3).verdict, stereo_key.judge(matches, 3).verdict)
    with pytest.raises(InputError, match="damaged or cut short"):
        read_key(stereo_key.write()[:5000], "key.json", a, b)


def test_a_given_matrix_is_checked_along_the_line_unless_told_not_to(motorcycle):
    key = read_key(b"F = [0 0 0; 0 0 -1; 0 1 0]", "key", motorcycle.a, motorcycle.b)
    true, placed, line = (
        match_pair(motorcycle.a, motorcycle.b, **options).evaluation
        for options in ({"key": motorcycle.key}, {"key": key}, {"key": key, "line_only": True})
    )
    on_line = np.abs(true.matches.xy_a - true.matches.xy_b)[:, 1] <= 3
    assert np.array_equal(line.judgement.verdict == Verdict.CORRECT, on_line)
    far_along = (
        on_line & (true.judgement.error > 30) & (true.judgement.verdict == Verdict.INCORRECT)
    )
    assert far_along.sum() > 20
    assert np.mean(placed.judgement.verdict[far_along] == Verdict.INCORRECT) > 0.9


def test_matches_slid_along_their_lines_on_one_surface_are_incorrect(motorcycle, stereo_key):
    xy_a, xy_b = true_matches(motorcycle.a.pixels, motorcycle.key.locate, (700, 500))
    slid = match_pair(
        motorcycle.a,
        motorcycle.b,
        key=stereo_key,
        matches=(xy_a, xy_b + np.array([40, 0])),
        mismatch="ignore",
    )
    assert (slid.kept_correct < 0.05 * slid.kept, slid.kept_incorrect > 0.7 * slid.kept) == (
        True,
        True,
    )


def test_no_match_vouches_for_itself():
    xy = np.random.default_rng(0).uniform(0, 100, (60, 2))
    moved = xy + np.array([10.0, 0])
    moved[:2], xy[1] = (300, xy[0, 1]), xy[0] + 0.5  # a stray, found twice
    lines = Curves(Fundamental(np.array([[0, 0, 0], [0, 0, -1], [0, 1.0, 0]])))
    is_right = check_places(lines, Anchors(xy, moved), xy, moved, 3)[0].among(PASSED)
    assert is_right.tolist() == [False] * 2 + [True] * 58


def verdicts_of_the_right(a, b, move, **options):
    """The key, and the fraction of each verdict among the matches that `move` confirms."""
    evaluation = match_pair(a, b, **options).evaluation
    matches = evaluation.matches
    is_right = np.hypot(*(move(matches.xy_a) - matches.xy_b).T) < 1.5
    assert is_right.sum() > 30
    return evaluation.key, np.bincount(
        evaluation.judgement.verdict[is_right], minlength=3
    ) / is_right.sum()


def test_a_barrel_lens_condemns_no_right_match(motorcycle):
    lens = np.array([[500, 0, 300], [0, 500, 220], [0, 0, 1.0]]), np.array([-0.2, 0, 0, 0])

    def straighten(xy):
        return cv2.undistortPoints(xy[:, None].astype("f4"), *lens, P=lens[0])[:, 0]

    grid = straighten(np.argwhere(np.ones((440, 600)))[:, ::-1]).reshape(440, 600, 2)
    a, b = (cv2.remap(motorcycle.a.pixels, grid + np.float32([x, 30]), None, 2) for x in (0, 140))

    def move(xy):
        rays = np.c_[(straighten(xy) - (440, 220)) / 500, np.ones(len(xy))]
        return cv2.projectPoints(rays, np.zeros(3), np.zeros(3), *lens)[0][:, 0]

    correct, incorrect, _ = verdicts_of_the_right(a, b, move)[1]
    assert (correct > 0.95, incorrect < 0.01) == (True, True)


def test_a_thing_that_moved_is_not_condemned(motorcycle):
    a, b = motorcycle.a.pixels.copy(), motorcycle.b.pixels.copy()
    a[20:150, 30:160] = b[60:190, 70:200] = photos.astronaut()[60:190, 160:290]
    key, (_, incorrect, _) = verdicts_of_the_right(a, b, lambda xy: xy + 40)
    assert (key.kind, incorrect < 0.05) == ("epipolar", True)


def test_the_user_can_overrule_the_choice(motorcycle, planar):
    assert match_pair(*planar[:2], key="depth").key.kind == "epipolar"
    key, (_, incorrect, _) = verdicts_of_the_right(
        motorcycle.a, motorcycle.b, motorcycle.key.locate, key="flat"
    )
    assert (key.kind, incorrect < 0.02) == ("homography", True)
    assert len(read_key(key.write(), "key", motorcycle.a, motorcycle.b).exceptions) > 500


def captioned(pixels):
    pixels = pixels.copy()
    for line, text in enumerate(("Field trip 2026-05-14 09:41", "Copyright Example Photos")):
        for colour, width in ((0, 5), (255, 2)):
            corner = 12, len(pixels) - 50 + 32 * line
            cv2.putText(pixels, text, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.8, (colour,) * 3, width)
    return load_photo(pixels)


@pytest.mark.parametrize("height", [400, 340])
def test_a_caption_is_not_the_scene(motorcycle, height):
    unrelated = photos.astronaut()[:400, :450], photos.coffee()[:height, :450]
    key = estimate_key(*map(captioned, unrelated))
    assert (key.kind, "caption" in key.reason) == ("none", True)
    scene = motorcycle.a.pixels
    key = estimate_key(captioned(scene[:400, :500]), captioned(scene[20 : 20 + height, 150:650]))
    np.testing.assert_allclose(key.a_to_b, [[1, 0, -150], [0, 1, -20], [0, 0, 1]], atol=0.3)


def test_a_fixed_camera_still_gets_its_key(scene):
    later = (0.6 * scene + np.random.default_rng(0).normal(0, 4, scene.shape)).clip(0).astype("u1")
    later[60:260, 110:330] = photos.astronaut()[:200, 100:320]
    key = estimate_key(captioned(scene), captioned(later))
    np.testing.assert_allclose(key.a_to_b, np.eye(3), atol=0.3)


def test_one_shared_poster_is_no_key_for_a_room(scene):
    a, b = scene.copy(), photos.coffee().copy()
    a[20:110, 30:120] = b[200:290, 400:490] = photos.astronaut()[70:160, 180:270]
    assert estimate_key(load_photo(a), load_photo(b)).kind == "none"


def test_a_mirrored_photo_is_named(motorcycle):
    key = estimate_key(motorcycle.a, load_photo(motorcycle.b.pixels[:, ::-1]))
    assert (key.kind, "mirror" in key.reason) == ("none", True)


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


@pytest.mark.slow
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
    assert np.mean(overlaps) >= 0.95


@pytest.mark.parametrize("views", [(1, 2), (1, 3), (18, 19), (33, 34)])
def test_the_temple_has_depth(data, views):
    a, b = (load_photo(data / "templeRing" / f"templeR{view:04}.png") for view in views)
    calibrated, key = load_key([data / "templeRing" / "templeR_par.txt"], a, b), estimate_key(a, b)
    assert key.kind == "epipolar"
    assert agreement(match_pair(a.pixels, b.pixels, key=calibrated).evaluation, key) > 0.95


@pytest.mark.slow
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


@pytest.mark.parametrize(("scene", "a", "b"), [("entry", 0, 1), ("entry", 4, 8), ("castle", 0, 2)])
@pytest.mark.slow
def test_the_next_window_on_the_line_is_not_correct(data, scene, a, b):
    folder = data / "scenes" / scene
    evaluation = match_pair(*(folder / f"images/{n:04}.jpg" for n in (a, b))).evaluation
    a, b = evaluation.pair.a, evaluation.pair.b
    cameras = Rig.read([folder / "cameras_par.txt"]).between(a.path, b.path)
    projections = [each.intrinsics @ np.c_[each.rotation, each.translation] for each in cameras]
    is_correct = evaluation.judgement.verdict == Verdict.CORRECT
    xy_a = a.to_original(evaluation.matches.xy_a[is_correct])
    xy_b = b.to_original(evaluation.matches.xy_b[is_correct])
    points = cv2.triangulatePoints(*projections, xy_a.T, xy_b.T)
    depth = (projections[0] @ (points / points[3]))[2]
    around = np.median(depth[KDTree(xy_a).query(xy_a, 60)[1]], axis=1)
    assert (evaluation.key.kind, len(depth) > 150) == ("epipolar", True)
    assert np.mean(np.abs(depth / around - 1) > 0.2) < 0.03
    seen = (projections[1] @ points).T
    assert np.percentile(np.hypot(*(seen[:, :2] / seen[:, 2:] - xy_b).T), 99) < 3
