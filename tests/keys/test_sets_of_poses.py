"""A walk through a room, with its poses written as each tool writes them, rightly and wrongly."""

import json
import shutil
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

from featcore import InputError, benchmark, match_pair
from featcore.base.files import Upload
from featcore.evaluation.benchmark.layouts import find_sequences
from featcore.keys.cameras.rig import Rig
from tests.scenes import K, in_room, pinhole_rays

pycolmap = pytest.importorskip("pycolmap")  # it has wheels where PoseLib has

# The first two differ by a step aside, whose lines are the same in most conventions.
TURNS = Rotation.from_rotvec([[0, 0.5, 0], [0, 0.5, 0], [0.1, 0.66, 0.1], [0.2, 0.8, 0.15]])
PLACES = np.array([[0.2, 0, -1], [0.55, 0, -0.8], [0.9, 0.3, -0.7], [1.2, 0.5, -0.2]])
GL = np.diag([1, -1, -1, 1])
TO_CAMERA = np.tile(np.eye(4), (4, 1, 1))
TO_CAMERA[:, :3, :3], TO_CAMERA[:, :3, 3] = TURNS.as_matrix(), -TURNS.apply(PLACES)
TO_WORLD = np.linalg.inv(TO_CAMERA)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walk")
    for number, pose in enumerate(zip(TURNS.as_matrix(), PLACES, strict=True)):
        Image.fromarray(in_room(pinhole_rays(), *pose)[0]).save(folder / f"{number:06}.png")
    return folder


def line(*parts):
    return " ".join(str(each) for part in parts for each in np.ravel(part)) + "\n"


def quaternion(pose, scalar_first):
    return Rotation.from_matrix(pose[:3, :3]).as_quat(scalar_first=scalar_first)


def write(form, poses, photos, folder, scalar_first=None):
    """Returns the options that a benchmark needs besides the folder."""
    inner = {"TUM": "rgb", "KITTI": "image_2"}.get(form, "images")
    names = [each.name for each in sorted(shutil.copytree(photos, folder / inner).iterdir())]
    named, files = list(zip(names, poses, strict=True)), {}
    if form == "COLMAP":
        files["cameras.txt"] = "1 PINHOLE 440 320 500 500 220 160\n"
        files["images.txt"] = "\n".join(
            line(n, quaternion(pose, scalar_first is None), pose[:3, 3], 1, name)
            for n, (name, pose) in enumerate(named)
        )
    elif form == "pairs":
        files["pairs.txt"] = "".join(
            line(a, b, 0, 0, K, K, second @ np.linalg.inv(first))
            for (a, first), (b, second) in pairwise(named)
        )
    elif form in ("NeRF", "Blender"):
        lens = {"fl_x": 500, "fl_y": 500, "cx": 220, "cy": 160, "w": 440.0, "h": 320.0}
        lens = {"camera_angle_x": 2 * np.arctan(220 / 500)} if form == "Blender" else lens
        end = -4 if form == "Blender" else None
        frames = [
            {"file_path": f"./images/{n[:end]}", "transform_matrix": p.tolist()} for n, p in named
        ]
        files["transforms.json"] = json.dumps(lens | {"frames": frames}, indent=2)
    elif form == "TUM":
        files["calibration.txt"], rows = (
            "500 500 219.5 159.5\n",
            ["# timestamp tx ty tz qx qy qz qw\n"],
        )
        for n, (name, pose) in enumerate(named):
            (folder / inner / name).rename(folder / inner / f"{1305031102.175 + n / 4:.6f}.png")
            for late in (-0.002, 0.006):  # the tracker's clock is not the camera's
                time, place = 1305031102.175 + n / 4 + late, pose[:3, 3] + 9 * late
                rows.append(line(f"{time:.4f}", place, quaternion(pose, bool(scalar_first))))
        files["groundtruth.txt"] = "".join(rows)
    elif form == "KITTI":  # its poses are of camera 0, which stands to the right of this one
        beside = np.eye(4) + 0.3 * np.eye(4, k=3)
        files["calib.txt"] = line("P0:", K @ np.eye(3, 4)) + line("P2:", K @ beside[:3])
        files["poses.txt"] = "".join(line((pose @ beside)[:3]) for pose in poses)
    for name, text in files.items():
        (folder / name).write_text(text)
    return {"pairs": folder / "pairs.txt" if form == "pairs" else "consecutive", "line_only": True}


