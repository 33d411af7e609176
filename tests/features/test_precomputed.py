import re

import cv2
import numpy as np
import pandas as pd
import pytest

from featcore import InputError, load_photo, match_pair, nearest_neighbours
from featcore.base.files import Upload
from featcore.base.runner import Memo, Runner
from featcore.evaluation.own_methods import OwnFeatures
from featcore.evaluation.pipeline import evaluate
from featcore.evaluation.settings import Settings
from featcore.features.precomputed.files import load_features
from featcore.keys.kinds.answer_key import NoKey
from featcore.keys.pairs import Pair


@pytest.fixture(params=["SIFT", "ORB"])
def arrays(request, planar):
    extractor, found = getattr(cv2, request.param).create(500), {}
    for side, path in zip("ab", planar, strict=False):
        points, found[f"descriptors_{side}"] = extractor.detectAndCompute(cv2.imread(path, 0), None)
        found[f"keypoints_{side}"] = cv2.KeyPoint.convert(points)
    pairs = cv2.BFMatcher(extractor.defaultNorm()).knnMatch(
        found["descriptors_a"], found["descriptors_b"], 2
    )
    return found, sum(m.distance < 0.75 * n.distance for m, n in pairs)


def table(found, side):
    xy = pd.DataFrame(found[f"keypoints_{side}"], columns=["x", "y"])
    return xy.assign(photo=side.upper(), size=3, class_id=-1).join(
        pd.DataFrame(found[f"descriptors_{side}"]).add_prefix("d")
    )


@pytest.mark.parametrize(
    "form", ["npz", "two npz", "csv", "european csv", "two bare csv", "pandas index"]
)
def test_every_form_matches_as_opencv_does(arrays, planar, tmp_path, form):
    (found, kept), files = arrays, [tmp_path / "a.npz", tmp_path / "b.npz"]
    both = pd.concat([table(found, side) for side in "ab"])
    if form == "npz":
        np.savez_compressed(files[0], **found)
    elif form == "european csv":
        both.to_csv(files[0], sep=";", decimal=",", index=False, encoding="utf-8-sig")
    elif "two" not in form:
        both.to_csv(files[0], index=form == "pandas index")
    for side, path in zip("ab", files if "two" in form else [], strict=False):
        if form == "two npz":
            np.savez(
                path, keypoints=found[f"keypoints_{side}"], descriptors=found[f"descriptors_{side}"]
            )
        else:
            np.savetxt(
                path,
                np.hstack([found[f"keypoints_{side}"], found[f"descriptors_{side}"]]),
                delimiter=",",
            )
    a, b, key = planar
    result = match_pair(
        a, b, key=key, features=files[: 1 + ("two" in form)], max_size=300, max_keypoints=50
    )
    assert result.kept == kept
    assert result.precision > 0.9


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"keypoints_a": np.ones((2, 3, 1))}, r"shape \(n, 2\)"),
        ({"descriptors_a": np.ones((8, 4))}, "has 3 keypoints"),
        ({"keypoints_b": np.ones((0, 2))}, "B are empty"),
        ({"descriptors_b": np.ones((3, 9))}, "differ in length"),
        ({"descriptors_b": np.full((3, 8), np.nan)}, "NaN"),
        ({"keypoints_b": np.array([[1, 1], [5000, 1], [2, 2]])}, "outside photo B .* row 2"),
        ({"keypoints_a": np.array([[1, 1], [10, 400], [2, 2]])}, r"\(row, column\)"),
        ({"keypoints_a": np.array([{}, {}, {}])}, "pickled"),
        (
            dict.fromkeys(("descriptors_a", "descriptors_b"), np.full((3, 64), 9, np.uint8)),
            "Choose the metric",
        ),
    ],
)
def test_bad_features_are_refused_by_cause(planar, tmp_path, change, cause):
    good = {
        f"{name}_{side}": np.ones((3, size))
        for name, size in (("keypoints", 2), ("descriptors", 8))
        for side in "ab"
    }
    np.savez(tmp_path / "own.npz", **good | change)
    with pytest.raises(InputError, match=cause):
        match_pair(*planar[:2], key="none", features=tmp_path / "own.npz")


