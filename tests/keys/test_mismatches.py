import shutil

import cv2
import numpy as np
import pytest

from featcore import InputError, benchmark, load_photo, match_pair
from featcore.images.coordinates import project
from tests.scenes import STEP, write_model

EXCHANGE = np.eye(3)[[1, 0, 2]]
HALF = np.array([[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]])
UNIT_A, UNIT_B = np.diag([1 / 440, 1 / 320, 1]), np.diag([1 / 380, 1 / 290, 1])


def refused_then_mended(cause, *photos, **options):
    with pytest.raises(InputError, match=f"contradicts? the photos.*{cause}"):
        match_pair(*photos, **options)
    return match_pair(*photos, **options, mismatch="mend")


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        (np.transpose, "it is transposed"),
        (np.linalg.inv, "it is inverted"),
        (lambda h: EXCHANGE @ h @ EXCHANGE, "rows and columns"),
        (lambda h: UNIT_B @ h @ np.linalg.inv(UNIT_A), "from 0 to 1"),
        (lambda h: np.linalg.inv(HALF) @ h @ HALF, r"both photos at (2|1\.99|2\.0)"),
        (lambda h: HALF @ h, r"photo B at 0\.(5|499)"),
        (
            lambda h: HALF @ np.linalg.inv(h) @ np.linalg.inv(HALF),
            r"inverted.*both photos at 0\.5 ",
        ),
    ],
)
def test_a_slip_in_a_homography_is_named_and_mended(planar, slip, cause):
    a, b, key = planar
    mended = refused_then_mended(cause, a, b, key=slip(np.loadtxt(key)), method="harris-window")
    true = match_pair(a, b, key=key, method="harris-window")
    assert mended.correct == pytest.approx(true.correct, rel=0.02)


def test_a_key_for_photos_that_were_cropped_is_refused_unless_overruled(planar, tmp_path):
    a, b = load_photo(planar[0]).pixels[30:, 10:], planar[1]
    for choice in ("refuse", "mend"):
        with pytest.raises(InputError, match="cropped"):
            match_pair(a, b, key=planar[2], mismatch=choice)
    assert match_pair(a, b, key=planar[2], mismatch="ignore").kept_correct == 0


def test_a_flow_from_a_smaller_photo_leaves_no_cracks_when_inverted(scene):
    small = cv2.resize(scene, (176, 128), interpolation=cv2.INTER_AREA)
    b_to_a = 1.5 * (np.dstack(np.mgrid[:128, :176][::-1]) + 0.5)
    key = match_pair(scene, small, key=b_to_a, invert_key=True).key
    xy = np.random.default_rng(0).uniform(3, 310, (500, 2))
    assert np.abs(key.locate(xy) - ((xy + 0.5) / 2.5 - 0.5)).max() < 1


def test_a_flow_between_photos_of_two_sizes_can_be_inverted(planar, tmp_path):
    xy = np.mgrid[:290, :380][::-1].reshape(2, -1).T.astype(float)
    b_to_a = (project(np.linalg.inv(np.loadtxt(planar[2])), xy) - xy).reshape(290, 380, 2)
    with pytest.raises(InputError, match="the other way"):
        match_pair(*planar[:2], key=b_to_a)
    result, true = (
        match_pair(*planar[:2], **each)
        for each in ({"key": b_to_a, "invert_key": True}, {"key": planar[2]})
    )
    assert result.key.values.shape == (320, 440, 2)
    assert result.correct == pytest.approx(true.correct, rel=0.02)


def test_a_key_that_has_no_slip_to_try_is_refused(hills, tmp_path):
    np.save(tmp_path / "depth.npy", np.full((320, 440), 2.0))
    key = write_model(tmp_path, step=-STEP * [1, 9, 1])
    with pytest.raises(InputError, match="contradicts"):
        match_pair(*sorted(hills.glob("images/*")), key=key, depth=tmp_path / "depth.npy")


def test_a_depth_map_is_not_taken_for_disparity(motorcycle):
    depth = 192_000 / (motorcycle.key.values + 31)
    mended = refused_then_mended("depth", motorcycle.a, motorcycle.b, key=depth)
    true = match_pair(motorcycle.a, motorcycle.b, key=motorcycle.key)
    assert mended.correct == pytest.approx(true.correct, rel=0.01)


@pytest.mark.parametrize("key", ["given", "estimated"])
@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        (lambda both: [(project(HALF, xy), rows) for xy, rows in both], "both photos at 0"),
        (lambda both: [(xy[:, ::-1], rows) for xy, rows in both], "rows and columns"),
        (lambda both: both[::-1], "change places"),
    ],
)
def test_a_slip_in_keypoints_is_named_and_mended(planar, key, slip, cause):
    found = [cv2.SIFT.create().detectAndCompute(cv2.imread(path, 0), None) for path in planar[:2]]
    both = [(cv2.KeyPoint.convert(points), rows) for points, rows in found]
    options = {"key": planar[2] if key == "given" else None}
    mended = refused_then_mended(cause, *planar[:2], features=slip(both), **options)
    true = match_pair(*planar[:2], features=both, **options)
    assert mended.correct == pytest.approx(true.correct, rel=0.01)


def test_a_benchmark_reports_the_pair(planar, tmp_path):
    for source, name in zip((*planar[:2], planar[1]), ("1.png", "2.png", "3.png"), strict=True):
        shutil.copy(source, tmp_path / name)
    np.savetxt(tmp_path / "H_1_2", np.loadtxt(planar[2]))
    np.savetxt(tmp_path / "H_1_3", np.loadtxt(planar[2]).T)
    report = benchmark(tmp_path)
    assert [(each.image, "transposed" in each.reason) for each in report.failures] == [(3, True)]


@pytest.mark.parametrize(
    ("name", "last"), [("graf", "6.ppm"), ("boat", "6.pgm"), ("bikes", "6.ppm")]
)
def test_a_true_key_for_a_very_hard_pair_stands(data, name, last):
    folder = data / "oxford" / name
    photos = folder / f"img1{last[1:]}", folder / f"img{last}"
    assert match_pair(*photos, key=folder / "H1to6p", method="harris-window").key.source == "given"
