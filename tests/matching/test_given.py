"""A user's own matches and own code, held against plain OpenCV and a known homography."""

import csv
import io
import json
import pickle
import zipfile

import cv2
import h5py
import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import average_precision_score

from featcore import InputError, advise, benchmark, match_pair
from featcore.base import hdf5
from featcore.evaluation.export.text import matches_csv


@pytest.fixture(scope="module")
def given(planar):
    """200 matches, of which the first 150 are right."""
    random = np.random.default_rng(0)
    xy_a = random.uniform((80, 40), (340, 220), (200, 2))
    xy_b = cv2.perspectiveTransform(xy_a[None], np.loadtxt(planar[2]))[0]
    xy_b[150:] += 20
    confidence = np.r_[random.uniform(0.3, 1, 150), random.uniform(0, 0.6, 50)].round(4)
    return xy_a, xy_b, confidence


def run(planar, matches, **options):
    return match_pair(*planar[:2], key=planar[2], matches=matches, **options)


def indexed(given):
    """As LightGlue gives them: B's keypoints in another order, and some of A's unmatched."""
    xy_a, xy_b, confidence = given
    return {
        "keypoints0": np.vstack([xy_a[:5] + 1, xy_a])[None],
        "keypoints1": xy_b[None, ::-1],
        "matches0": np.r_[[-1] * 5, np.arange(200)[::-1]][None],
        "matching_scores0": np.r_[np.zeros(5), confidence][None],
    }


def write_hloc(folder, given, names=("db/a.png", "query/b.png"), order=1, form=""):
    xy_a, xy_b, confidence = given
    features = [folder / "feats.h5", folder / ("queries.h5" if "queries" in form else "feats.h5")]
    for path, name, xy in zip(features, names, (xy_a, xy_b), strict=True):
        with h5py.File(path, "a") as file:
            file.create_dataset(f"{name}/keypoints", data=xy, compression="lzf", shuffle=True)
    with h5py.File(folder / "matches.h5", "w") as file:
        joint = "_" if "older" in form else "/"
        pair = file.create_group(joint.join(name.replace("/", "-") for name in names[::order]))
        pair.create_dataset("matches0", data=np.arange(200), compression="gzip", fletcher32=True)
        pair["matching_scores0"] = confidence
    return [folder / "matches.h5", *dict.fromkeys(features)]


