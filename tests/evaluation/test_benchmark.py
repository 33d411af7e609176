import csv
import json
import shutil

import cv2
import joblib
import numpy as np
import pytest

from featcore import InputError, Warp, benchmark, load_photo, match_pair, warped_pair
from featcore.evaluation.benchmark import running
from featcore.evaluation.benchmark.layouts import find_sequences
from featcore.evaluation.benchmark.measuring import Plan
from featcore.evaluation.settings import Settings
from featcore.features.detectors.sift import SiftDetector
from featcore.matching.methods import choose_method


@pytest.fixture(scope="module")
def folder(scene, tmp_path_factory):
    """One sequence as Oxford lays it out, and one as HPatches does."""
    root = tmp_path_factory.mktemp("sets")
    for name, photo, matrix, pixels in (
        ("=oxford", "img{}.ppm", "H1to{}p", scene),
        ("v_patches", "{}.ppm", "H_1_{}", scene[::-1]),
    ):
        (root / name).mkdir()
        cv2.imwrite(root / name / photo.format(1), pixels[..., ::-1])
        for number in (2, 3):
            pair = warped_pair(load_photo(pixels), Warp(10 * number, 0.9, 15 * number, noise=5))
            cv2.imwrite(root / name / photo.format(number), pair.b.pixels[..., ::-1])
            np.savetxt(root / name / matrix.format(number), pair.key.a_to_b)
    return root


def test_rows_equal_single_matches_and_each_photo_is_extracted_once(
    featcore, folder, monkeypatch, tmp_path
):
    detect, calls = SiftDetector.detect, []
    monkeypatch.setattr(SiftDetector, "detect", lambda *given: calls.append(1) or detect(*given))
    options = "--method sift --method rootsift --score ratio --score distance --json --csv"
    report = json.loads(featcore("benchmark", folder, *options.split(), tmp_path / "out.csv")[1])
    assert (len(calls), len(report["pairs"])) == (6, 16)

    row, patches = report["pairs"][-2], folder / "v_patches"
    assert (row["sequence"], row["image"], row["method"], row["score"]) == (
        "v_patches",
        3,
        "rootsift",
        "ratio",
    )
    single = match_pair(
        patches / "1.ppm", patches / "3.ppm", key=patches / "H_1_3", method="rootsift"
    )
    assert row.items() >= single.summary().items()
    mutual = single.evaluation.matches.neighbours.mutual
    assert row["matching_accuracy"][2] == np.mean(single.evaluation.judgement.error[mutual] <= 3)
    assert report["overall"][0]["homography_accuracy"][2] == 1
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert (rows[0]["sequence"], rows[-2]["kept"]) == ("'=oxford", str(single.kept))


def test_a_held_out_sequence_has_no_say_in_its_threshold(featcore, folder):
    held_out = json.loads(featcore("benchmark", folder, "--json")[1])["overall"][0]["held_out"][1]
    alone = json.loads(featcore("benchmark", folder / "=oxford", "--json")[1])["overall"][0]
    assert held_out["threshold"] == alone["advice"]["threshold"]
    out = featcore(
        "benchmark", folder / "v_patches", "--threshold", held_out["threshold"], "--json"
    )[1]
    correct, kept = (
        sum(each[name] for each in json.loads(out)["pairs"]) for name in ("kept_correct", "kept")
    )
    assert held_out["precision"] == correct / kept


def test_a_bad_pair_is_reported_and_the_rest_go_on(featcore, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "sets")
    (copy / "=oxford" / "img2.ppm").write_bytes(b"P6 broken")
    (copy / "v_patches" / "H_1_3").unlink()
    code, out, error = featcore("benchmark", copy)
    assert (code, error.count("Left out")) == (0, 2)
    assert "Means over 2 pairs" in out
    assert featcore("benchmark", tmp_path / "nowhere")[0] == 2
    assert "one of the inputs" in featcore("benchmark", copy, "--csv", copy / "v_patches/H_1_2")[2]


def test_plain_photos_get_estimated_keys(featcore, planar, tmp_path):
    for source, name in zip(planar, ("IMG_9.PNG", "IMG_10.png", "notes.txt"), strict=True):
        shutil.copy(source, tmp_path / name)
    (row,) = json.loads(featcore("benchmark", tmp_path, "--json")[1])["pairs"]
    assert (row["image"], row["key"]["source"]) == ("IMG_10.png", "estimated")


def test_a_sweep_shows_where_a_method_breaks(featcore, planar):
    out = featcore(
        "benchmark", planar[0], "--sweep", "rotation", "--method", "harris-window", "--json"
    )[1]
    correct = {row["step"]: row["correct"] for row in json.loads(out)["pairs"]}
    assert correct[5] > 10 * correct[90]


def test_the_work_can_go_to_other_processes(folder):
    plan = Plan((choose_method("orb"),), ("ratio",), Settings(max_keypoints=300))

    def kept():
        return [
            rows[0].summary["kept"] for rows in running.run(find_sequences(folder), plan, jobs=2)
        ]

    with joblib.parallel_config(backend="loky"):
        elsewhere = kept()
    assert elsewhere == kept()


def test_a_ring_takes_its_angles_from_the_cameras(data):
    (ring,) = find_sequences(data / "templeRing")
    angles = {case.b.label: case.step for case in ring.cases}
    assert [angles[2], angles[5]] == pytest.approx([7.7, 30.6], abs=0.4)
    assert 6 not in angles


def test_jobs_counts_back_from_all_cores(folder):
    one, *others = (
        [row["kept"] for row in benchmark(folder, methods="orb", jobs=jobs).pairs]
        for jobs in (1, -1, -99)
    )
    assert others == [one, one]
    with pytest.raises(InputError, match="jobs must be"):
        benchmark(folder, jobs=0)


def test_stray_pictures_replace_no_photo(folder, tmp_path):
    copy = shutil.copytree(folder / "v_patches", tmp_path / "v_patches")
    for name in ("matches_1_2.png", "thumb_1.jpg", "thumb_2.jpg", "thumb_3.jpg"):
        (copy / name).touch()
    (sequence,) = find_sequences(copy)
    paths = [sequence.cases[0].a.source, *(case.b.source for case in sequence.cases)]
    assert [each.name for each in paths] == ["1.ppm", "2.ppm", "3.ppm"]
    (copy / "2.png").touch()
    assert "2.png and 2.ppm could both be photo 2" in find_sequences(copy)[0].problem
