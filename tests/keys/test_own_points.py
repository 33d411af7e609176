"""A dense matcher's file, mostly wrong, gives the clean result in any frame, or names the frame."""

import numpy as np
import pytest

from featcore import InputError, benchmark, match_pair
from featcore.base import arrays
from featcore.evaluation.analysis.repeatability import redetect
from featcore.images.coordinates import project
from tests.scenes import DENSE, dense_matches

SIZES = (440, 320), (380, 290)
CAUSES = {
    "fractions": "from 0 to 1",
    "halved": "both photos at 0.5 times",
    "thousandths": "multiplied by 1000",
    "rows first": "rows and columns",
    "stretched": "resized to 640 × 480",
    "longer side": "longer side of 256",
    "B first": "change places",
    "dists": "distance runs backwards",
    "backwards": "confidence runs backwards",
}


@pytest.fixture(scope="module")
def saved(planar):
    dense = dense_matches(lambda xy: project(np.loadtxt(planar[2]), xy), *SIZES)
    return {name: slip(*dense, *SIZES) for name, slip in DENSE.items()}


def counts(planar, matches, **options):
    result = match_pair(*planar[:2], key=planar[2], matches=matches, **options)
    return result.correct, result.incorrect, round(result.average_precision, 3)


@pytest.mark.parametrize("name", CAUSES)
def test_a_slip_is_named_and_mended(planar, saved, name):
    with pytest.raises(InputError, match=CAUSES[name]):
        counts(planar, saved[name])
    clean = counts(planar, saved["dense"])
    assert counts(planar, saved[name], mismatch="mend") == clean
    assert clean[:2] == (300, 900)


@pytest.mark.parametrize("name", ["halved", "rows first", "B first"])
def test_so_it_is_without_a_confidence(planar, saved, name):
    points = list(saved[name].values())[:2]
    with pytest.raises(InputError, match=CAUSES[name]):
        counts(planar, points)
    assert counts(planar, points, mismatch="mend")[0] == 300


def test_two_slips_are_mended_together(planar, saved):
    xy_a, xy_b, confidence = saved["stretched"].values()
    assert counts(planar, (xy_b, xy_a, -confidence), mismatch="mend") == counts(
        planar, saved["dense"]
    )


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("unit", None),
        ("stretched", (640, 480)),
        ("longer side", 256),
        ("halved", "220x160, 190×145"),
    ],
)
def test_a_frame_that_is_plain_or_stated_needs_no_mending(planar, saved, name, size):
    assert counts(planar, saved[name], matched_size=size) == counts(planar, saved["dense"])


@pytest.mark.parametrize("size", ["wide", (640, 0), 1.5, [[1, 2], [3]]])
def test_a_faulty_size_is_refused(planar, saved, size):
    with pytest.raises(InputError, match="matched size must be"):
        counts(planar, saved["dense"], matched_size=size)


@pytest.mark.parametrize("name", ["thousandths", "halved"])
def test_a_small_frame_does_not_pass_between_photos_that_hardly_differ(scene, name):
    sizes, key = ((440, 320), (433, 320)), [[1, 0, -7 / (1 + (name != "halved"))], [0, 1, 0]]
    given = DENSE[name](*dense_matches(lambda xy: xy + np.array(key)[:, 2], *sizes), *sizes)
    with pytest.raises(InputError, match=CAUSES[name]):
        match_pair(scene, scene[:, 7:], key=key, matches=given)


def test_a_stretch_that_leaves_many_matches_nearly_right_is_noticed(motorcycle):
    sizes = [motorcycle.a.original_size] * 2
    given = DENSE["stretched"](*dense_matches(motorcycle.key.locate, *sizes), *sizes)
    with pytest.raises(InputError, match="640 × 480"):
        match_pair(motorcycle.a, motorcycle.b, key=motorcycle.key, matches=given)


def test_specks_are_no_pixels_even_without_a_key(planar, saved):
    with pytest.raises(InputError, match="top left corner"):
        match_pair(*planar[:2], key="none", matches=saved["thousandths"])


def test_matches_of_cropped_photos_are_refused_and_mere_guesses_are_not(planar, saved):
    xy_a, xy_b, confidence = saved["dense"].values()
    with pytest.raises(InputError, match="cropped"):
        counts(planar, (xy_a, (xy_b + np.array([30, 40])) % (379, 289), confidence))
    assert match_pair(*planar[:2], key=planar[2], matches=(xy_a, xy_b[::-1])).correct < 5


def test_one_pair_tells_a_set_which_way_its_scores_run(planar, saved, tmp_path):
    for number in (1, 2, 3):
        (tmp_path / f"{number}.png").write_bytes(planar[number > 1].read_bytes())
        (tmp_path / f"H_1_{max(number, 2)}").write_bytes(planar[2].read_bytes())
    is_sure = saved["dists"]["dists"] > 0.55
    np.savez(tmp_path / "1_2.npz", **{name: each[is_sure] for name, each in saved["dists"].items()})
    np.savez(tmp_path / "1_3.npz", **saved["dists"])
    report = benchmark(tmp_path, matches=tmp_path, mismatch="mend", threshold=0.55)
    assert [(row["score"], row["kept"]) for row in report.pairs] == [
        ("confidence", is_sure.sum())
    ] * 2
    assert "runs backwards" in benchmark(tmp_path, matches=tmp_path).notes()[0]


def test_a_crowd_of_matches_is_counted_in_full(planar, monkeypatch):
    xy = np.random.default_rng(0).uniform(100, 130, (3000, 2))
    pair = match_pair(
        *planar[:2], key=planar[2], matches=(xy, project(np.loadtxt(planar[2]), xy) + 0.2)
    )
    found = (
        pair.evaluation.pair,
        pair.evaluation.matches.a.keypoints,
        pair.evaluation.matches.b.keypoints,
    )
    exact = redetect(*found, 3)
    monkeypatch.setattr(arrays, "MAX_CLOSE_PAIRS", 30_000)
    bounded = redetect(*found, 3)
    assert len(bounded.a) < len(exact.a) / 4
    assert bounded.with_partner == exact.with_partner == 3000
    assert bounded.repeatability == pytest.approx(exact.repeatability, abs=0.005)