def saved(form, given, folder):
    xy_a, xy_b, confidence = given
    table, path = np.column_stack(given), folder / f"matches.{form.partition(' ')[0]}"
    if form.startswith("h5"):
        return write_hloc(folder, given, order=-1 if "reversed" in form else 1, form=form)
    if form == "npz":
        np.savez(path, keypoints0=xy_a, keypoints1=xy_b, confidence=confidence)
    elif form == "npz indexed":
        np.savez(path, **indexed(given))
    elif form == "npz LoFTR":
        np.savez_compressed(path, mkpts0=xy_a, mkpts1=xy_b, mconf=confidence, note=np.array([{}]))
    elif form == "npz fine":
        coarse = {"mkpts0_c": xy_a // 8 * 8, "mkpts1_c": xy_b // 8 * 8}
        np.savez(path, **coarse, mkpts0_f=xy_a, mkpts1_f=xy_b, mconf=confidence)
    elif form == "npz wrapper":
        every = {"keypoints0": xy_a, "keypoints1": xy_b[::-1]}
        np.savez(path, **every, mkpts0=xy_a, mkpts1=xy_b, matching_scores=confidence)
    elif form == "npz RoMa":
        unit = 2 * (table[:, :4] + 0.5) / (440, 320, 380, 290) - 1
        np.savez(path, matches=unit, certainty=confidence)
    elif form == "npy":
        np.save(path, table)
    elif form == "csv bare":
        np.savetxt(path, table)
    elif form == "csv spreadsheet":
        rows = [";".join(f"{x:.5f}".replace(".", ",") for x in row[::-1]) for row in table]
        path.write_text("\r\n".join(["Confidence;y1;x1;y0;x0", *rows]), "utf-16")
    return path


FORMS = [
    "npz",
    "npz indexed",
    "npz LoFTR",
    "npz fine",
    "npz wrapper",
    "npz RoMa",
    "h5 older",
    "h5 queries",
    "npy",
    "csv bare",
    "csv spreadsheet",
    "h5",
    "h5 reversed",
]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_known_counts(planar, given, tmp_path, form):
    result, confidence = run(planar, saved(form, given, tmp_path), threshold=0.5), given[2]
    assert (result.correct, result.incorrect) == (150, 50)
    assert (result.kept_correct, result.kept) == (
        (confidence[:150] > 0.5).sum(),
        (confidence > 0.5).sum(),
    )
    assert result.average_precision == pytest.approx(
        average_precision_score(np.arange(200) < 150, confidence)
    )


@pytest.mark.parametrize("unit", [lambda c: c, lambda c: 100 * c, np.log, lambda c: 0 * c - 3])
def test_a_confidence_keeps_its_unit_and_starts_with_all_kept(planar, given, unit):
    confidence = unit(given[2])
    result = run(planar, (*given[:2], confidence))
    assert result.kept == 200
    if np.ptp(confidence):
        advised = advise(result).threshold
        assert result.evaluation.at(advised).kept == (confidence > advised).sum()
        assert result.evaluation.at(advised).precision >= 0.95


@pytest.mark.parametrize("name", ["distance", "ratio"])
def test_a_distance_is_cut_from_below(planar, given, name):
    arrays = {"keypoints0": given[0], "keypoints1": given[1], name: 300 * (1 - given[2])}
    assert run(planar, arrays).kept == 200
    assert run(planar, arrays, threshold=100).kept == (arrays[name] < 100).sum()


def test_bytes_as_a_confidence_rank_as_numbers_do(planar, given):
    for name, merit in (("confidence", 255 * given[2]), ("distance", 255 - 255 * given[2])):
        found = [
            {"keypoints0": given[0], "keypoints1": given[1], name: merit.round().astype(dtype)}
            for dtype in (np.uint8, float)
        ]
        called = match_pair(*planar[:2], key=planar[2], method=lambda a, b, own=found: own[0])
        wanted = run(planar, found[1]).average_precision
        assert run(planar, found[0]).average_precision == called.average_precision == wanted


@pytest.mark.parametrize("zipped", [True, False])
def test_a_pytorch_file_is_named(planar, tmp_path, zipped):
    (path := tmp_path / "m.pt").write_bytes(pickle.dumps({}, 2))
    if zipped:
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("m/data.pkl", pickle.dumps({}, 2))
    with pytest.raises(InputError, match=r"PyTorch file.*np\.savez"):
        run(planar, path)


def test_hlocs_features_may_be_in_two_files(planar, tmp_path):
    for photo, name in zip(planar, ("query/a.png", "db/b.png"), strict=False):
        points, rows = cv2.SIFT.create().detectAndCompute(cv2.imread(photo, 0), None)
        with h5py.File(tmp_path / f"{name[0]}.h5", "w") as file:
            file[f"{name}/keypoints"], file[f"{name}/descriptors"] = (
                cv2.KeyPoint.convert(points),
                rows.T,
            )
    for names in ("qd", "dq"):
        files = [tmp_path / f"{each}.h5" for each in names]
        assert match_pair(*planar[:2], key=planar[2], features=files).precision > 0.9


def test_a_function_may_call_the_library(planar):
    def inner(rgb):
        return cv2.SIFT.create().detectAndCompute(rgb, None)

    def outer(a, b):
        return match_pair(a, b, key="none", method=inner).kept_points

    assert match_pair(*planar[:2], key=planar[2], method=outer).precision > 0.9


def test_consistency_sorts_matches_that_have_no_confidence(planar, given):
    xy_b = given[1].copy()
    xy_b[150:] = xy_b[150:][::-1]
    assert run(planar, (given[0], xy_b), score="consistency").average_precision > 0.99


def test_the_csv_has_the_files_own_indices_and_reads_back(planar, given, tmp_path, featcore):
    path, out = saved("npz indexed", given, tmp_path), tmp_path / "out.csv"
    arguments = ["match", *planar[:2], "--key", planar[2], "--threshold", 0.5, "--json"]
    first = featcore(
        *arguments, "--matches", path, "--csv", out, "--why", "--html", tmp_path / "x.html"
    )
    rows = list(csv.DictReader(out.read_text().splitlines()))
    assert {(int(row["index_a"]), int(row["index_b"])) for row in rows} == {
        (n + 5, 199 - n) for n in range(200)
    }
    again = featcore(*arguments, "--matches", out)
    assert json.loads(again[1])["kept_correct"] == json.loads(first[1])["kept_correct"] > 0


def test_the_labs_own_csv_is_cut_by_its_score(planar, tmp_path):
    result = match_pair(*planar[:2], key=planar[2])
    (tmp_path / "m.csv").write_text(matches_csv(result))
    assert run(planar, tmp_path / "m.csv", threshold=0.75).kept_correct == result.kept_correct


def test_matches_the_wrong_way_round_are_noticed(planar, given):
    with pytest.raises(InputError, match="change places"):
        run(planar, (given[1], given[0], given[2]))
    assert run(planar, (given[1], given[0], given[2]), mismatch="mend").correct == 150


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"keypoints1": np.zeros((3, 2))}, "no matches0"),
        ({"confidence": np.zeros(3)}, "3 values, for 200"),
        ({"confidence": np.full(200, np.nan)}, "NaN"),
        ({"matches0": np.full(200, 200)}, "counted from 0"),
        ({"keypoints0": np.zeros((200, 5))}, "shape"),
        ({"keypoints0": np.full((200, 2), 5000)}, "outside photo A"),
        ({"keypoints0": np.zeros((60_000, 2))}, "limit"),
    ],
)
def test_faulty_matches_are_refused_by_cause(planar, given, change, cause):
    with pytest.raises(InputError, match=cause):
        run(planar, {"keypoints0": given[0], "keypoints1": given[1]} | change)


