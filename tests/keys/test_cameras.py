"""Cameras and pose, held against pycolmap and a scene whose geometry is known."""

import json

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from featcore import InputError, benchmark, colmap_database, match_pair
from featcore.evaluation.pose import error_auc
from featcore.keys.cameras import colmap
from featcore.keys.cameras.rig import Rig, camera_files
from tests.scenes import STEP, TURN, K, write_model

pycolmap = pytest.importorskip("pycolmap")  # it has wheels where PoseLib has


def run(hills, **options):
    return match_pair(hills / "images/a.png", hills / "images/b.png", **({"key": hills} | options))


@pytest.mark.parametrize("number", colmap.MODELS)
@pytest.mark.parametrize("form", ["text", "binary"])
def test_models_project_as_colmap_does(tmp_path, number, form):
    name, parameters = colmap.MODELS[number]
    values = [
        {"f": 400 + at, "c": 180 + at}.get(each[0], -0.1 / at**2 if at else 0)
        for at, each in enumerate(parameters.split())
    ]
    model = pycolmap.Reconstruction(
        write_model(
            tmp_path / "in", f"{name} 440 320 {' '.join(map(str, values))}", ("a.png", "in/b.png")
        )
    )
    getattr(model, f"write_{form}")(tmp_path)
    camera, image = Rig.read(camera_files(tmp_path)).cameras["in/b.png"], model.images[2]
    points = np.random.default_rng(0).uniform((-1, -1, 4), (1, 1, 6), (20, 3))
    theirs = np.array([image.project_point(each) for each in points]) - 0.5
    seen = points @ camera.rotation.T + camera.translation
    np.testing.assert_allclose(camera.pixels(seen[:, :2] / seen[:, 2:]), theirs, atol=1e-6)
    np.testing.assert_allclose(camera.rays(theirs), seen[:, :2] / seen[:, 2:], atol=1e-6)
    damaged = next(tmp_path.glob("images.*"))
    damaged.write_bytes(damaged.read_bytes()[:40] if form == "binary" else b"1 2 x\n")
    with pytest.raises(InputError, match="damaged"):
        Rig.read(camera_files(tmp_path))


def test_the_pose_is_recovered_and_a_saved_key_keeps_the_cameras(hills, tmp_path):
    result = run(hills)
    assert (result.key.kind, result.precision > 0.95) == ("epipolar", True)
    assert result.pose.worse < 1
    (tmp_path / "key.json").write_bytes(result.key.write())
    assert run(hills, key=tmp_path / "key.json").pose == result.pose
    swapped = match_pair(hills / "images/b.png", hills / "images/a.png", key=result.key.swapped())
    assert swapped.pose.worse < 1
    assert run(hills, threshold=0).summary()["pose_error"] is None


def test_the_errors_are_angles_from_the_given_cameras(hills, tmp_path):
    motion = np.eye(4)
    motion[:3, :3] = (Rotation.from_euler("x", 4, degrees=True) * TURN).as_matrix()
    motion[:3, 3] = Rotation.from_rotvec(np.radians(9) * np.array([-1, 8, 0]) / 65**0.5).apply(STEP)
    numbers = " ".join(map(str, np.r_[K.flat, K.flat, motion.flat]))
    (tmp_path / "pairs.txt").write_text(f"images/a.png images/b.png 0 0 {numbers}\n")
    pose = run(hills, key=tmp_path / "pairs.txt", mismatch="ignore").pose
    assert (pose.rotation, pose.translation) == pytest.approx((4, 9), abs=0.7)
    with pytest.raises(InputError, match="contradicts"):
        benchmark(hills, pairs=tmp_path / "pairs.txt")
    (row,) = benchmark(hills, pairs=tmp_path / "pairs.txt", mismatch="ignore").pairs
    assert row["pose_error"] == pose.worse


def test_a_model_serves_photos_that_were_resized_or_are_turned_by_exif(hills, tmp_path):
    for name in ("a", "b"):
        image = Image.open(hills / f"images/{name}.png").resize((660, 480))
        image.getexif()[0x112] = 6
        image.save(tmp_path / f"{name}.jpg", exif=image.getexif(), quality=95)
    result = match_pair(tmp_path / "a.jpg", tmp_path / "b.jpg", key=hills / "sparse/images.txt")
    assert result.evaluation.pair.a.size == (480, 660)
    assert result.precision > 0.95
    assert result.pose.worse < 1


def test_depth_with_pose_is_a_dense_key(hills, tmp_path):
    photos = hills / "images/b.png", hills / "images/a.png"
    result = match_pair(*photos, key=hills, depth=hills / "depth/b.png")
    assert (result.key.kind, result.kept_unjudged <= 3, result.precision > 0.97) == (
        "depth",
        True,
        True,
    )
    assert result.pose.worse < 1
    assert run(hills, depth=hills / "depth").precision > 0.97
    (tmp_path / "flow.npy").write_bytes(result.key.write())
    assert match_pair(*photos, key=tmp_path / "flow.npy").kept_correct == result.kept_correct
    np.save(tmp_path / "cm.npy", np.asarray(Image.open(hills / "depth/b.png")) / 10)
    with pytest.raises(InputError, match=r"multiplied by 0\.0(099|1)"):
        match_pair(*photos, key=hills, depth=tmp_path / "cm.npy")


def test_the_auc_is_the_area_under_recall():
    assert error_auc([0, 0], 5) == 1
    assert error_auc([np.inf], 5) == 0
    # Recall rises to a quarter at 1 and to a half at 3, and stays there.
    assert error_auc([3, 1, 9, np.inf], 5) == pytest.approx((0.125 + 0.75 + 1) / 5)


def test_colmap_imports_and_verifies_the_matches(hills, tmp_path, featcore):
    path, result = tmp_path / "database.db", run(hills)
    arguments = (
        "match",
        hills / "images/a.png",
        hills / "images/b.png",
        "--key",
        "none",
        "--colmap",
        path,
    )
    assert featcore(*arguments)[0] == 0
    assert featcore(*arguments)[0] == 2
    assert path.read_bytes() == colmap_database(result)
    (tmp_path / "pairs.txt").write_text("a.png b.png\n")
    pycolmap.verify_matches(path, tmp_path / "pairs.txt")
    with pycolmap.Database.open(path) as database:
        assert [each.name for each in database.read_all_images()] == ["a.png", "b.png"]
        for side, points in enumerate(result.kept_points):
            theirs = database.read_keypoints(side + 1)[database.read_matches(1, 2)[:, side], :2]
            np.testing.assert_allclose(theirs - 0.5, points, atol=1e-3)
        assert len(database.read_two_view_geometry(1, 2).inlier_matches) > 0.95 * result.kept


@pytest.mark.slow
def test_a_distorted_reconstruction_judges_every_listed_pair(data, featcore, tmp_path):
    (tmp_path / "pairs.csv").write_text(
        "A,B\n100_7100.JPG,100_7102.JPG\n100_7101.JPG,100_7110.JPG\n"
    )
    out = featcore(
        "benchmark", data / "scenes/sceaux", "--pairs", tmp_path / "pairs.csv", "--json"
    )[1]
    near, far = json.loads(out)["pairs"]
    assert near["pose_error"] < 0.5
    assert near["precision"] > 0.8
    assert (far["a"], far["b"]) == ("100_7101.JPG", "100_7110.JPG")
