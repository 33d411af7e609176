"""Scenes whose geometry is known, and ways to write that down."""

import io

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from featcore.base.files import Upload
from featcore.keys.files import load_key

K = np.array([[500, 0, 219.5], [0, 500, 159.5], [0, 0, 1]])
TURN, STEP = Rotation.from_rotvec([0.02, -0.05, 0.03]), np.array([0.4, 0.05, 0.1])


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


# Each kind's way to say that B is A without its first 24 columns.
SHIFTED = {
    "homography": b"1 0 -24\n0 1 0\n0 0 1",
    "epipolar": b"F = [0 0 0; 0 0 -1; 0 1 0]",
    "disparity": npy(np.full((320, 440), 24.0)),
    "flow": npy(np.full((320, 440, 2), (-24.0, 0))),
}


def assert_same_matches(ours, theirs):
    """Rows of (xa, ya, xb, yb), in any order. Each is held against one row of the other, whole."""
    distance = cdist(ours, theirs, "chebyshev")
    assert len(ours) == len(theirs)
    assert distance[linear_sum_assignment(distance)].max() < 0.01


def write_model(folder, camera="PINHOLE 440 320 500 500 220 160", names=("a.png", "b.png")):
    folder.mkdir(exist_ok=True)
    pose = " ".join(map(str, [*TURN.as_quat(scalar_first=True), *STEP]))
    (folder / "cameras.txt").write_text(f"# A comment\n1 {camera}\n")
    (folder / "images.txt").write_text(f"1 1 0 0 0 0 0 0 1 {names[0]}\n\n2 {pose} 1 {names[1]}\n\n")
    (folder / "points3D.txt").write_text("")
    return folder


def read_key(content, name, a, b):
    return load_key([Upload(name, content)], a, b)


def as_by_another_sensor(pixels):
    """Dark and light change places, unevenly, so that SIFT and Lucas-Kanade find nothing."""
    grey = cv2.GaussianBlur(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (0, 0), 0.8)
    gain = np.linspace(0.5, 1, grey.shape[1])
    noise = np.random.default_rng(0).normal(0, 3, grey.shape)
    return (235 - 0.9 * gain * grey + noise).clip(0, 255).astype(np.uint8)


def true_matches(pixels, locate, size, count=500):
    """Corners of A with their partners in a B of this size, placed as roughly as a network does."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    xy_a = cv2.goodFeaturesToTrack(grey, count, 0.01, 9)[:, 0].astype(float)
    xy_b = locate(xy_a) + np.random.default_rng(0).normal(0, 0.5, xy_a.shape)
    is_seen = ((xy_b > 0) & (xy_b < np.subtract(size, 1))).all(axis=1)
    return xy_a[is_seen], xy_b[is_seen]