def test_the_same_photo_twice_keeps_each_side_s_features(scene):
    raw = [(np.ones((count, 2)), np.eye(count, 12)) for count in (5, 9)]
    photo = load_photo(scene)
    method = OwnFeatures(source=raw).checked(Pair(photo, photo, NoKey()))
    result = evaluate(Runner(Memo()), Pair(photo, photo, NoKey()), method, Settings()).at()
    assert (result.keypoints_a, result.keypoints_b) == (5, 9)


@pytest.mark.parametrize("index", [False, True])
def test_pandas_numbered_header_is_no_keypoint(index):
    content = pd.DataFrame([[5.5, 6, 1, 2], [7, 8, 3, 4]]).to_csv(index=index).encode()
    assert load_features([Upload("a", content)] * 2)[0].keypoints.tolist() == [[5.5, 6], [7, 8]]


def test_arrays_match_as_opencv_does(arrays, planar):
    found, kept = arrays
    features = [(found[f"keypoints_{side}"], found[f"descriptors_{side}"]) for side in "ab"]
    assert match_pair(*planar[:2], key="none", features=features).kept == kept
    with pytest.raises(InputError, match="descriptors_b"):
        match_pair(*planar[:2], key="none", features=features[:1])
    with pytest.raises(InputError, match=r"cv2\.KeyPoint\.convert"):
        match_pair(*planar[:2], key="none", features=[([cv2.KeyPoint()], [[1]])] * 2)


@pytest.mark.parametrize(
    "change",
    [
        lambda xy, rows: (xy, rows.T),
        lambda xy, rows: (xy[None], rows.T[None]),
        lambda xy, rows: (xy[:, None], rows[None]),
        lambda xy, rows: (xy.T, rows.astype("f4")),
        lambda xy, rows: (xy, rows.astype("u1")),
    ],
)
def test_other_shapes_and_types_match_alike(arrays, planar, change):
    found, kept = arrays
    both = [change(found[f"keypoints_{side}"], found[f"descriptors_{side}"]) for side in "ab"]
    result = match_pair(*planar[:2], key="none", features=both)
    assert result.kept == kept
    assert result.summary()["metric"] == ("hamming" if 32 in both[0][1].shape else "euclidean")


def test_the_search_alone_follows_the_same_rule(arrays):
    found, kept = arrays
    for dtype in ("u1", "f4", "i8"):
        near = nearest_neighbours(*(found[f"descriptors_{side}"].astype(dtype) for side in "ab"))
        assert (near.d1 < 0.75 * near.d2).sum() == kept


@pytest.mark.parametrize("names", [[f"d{n}" for n in range(12)], list("qwertuiopasd")])
def test_columns_are_paired_by_name(names):
    frame = pd.DataFrame(np.arange(28.0).reshape(2, 14), columns=["x", "y", *names])
    files = [Upload("f", each.to_csv().encode()) for each in (frame, frame.sort_index(axis=1))]
    assert np.array_equal(*(each.descriptors for each in load_features(files)))


def test_colmap_s_text():
    rows = np.c_[[[10.5, 20.5, 2, 0.3]] * 2, np.arange(256).reshape(2, 128) // 2]
    text = "2 128\n" + "".join(" ".join(f"{each:g}" for each in row) + "\n" for row in rows)
    found = load_features([Upload("a.jpg.txt", text.encode())] * 2)[0]
    assert found.keypoints.tolist() == [[10, 20]] * 2
    assert np.array_equal(found.descriptors, rows[:, 4:])


def test_the_command_says_what_it_read_and_what_it_left(arrays, planar, tmp_path, featcore):
    found, options = arrays[0], ["--key", "none"]
    for side, name in zip("ab", ("query.npz", "db.npz"), strict=True):
        own = {each: found[f"{each}_{side}"] for each in ("keypoints", "descriptors")}
        np.savez(tmp_path / name, **own, matches0=[0])
        options += ["--features", tmp_path / name]
    _, out, error = featcore("match", *planar[:2], *options)
    assert re.search(r"A: query.npz. B: db.npz. Compared by (Hamming|Euclidean)", out)
    assert "give it as matches" in error
    (tmp_path / "db.npz").write_bytes(b"")
    assert "db.npz. It is empty" in featcore("match", *planar[:2], *options)[2]