def test_no_matches_is_a_result(planar):
    assert run(planar, (np.empty((0, 2)), np.empty((0, 2)))).kept == 0


def test_an_h5_file_reads_no_other_file(planar, given, tmp_path):
    np.ones(200).tofile(tmp_path / "other")
    with h5py.File(tmp_path / "m.h5", "w") as file:
        file["keypoints0"], file["keypoints1"] = given[:2]
        file.create_dataset("confidence", (200,), float, external=str(tmp_path / "other"))
    with pytest.raises(InputError, match="other files"):
        run(planar, tmp_path / "m.h5")


@pytest.mark.parametrize("create", [cv2.SIFT.create, cv2.ORB.create])
def test_opencvs_extractors_and_functions_match_as_opencv_does(planar, create):
    def extract(rgb):
        return create().detectAndCompute(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), None)

    a, b = (extract(np.asarray(Image.open(each)))[1] for each in planar[:2])
    found = cv2.BFMatcher(create().defaultNorm()).knnMatch(a, b, k=2)
    wanted = {(x.queryIdx, x.trainIdx) for x, y in found if x.distance < 0.75 * y.distance}
    for method in (create(), extract):
        result = match_pair(*planar[:2], key=planar[2], method=method)
        rows = csv.DictReader(io.StringIO(matches_csv(result)))
        assert {(int(r["index_a"]), int(r["index_b"])) for r in rows if r["kept"] == "1"} == wanted
        assert result.precision > 0.9


def test_a_function_of_two_photos_is_a_matcher(planar, given):
    assert match_pair(*planar[:2], key=planar[2], method=lambda a, b: given).correct == 150


@pytest.mark.parametrize(
    "method", [cv2.FastFeatureDetector.create(), lambda: 0, lambda photo: 0, 3]
)
def test_code_that_cannot_serve_is_refused(planar, method):
    with pytest.raises(InputError):
        match_pair(*planar[:2], key="none", method=method)


def test_own_work_runs_over_a_benchmark_and_a_missing_pair_counts_against_it(
    planar, given, tmp_path
):
    (photos := tmp_path / "set").mkdir()
    for number, source in enumerate([planar[0], planar[1], planar[1]], 1):
        (photos / f"img{number}.png").write_bytes(source.read_bytes())
        (photos / f"H1to{max(number, 2)}p").write_bytes(planar[2].read_bytes())
        points, rows = cv2.SIFT.create().detectAndCompute(cv2.imread(str(source), 0), None)
        np.savez(
            tmp_path / f"img{number}.png.npz",
            keypoints=cv2.KeyPoint.convert(points),
            descriptors=rows,
        )
    np.savez(tmp_path / "img1_img2_matches.npz", **indexed(given))
    report = benchmark(photos, method=cv2.ORB.create(), features=tmp_path, matches=tmp_path)
    orb, features, matches = report.overall()
    assert [each["pairs"] for each in (orb, features, matches)] == [2, 2, 2]
    assert min(orb["precision"], features["precision"]) > 0.9
    assert (matches["correct"], matches["precision"]) == (75, 0.75 / 2)
    hloc = write_hloc(tmp_path, given, ("set/img1.png", "set/img3.png"))
    assert [each["correct"] for each in benchmark(photos, matches=hloc).pairs] == [0, 150]


def test_a_set_of_distances_counts_a_missing_pair_and_lists_its_files_once(
    planar, given, tmp_path, monkeypatch
):
    for number in range(1, 5):
        (tmp_path / f"{number}.png").write_bytes(planar[number > 1].read_bytes())
        (tmp_path / f"H_1_{max(number, 2)}").write_bytes(planar[2].read_bytes())
    with h5py.File(tmp_path / "m.h5", "w") as file:
        for name in ("1.png/3.png", "1.png/4.png"):
            file[f"{name}/keypoints0"], file[f"{name}/keypoints1"] = given[:2]
            file[f"{name}/distance"] = 1 - given[2]
    ask, asked = hdf5.isolated, []
    monkeypatch.setattr(
        hdf5, "isolated", lambda *a, **k: asked.append(a[1].__name__) or ask(*a, **k)
    )
    report = benchmark(tmp_path, matches=tmp_path / "m.h5")
    assert [(e["score"], e["pairs"], e["correct"]) for e in report.overall()] == [
        ("distance", 3, 100)
    ]
    assert "fail on 1 of 3 pairs" in report.notes()[0]
    assert asked.count("_list") == 1
