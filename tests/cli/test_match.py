import csv
import json
import re
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

from featcore import match_pair


def test_json_equals_the_library(featcore, planar):
    a, b, key = planar
    options = "--method orb --mutual --threshold 0.9 --set orb.levels=3 --json"
    code, out, _ = featcore("match", a, b, "--key", key, *options.split())
    expected = match_pair(
        a, b, key=key, method="orb", mutual=True, threshold=0.9, parameters={"orb.levels": 3}
    )
    assert code == 0
    assert json.loads(out).items() >= expected.summary().items()
    assert json.loads(out)["key"]["a_to_b"] == np.loadtxt(key).tolist()


def test_the_summary_is_readable(featcore, planar):
    a, b, key = planar
    result = match_pair(a, b, key=key)
    assert (
        f"{result.kept}: {result.kept_correct} correct" in featcore("match", a, b, "--key", key)[1]
    )


def test_csv_is_in_original_pixels(featcore, planar, tmp_path):
    a, b, key = planar
    table = tmp_path / "matches.csv"
    out = featcore("match", a, b, "--key", key, "--max-size", 220, "--csv", table, "--json")[1]
    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert sum(row["kept"] == "1" for row in rows) == json.loads(out)["kept"]
    correct = [row for row in rows if row["verdict"] == "correct"]
    xy = np.array([[row[name] for name in ("x_a", "y_a", "x_b", "y_b")] for row in correct], float)
    errors = np.hypot(
        *(cv2.perspectiveTransform(xy[None, :, :2], np.loadtxt(key))[0] - xy[:, 2:]).T
    )
    assert xy[:, 0].max() > 350
    np.testing.assert_allclose(errors, [float(row["error"]) for row in correct], atol=0.01)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.jpg {b}", "missing.jpg: No such file"),
        ("{key} {b}", "not a readable photo"),
        ("{a} {b} --key {a}", "a.png"),
        ("{a} {b} --key nowhere", "No such file"),
        ("{a} {b} --threshold high", "--threshold"),
        ("{a} {b} --tolerance -1", "tolerance must be"),
        ("{a} {b} --set sift.edge", "sift.edge must be"),
        ("{a} {b} --key {key} --csv {a}/x.csv", "Cannot write"),
        ("{a} {b} --key {key} --csv {key}", "one of the inputs"),
        ("{a} {b} --key {key} --threshold 5", "at most 1"),
        ("{a} {b} --invert-key", "Only a given key"),
        ("{a} {b} --csv same --html same", "another output"),
        ("{a} {b} --max-keypoints " + "9" * 400, "whole number"),
        ("{a}", "Missing argument"),
    ],
)
def test_bad_input_is_one_line_and_exit_2(featcore, planar, arguments, cause):
    names = dict(zip(("a", "b", "key"), planar, strict=True))
    code, out, error = featcore("match", *(word.format(**names) for word in arguments.split()))
    assert (code, out, error.count("\n")) == (2, "", 1)
    assert cause in error


def test_a_featureless_photo_is_named(featcore, planar, tmp_path):
    Image.new("L", (99, 99)).save(tmp_path / "wall.png")
    code, out, error = featcore("match", planar[0], tmp_path / "wall.png", "--json")
    assert (code, json.loads(out)["kept"], json.loads(out)["roc_auc"]) == (0, 0, None)
    assert "no usable keypoints in photo B (wall.png)" in error


def test_without_a_key_one_is_estimated(featcore, planar):
    key = json.loads(featcore("match", *planar[:2], "--json")[1])["key"]
    assert (key["kind"], key["source"]) == ("homography", "estimated")
    np.testing.assert_allclose(key["a_to_b"], np.loadtxt(planar[2]), atol=0.2)


def test_a_key_the_wrong_way_round_stops_the_command(featcore, planar):
    a, b, key = planar
    code, out, error = featcore("match", b, a, "--key", key, "--json")
    assert (code, out, error.count("\n")) == (2, "", 1)
    assert re.search("if it is inverted.*--mismatch mend.*--mismatch ignore", error)
    for option in (["--invert-key"], ["--mismatch", "mend"]):
        _, out, error = featcore("match", b, a, "--key", key, *option, "--json")
        assert (error, json.loads(out)["precision"] > 0.9) == ("", True)


def test_methods_lists_parameters(featcore):
    assert "sift.threshold=0.04" in featcore("methods")[1]


def test_the_command_as_a_process(planar):
    command = [sys.executable, "-m", "featcore", "match", *planar[:2], "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (done.stderr, json.loads(done.stdout)["roc_auc"]) == (
        "",
        match_pair(*planar[:2]).roc_auc,
    )
