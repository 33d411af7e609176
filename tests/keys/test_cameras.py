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
from featcore.keys.kinds.verdicts import Verdict
from tests.scenes import STEP, TURN, K, in_room, write_model

pycolmap = pytest.importorskip("pycolmap")  # it has wheels where PoseLib has


def run(hills, **options):
    return match_pair(hills / "images/a.png", hills / "images/b.png", **({"key": hills} | options))


def colmap_camera(name, focal=400):
    """With some of every kind of distortion that it has."""
    camera = pycolmap.Camera.create_from_model_id(1, pycolmap.CameraModelId(name), focal, 440, 320)
    values = camera.params
    for order, at in enumerate(camera.extra_params_idxs()):
        values[at] = {"FOV": 0.9, "EUCM": 0.6 + order / 2}.get(name, -0.03 / (order + 1) ** 3)
    camera.params = values
    return camera, f"{name} 440 320 {' '.join(map(str, values))}"


def test_every_model_of_colmaps_is_read():
    known = sorted((int(n), name) for name, n in pycolmap.CameraModelId.__members__.items())
    assert [each for each in known if each[0] >= 0] == list(enumerate(colmap.MODELS))


@pytest.mark.parametrize("name", colmap.MODELS)
@pytest.mark.parametrize("form", ["text", "binary"])
def test_models_project_as_colmap_does(tmp_path, name, form):
    written = write_model(tmp_path / "in", colmap_camera(name)[1], ("a.png", "in/b.png"))
    getattr(model := pycolmap.Reconstruction(written), f"write_{form}")(tmp_path)
    camera, image = Rig.read(camera_files(tmp_path)).cameras["in/b.png"], model.images[2]
    points = np.random.default_rng(0).uniform((-3, -3, 4), (3, 3, 6), (20, 3))
    theirs = np.array([image.project_point(each) for each in points]) - 0.5
    seen = points @ camera.rotation.T + camera.translation
    np.testing.assert_allclose(camera.pixels(seen), theirs, atol=1e-6)
    bearings = seen / np.linalg.norm(seen, axis=1, keepdims=True)
    np.testing.assert_allclose(camera.bearings(theirs), bearings, atol=1e-7)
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


@pytest.mark.slow
@pytest.mark.parametrize("name", ["OPENCV_FISHEYE", "EQUIRECTANGULAR"])
def test_a_lens_that_sees_behind_itself_is_judged_there_too(tmp_path, name):
    x, y = np.mgrid[:480, :960][::-1] + 0.5 - np.array([480, 240])[:, None, None]
    if name == "EQUIRECTANGULAR":
        around, down, values = x / 480 * np.pi, y / 480 * np.pi, "960 480"
        rays = np.dstack(
            [np.cos(down) * np.sin(around), np.sin(down), np.cos(down) * np.cos(around)]
        )
    else:
        radius, values = np.hypot(x, y), "220 220 480 240 0 0 0 0"
        rays = (
            np.dstack([x, y, radius / np.tan(radius / 220)])
            * (np.sin(radius / 220) / radius)[..., None]
        )
    turn = TURN.as_matrix()
    for photo, pose in (("a", (np.eye(3), np.zeros(3))), ("b", (turn, -turn.T @ STEP))):
        Image.fromarray(in_room(rays, *pose)[0]).save(tmp_path / f"{photo}.png")
    np.save(tmp_path / "a.npy", in_room(rays, np.eye(3), np.zeros(3))[1])
    photos = tmp_path / "a.png", tmp_path / "b.png"
    key = write_model(tmp_path, f"{name} 960 480 {values}")
    for options in ({}, {"depth": tmp_path / "a.npy", "mismatch": "mend"}):
        result = match_pair(*photos, key=key, **options)
        assert result.pose.worse < 0.5
        rows = result.evaluation.ranking.kept_rows(result.threshold)
        behind = rows[np.abs(result.evaluation.matches.xy_a[rows, 0] - 480) > 360]
        assert len(behind) > 50
        assert np.mean(result.evaluation.judgement.verdict[behind] == Verdict.CORRECT) > 0.85


@pytest.mark.parametrize(("step", "kind"), [(0, "homography"), (1e-4, "epipolar")])
def test_a_camera_that_only_turned_is_judged_by_its_rotation(tmp_path, step, kind):
    theirs, line = colmap_camera("RADIAL")
    rays = theirs.cam_ray_from_img(np.mgrid[:320, :440][::-1].reshape(2, -1).T + 0.5)
    for photo, turn in (("a", np.eye(3)), ("b", TURN.as_matrix())):
        seen = in_room(rays.reshape(320, 440, 3), turn, np.zeros(3))[0]
        Image.fromarray(seen).save(tmp_path / f"{photo}.png")
    photos, key = (
        (tmp_path / "a.png", tmp_path / "b.png"),
        write_model(tmp_path, line, step=step * STEP),
    )
    result = match_pair(*photos, key=key)
    assert (result.key.kind, result.precision > 0.95) == (kind, True)
    assert result.summary()["translation_error"] is None
    assert result.pose.worse == result.pose.rotation < 0.05
    assert match_pair(*photos, key=key, line_only=True).pose.worse == result.pose.worse
    assert benchmark(tmp_path).overall()[0]["pose_auc"]["5"] > 0.98
    (tmp_path / "key.json").write_bytes(result.key.write())
    again = match_pair(*photos, key=tmp_path / "key.json")
    assert (again.correct, again.pose.worse) == (result.correct, result.pose.worse)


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
