import io
import json

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from featcore import InputError, match_pair
from featcore.images.coordinates import project
from featcore.images.photo import Photo
from featcore.keys.files import load_key
from featcore.keys.geometry.curves import Curves
from featcore.keys.kinds.epipolar import EpipolarKey
from featcore.keys.kinds.homography import HomographyKey
from featcore.matching.models import Fundamental
from tests.scenes import read_key

H = np.array(
    [[1.065366, -0.001337, -1299.16387], [0.027334, 1.046, -11.093753], [0.000101, 2e-6, 1]]
)
A, B = (Photo(np.zeros((5, 7), np.uint8), (7, 5), name) for name in ("Left.JPG", "right.png"))


def read(content):
    return read_key(content.encode() if isinstance(content, str) else content, "key", A, B)


def rows(separator=" ", end="\n", cell=repr, matrix=H):
    return end.join(separator.join(map(cell, row)) for row in matrix.tolist())


def opencv(suffix):
    storage = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    storage.write("K", np.eye(3))
    storage.write("H", H)
    return storage.releaseAndGetString()


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def comma(value):
    return repr(value).replace(".", ",")


VARIANTS = {
    "oxford": "   " + rows("   ", "\n   ", "{:.9e}".format) + "\n\n",
    "scaled": rows(matrix=-3e-4 * H),
    "windows": "\ufeff" + rows("\t", "\r\n"),
    "utf-16": rows("\t", "\r\n").encode("utf-16"),
    "cp1252 title": ("Homographie für Bild 1 → 2\n".replace("→", "zu") + rows()).encode("cp1252"),
    "comments": "# from 1 to 2 [px]\n" + rows(end="  # row\n"),
    "csv": rows(","),
    "csv with spaces": rows(", ", ",\n"),
    "csv quoted": rows(",", cell='"{}"'.format),
    "csv padded": ",,,\n" + rows(",", ",\n") + ",\n,,,",
    "csv header": "h1,h2,h3\n" + rows(","),
    "semicolons": "sep=;\n" + rows(";"),
    "decimal commas": rows(";", "\r\n", comma),
    "decimal commas and tabs": rows("\t", cell=comma),
    "decimal commas quoted": rows(",", cell=lambda value: f'"{comma(value)}"'),
    "thousands": rows(";", cell="{:,.6f}".format),
    "thousands with points": rows(";", cell="{:,.6f}".format).translate(str.maketrans(".,", ",.")),
    "typographic minus": rows("\u00a0").replace("-", "\u2212"),
    "one line": rows(" ", " "),
    "one line of csv": rows(",", ","),
    "one column": rows("\n"),
    "pandas": pd.DataFrame(H).to_csv(),
    "pandas without index": pd.DataFrame(H).to_csv(index=False),
    "pandas with labels": pd.DataFrame(H, list("xyw"), list("xyw")).to_csv(sep=";", decimal=","),
    "json": json.dumps(H.tolist()),
    "json indented": json.dumps(H.tolist(), indent=2),
    "json flat": json.dumps(H.ravel().tolist()),
    "json named": json.dumps({"size": [640, 480], "result": {"warp": H.tolist()}}),
    "numpy str": str(H),
    "numpy repr": "H = np." + repr(H)[:-1] + ", dtype=float64)",
    "numpy scalars": repr([list(row) for row in H]),
    "matlab": "H = [" + rows(" ", "; ") + "];",
    "matlab lines": "H = [" + rows(" ", "\n") + "];",
    "opencv print": "[" + rows(", ", ";\n ") + "]",
    "opencv xml": opencv(".xml"),
    "opencv yaml": opencv(".yml"),
    "opencv json": opencv(".json"),
    "npy": npy(np.asfortranarray(H)),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_ordinary_variants_give_the_same_matrix(name):
    np.testing.assert_allclose(read(VARIANTS[name]).a_to_b, H, rtol=1e-7)


@pytest.mark.parametrize(
    "text",
    [
        "1,0,-24\n0,1,16",
        "1 0 -24; 0 1 16",
        "[[1. 0. -24.]\n [0. 1. 16.]]",
        "a,b,t\n1,0,-24\n0,1,16",
        "A =\n 1.0e+01 *\n .1 0 -2.4\n 0 .1 1.6",
    ],
)
def test_an_affine_map(text):
    assert read(text).a_to_b.tolist() == [[1, 0, -24], [0, 1, 16], [0, 0, 1]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("hello", "no rows of numbers"),
        ("1 2 3\n2 4 6\n0 0 1", "singular"),
        ("1 0 0\n0 1\n0 0 1", "Line 2 has 2 numbers, where others have 3"),
        ("1 O 0\n0 1 0\n0 0 1", "'O' is not a number"),
        ("1 0 0\n0 1 0\nx y z", "'x' is not a number"),
        ("1;0;#DIV/0!\n0;1;0\n0;0;1", "not a number"),
        ("#N/A,#N/A,5\n0.1,1,3\n0.001,0.002,1", "not a number"),
        ("1.1f 0.1f 5\n0.1 1 3\n0.001 0.002 1", "'1.1f' is not a number"),
        ("1 0 5\n0 1 3\nn/a n/a", "'n/a' is not a number"),
        ("1" * 5000, "3×3"),
        ("a: !!opencv-matrix data: [" * 7600, "no rows"),
        (npy(np.full((5, 7), 1e300)), "too large"),
        ("1 0 nan\n0 1 0\n0 0 1", "NaN"),
        ("1;0;1,234\n0;1;0\n0;0;1", "decimals or thousands"),
        ("1.5;0;0,5\n0;1;0\n0;0;1", "mixes"),
        (rows(matrix=np.eye(4)), "4×4"),
        (json.dumps({"left": H.tolist(), "right": H.tolist()}), "several matrices"),
        (npy(np.array([{}])), "pickled"),
        (npy(np.zeros((7, 5))), "as large as photo A, 7 × 5"),
        (b"Pf\n7 5\n-1.0\n0000", "cut short"),
    ],
    ids=lambda content: repr(content[:20]),
)
def test_bad_files_are_refused_by_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@given(st.sampled_from(sorted(VARIANTS)), st.data())
def test_damaged_files_give_a_key_or_a_message(name, data):
    content = VARIANTS[name] if isinstance(VARIANTS[name], bytes) else VARIANTS[name].encode()
    start = data.draw(st.integers(0, len(content)))
    damaged = content[:start] + data.draw(st.binary(max_size=4)) + content[start + 3 :]
    try:
        outcome = read(damaged).geometry.matrix.shape
    except InputError as error:
        outcome = str(error).count("\n")
    assert outcome in ((3, 3), 0)