RIGHT = {
    "COLMAP": TO_CAMERA,
    "pairs": TO_CAMERA,
    "NeRF": TO_WORLD @ GL,
    "Blender": TO_WORLD @ GL,
    "TUM": TO_WORLD,
    "KITTI": TO_WORLD,
}


def outcome(folder, **options):
    rows = benchmark(folder, aim="f1", **options).pairs
    return np.array([[row[name] for name in ("correct", "step", "pose_error")] for row in rows])


@pytest.fixture(scope="module")
def clean(photos, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    found = outcome(folder, **write("COLMAP", TO_CAMERA, photos, folder))
    assert (found[:, 0] > 200).all()
    assert (found[:, 2] < 2).all()
    return found


@pytest.mark.slow
@pytest.mark.parametrize("form", list(RIGHT)[1:])
def test_every_format_gives_the_same_result(photos, clean, tmp_path, form):
    options = write(form, RIGHT[form], photos, tmp_path)
    np.testing.assert_allclose(outcome(tmp_path, **options), clean, atol=0.02)
    a, b = sorted(tmp_path.glob("*/*.png"))[2:]
    uploads = [Upload(each.name, each.read_bytes()) for each in tmp_path.glob("*.*")]
    assert match_pair(a, b, key=uploads, line_only=True).correct == clean[2, 0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("form", "poses", "scalar_first", "cause"),
    [
        ("pairs", GL @ TO_CAMERA, None, "OpenGL"),
        ("COLMAP", TO_WORLD, None, "poses are inverted"),
        ("COLMAP", TO_WORLD @ GL, None, "inverted.*OpenGL"),
        ("COLMAP", TO_CAMERA, False, "w last"),
        ("NeRF", TO_WORLD, None, "negated"),
        ("NeRF", TO_CAMERA, None, "poses are inverted"),
        ("TUM", TO_WORLD, True, "w first"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_another_convention_is_named_and_mended(
    photos, clean, tmp_path, form, poses, scalar_first, cause
):
    options = write(form, poses, photos, tmp_path, scalar_first)
    with pytest.raises(InputError, match=f"{cause}.*mend"):
        benchmark(tmp_path, **options)
    np.testing.assert_allclose(outcome(tmp_path, **options, mismatch="mend"), clean, atol=0.02)


@pytest.mark.slow
def test_intrinsics_for_another_size_are_mended_and_keep_the_pose(photos, clean, tmp_path):
    write("TUM", TO_WORLD, photos, tmp_path)
    (tmp_path / "calibration.txt").write_text("1000 0 439.5\n0 1000 319.5\n0 0 1\n")
    pair, key = sorted(tmp_path.glob("rgb/*"))[2:], tmp_path / "groundtruth.txt"
    with pytest.raises(InputError, match="both photos at 2 times"):
        match_pair(*pair, key=key)
    assert match_pair(*pair, key=key, mismatch="mend").pose.worse == pytest.approx(
        clean[2, 2], abs=0.02
    )
    np.testing.assert_allclose(outcome(tmp_path, line_only=True, mismatch="mend"), clean, atol=0.02)
    (tmp_path / "calibration.txt").unlink()
    with pytest.raises(InputError, match="needs its intrinsics"):
        match_pair(*pair, key=key)


@pytest.mark.slow
def test_cameras_that_are_wrong_in_no_usual_way_give_no_mean(photos, tmp_path):
    options = write("COLMAP", TO_CAMERA[[2, 0, 3, 1]], photos, tmp_path)
    for mismatch in ("refuse", "mend"):
        with pytest.raises(InputError, match="in no one usual way"):
            benchmark(tmp_path, **options, mismatch=mismatch)


def test_the_data_sets_own_layouts_are_found(photos, tmp_path):
    kitti, tum = tmp_path / "kitti/sequences/00", tmp_path / "tum"
    write("KITTI", TO_WORLD, photos, kitti)
    (tmp_path / "kitti/poses").mkdir()
    poses = (kitti / "poses.txt").rename(tmp_path / "kitti/poses/00.txt")
    write("TUM", TO_WORLD, photos, tum)
    named = [
        (each.stem, each.rename(tum / f"rgb/{letter}.png"))
        for letter, each in zip("abcd", sorted(tum.glob("rgb/*")), strict=True)
    ]
    (tum / "rgb.txt").write_text("".join(f"{time} rgb/{each.name}\n" for time, each in named))
    for folder, key in ((kitti, None), (kitti / "image_2", poses), (tum, None)):
        (walk,) = find_sequences(folder, key=key)
        np.testing.assert_allclose(
            walk.cases[-1].cameras[1].translation, TO_CAMERA[3, :3, 3], atol=1e-4
        )


def test_a_trajectory_follows_photos_that_count_from_1(photos, tmp_path):
    write("KITTI", TO_WORLD, photos, tmp_path)
    for number in (3, 2, 1, 0):
        (tmp_path / f"image_2/{number:06}.png").rename(tmp_path / f"image_2/{number + 1:06}.png")
    (walk,) = find_sequences(tmp_path)
    np.testing.assert_allclose(walk.cases[-1].cameras[1].translation, TO_CAMERA[3, :3, 3])


@pytest.mark.parametrize("scores", [pytest.param("ratio", marks=pytest.mark.slow), "consistency"])
def test_colmap_reconstructs_the_set_from_the_recommendation(photos, tmp_path, featcore, scores):
    write("COLMAP", TO_CAMERA, photos, tmp_path)
    for number, name in enumerate(["day/1.png", "day/2.png", "night/1.png", "night/2.png"]):
        (tmp_path / "images" / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"images/{number:06}.png").rename(tmp_path / "images" / name)
        model = tmp_path / "images.txt"
        model.write_text(model.read_text().replace(f"{number:06}.png", name))
    options = "--pairs", "all", "--aim", "f1", "--line-only", "--score", scores
    assert featcore("benchmark", tmp_path, *options, "--colmap", tmp_path / "x.db")[0] == 0
    (tmp_path / "out").mkdir()
    wanted = {"min_model_size": 3, "random_seed": 0, "num_threads": 1}
    model = pycolmap.incremental_mapping(
        tmp_path / "x.db", tmp_path / "images", tmp_path / "out", wanted
    )[0]
    found = {each.name: each.projection_center() for each in model.images.values()}
    assert all((tmp_path / "images" / name).is_file() for name in found)
    ours, theirs = pdist([found[name] for name in sorted(found)]), pdist(PLACES)
    np.testing.assert_allclose(ours / ours.sum(), theirs / theirs.sum(), rtol=0.1)


@pytest.mark.parametrize(
    "text",
    [
        "1.png 2.png easy, at noon\n3.png 4.png # dark\n",
        "1.png,2.png,\n3.png,4.png,\n",
        "1.png 2.png,\n3.png 4.png,\n",
        "1 2\n3 4\n",
        "image_a;image_b;remark\n1;2;very easy\n3;4;0,5\n",
        "b,a\n2.png,1.png\n4.png,3.png\n",
        "Pairs\n,name1,name0\n0,2.png,1.png\n1,4.png,3.png\n",
        '"1.JPG"\t"2.JPG"\t0.7\n3.jpg\t4.jpg\t0.1\n',
    ],
)
def test_a_list_of_pairs_is_read_as_people_type_it(tmp_path, text):
    for number in range(1, 5):
        (tmp_path / f"{number}.png").touch()
    (tmp_path / "pairs.csv").write_text(text)
    (listed,) = find_sequences(tmp_path, tmp_path / "pairs.csv")
    names = [(case.a.source.name, case.b.source.name) for case in listed.cases]
    assert names == [("1.png", "2.png"), ("3.png", "4.png")]


def test_point_pairs_with_four_more_columns_are_no_trajectory(planar):
    rows = [[x, y, x + 5, y, 0, 0, 0, 1] for x, y in ((9, 9), (300, 9), (300, 200), (9, 200))]
    text = line("x_a y_a x_b y_b p q r s") + "".join(map(line, rows))
    assert (
        match_pair(*planar[:2], key=[Upload("k", text.encode())], mismatch="ignore").key.kind
        == "homography"
    )


def test_photos_that_are_named_like_headings_are_no_header():
    for text, first in ((b"img1 img2\nimg1 img3", "img1"), (b"b a", "b"), (b"b a\na c", "b")):
        assert Rig.read([Upload("pairs.txt", text)]).pairs[0].a == first


@pytest.mark.parametrize("text", [b"1.1 0.1 -60\n-0.1 1 5\n0 0 1", b"1 0 -24\n0 1 0\n0 0 1"])
def test_a_matrix_alone_is_no_file_of_a_set(text):
    with pytest.raises(InputError, match=r"Cannot use H\.txt"):
        Rig.read([Upload("H.txt", text)])
