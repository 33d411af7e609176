"""Scenes whose geometry is known, and ways to write that down."""

import io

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