def test_a_matrix_called_f_is_a_fundamental_matrix():
    assert read("F = [[0, 0, 0], [0, 0, -1], [0, 1, 0]]").kind == "epipolar"


def test_disparity_maps():
    disparity = np.arange(35, dtype=np.float32).reshape(5, 7)
    disparity[1, 2] = np.inf
    for content in (npy(disparity), cv2.imencode(".pfm", disparity)[1].tobytes()):
        key = read(content)
        assert np.array_equal(key.values, disparity)
        assert np.array_equal(read(key.write()).values, disparity)


def test_downloaded_keys_read_back():
    assert np.array_equal(read(HomographyKey(H).write()).a_to_b, H)
    np.testing.assert_allclose(
        read(EpipolarKey(Curves(Fundamental(H))).write()).fundamental * 1299.16387, H
    )


def test_cameras_by_photo_name():
    intrinsics = np.array([[500, 0, 320], [0, 510, 240], [0, 0, 1.0]])
    poses = {"left.png": ([0.1, 0.2, 0], [0, 0, 5.0]), "right.png": ([0, -0.1, 0.1], [1, 0.2, 5])}
    points, lines, seen = np.random.default_rng(0).normal(size=(20, 3)), ["2"], []
    for name, pose in poses.items():
        turn, shift = np.array(pose)
        numbers = [*intrinsics.ravel(), *cv2.Rodrigues(turn)[0].ravel(), *shift]
        lines.append(f"{name} {' '.join(map(str, numbers))}")
        seen.append(cv2.projectPoints(points, turn, shift, intrinsics, None)[0][:, 0])
    key = read("\r\n".join(lines))
    assert key.errors(*seen).max() < 1e-6
    assert key.swapped().errors(*seen[::-1]).max() < 1e-6
    assert key.errors(seen[0], seen[1][::-1]).mean() > 20
    with pytest.raises(InputError, match=r"no camera for the photo right\.png"):
        read("\n".join(lines[:2]))


@pytest.mark.parametrize(
    ("view", "kept", "correct"), [(2, 321, 291), (3, 190, 163), (4, 115, 84), (5, 84, 56)]
)
def test_the_temple_matches_the_published_counts(data, view, kept, correct):
    a, b, key = (
        data / "templeRing" / f"templeR{name}"
        for name in ("0001.png", f"000{view}.png", "_par.txt")
    )
    result = match_pair(a, b, key=key, distinct=True, tolerance=1, line_only=True)
    assert (result.kept, result.kept_correct) == pytest.approx((kept, correct), rel=0.15)


F = np.array([[3.2e-8, 4.5e-6, -0.0486], [3.8e-6, -1.8e-8, -0.00188], [0.0466, -0.00244, 1]])


@pytest.mark.parametrize("before", ["", "F = ", "F, with bᵀFa = 0, in original pixels:\n"])
@pytest.mark.parametrize(("separator", "end"), [(" ", " "), ("\n", "\n"), (" ", "\n")])
def test_a_fundamental_matrix_pastes_back_as_the_lab_shows_it(before, separator, end):
    key = read(before + rows(separator, end, "{:.5g}".format, F))
    np.testing.assert_allclose(key.fundamental, F)


def test_six_decimals_of_a_fundamental_matrix_are_refined_on_the_photos(data, tmp_path):
    folder = data / "scenes" / "castle"
    photos = folder / "images/0000.jpg", folder / "images/0001.jpg"
    exact = match_pair(*photos, key=folder / "cameras_par.txt")
    np.savetxt(tmp_path / "key", exact.key.fundamental, fmt="%.6f")
    assert match_pair(*photos, key=tmp_path / "key").correct == pytest.approx(
        exact.correct, rel=0.02
    )


@pytest.mark.parametrize("form", ["4.png", "2.pgm", "256.png", "kitti", "flo", "mat"])
def test_maps_as_data_sets_store_them(motorcycle, tmp_path, form):
    disparity, path = np.nan_to_num(motorcycle.key.values, posinf=0), tmp_path / f"map{form}"
    flow = np.dstack([-disparity, 0 * disparity])
    if form == "kitti":
        bands = np.dstack([disparity > 0, flow[..., ::-1] * 64 + 2**15]).round().astype("u2")
        cv2.imwrite(path := tmp_path / "flow.png", bands)
    elif form == "flo":
        cv2.writeOpticalFlow(str(path), np.where(disparity[..., None], flow, 1e10).astype("f4"))
    elif form == "mat":
        savemat(path, {"d": motorcycle.key.values}, appendmat=False, do_compression=True)
    else:
        scale = int(form[:-4])
        cv2.imwrite(path, (disparity * scale).round().astype("u2" if scale > 16 else "u1"))
    xy = np.random.default_rng(0).uniform(0, 499, (300, 2))
    key = load_key([path], motorcycle.a, motorcycle.b)
    np.testing.assert_allclose(key.locate(xy), motorcycle.key.locate(xy), atol=0.26)


def test_matlab_files():
    savemat(file := io.BytesIO(), {"note": "text", "K": np.eye(3), "H": H})
    np.testing.assert_allclose(read(file.getvalue()).a_to_b, H)
    with pytest.raises(InputError, match="damaged"):
        read(file.getvalue()[:150])


@pytest.mark.parametrize("form", ["plain", "pandas", "european"])
@pytest.mark.parametrize("count", [4, 30])
def test_a_list_of_pairs_on_a_plane_gives_its_homography(planar, tmp_path, form, count):
    xy = np.random.default_rng(3).uniform((90, 40), (370, 250), (count, 2))
    xy[:4] = [[90, 40], [370, 40], [370, 250], [90, 250]]
    true = np.loadtxt(planar[2])
    table = pd.DataFrame(np.c_[xy, project(true, xy)], columns=["x_a", "y_a", "x_b", "y_b"])
    options = {
        "plain": {"sep": " ", "header": False, "index": False},
        "european": {"sep": ";", "decimal": ","},
    }
    table = table if form == "plain" else table.iloc[:, ::-1].assign(note="ok")
    table.to_csv(tmp_path / "pairs", **options.get(form, {}))
    np.testing.assert_allclose(
        match_pair(*planar[:2], key=tmp_path / "pairs").key.a_to_b, true, atol=1e-3
    )


def test_clicked_pairs_with_depth_give_an_epipolar_key(data):
    a, b, key = (data / "scenes/notre-dame" / name for name in ("a.jpg", "b.jpg", "clicked.txt"))
    result = match_pair(a, b, key=key)
    assert (result.key.kind, result.precision) == ("epipolar", pytest.approx(0.74, abs=0.04))
