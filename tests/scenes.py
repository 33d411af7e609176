"""Scenes whose geometry is known, and ways to write that down."""

import io
from functools import cache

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


def write_model(
    folder,
    camera="PINHOLE 440 320 500 500 220 160",
    names=("a.png", "b.png"),
    step=STEP,
    axes=(1, 1, 1),
):
    folder.mkdir(exist_ok=True)
    first = Rotation.from_matrix(np.diag(axes))
    poses = (
        [*first.as_quat(scalar_first=True), 0, 0, 0],
        [*(first * TURN).as_quat(scalar_first=True), *(axes * step)],
    )
    a, b = (" ".join(map(str, each)) for each in poses)
    (folder / "cameras.txt").write_text(f"# A comment\n1 {camera}\n")
    (folder / "images.txt").write_text(f"1 {a} 1 {names[0]}\n\n2 {b} 1 {names[1]}\n\n")
    (folder / "points3D.txt").write_text("")
    return folder


@cache
def _walls():
    """Six textures that repeat nowhere, side by side."""
    random = np.random.default_rng(0)
    noise = (random.normal(size=(side, 6 * side)) for side in (12, 32, 64, 128))
    walls = sum(cv2.resize(each, (3072, 512), interpolation=cv2.INTER_CUBIC) for each in noise)
    return (128 + 28 * walls).clip(0, 255).astype(np.uint8)


def in_room(rays, rotation, place):
    """What (h, w, 3) unit rays see in a cube of side 6, and how far away. R is world to camera."""
    rays = rays @ rotation + 1e-12
    lengths = (3 * np.sign(rays) - place) / rays
    axis, distance = lengths.argmin(axis=2)[..., None], lengths.min(axis=2)
    points = place + rays * distance[..., None]
    side, u, v = (np.take_along_axis(points, (axis + n) % 3, 2) for n in range(3))
    on_wall = np.dstack([(2 * axis + (side > 0)) * 512 + 256 + 85 * u, 256 + 85 * v])
    return cv2.remap(_walls(), on_wall.astype(np.float32), None, cv2.INTER_CUBIC), distance


def pinhole_rays():
    rays = np.dstack([*np.mgrid[:320, :440][::-1], np.ones((320, 440))]) @ np.linalg.inv(K).T
    return rays / np.linalg.norm(rays, axis=2, keepdims=True)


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


def dense_matches(locate, size_a, size_b):
    """300 right matches among 1,200, in no order, with confidences that mostly tell them."""
    random = np.random.default_rng(0)
    xy_a = random.uniform(0, np.subtract(size_a, 1), (9000, 2))
    xy_b = locate(xy_a) + random.normal(0, 0.4, xy_a.shape)
    is_seen = ((xy_b > 0) & (xy_b < np.subtract(size_b, 1))).all(axis=1)
    xy_a, xy_b = xy_a[is_seen][:1200], xy_b[is_seen][:1200]
    xy_b[300:] = (xy_b[300:] + random.uniform(20, np.subtract(size_b, 20), (900, 2))) % np.subtract(
        size_b, 1
    )
    confidence = np.r_[random.uniform(0.4, 1, 300), random.uniform(0, 0.55, 900)]
    order = random.permutation(1200)
    return xy_a[order], xy_b[order], confidence[order]


def _reframed(move):
    return lambda xy_a, xy_b, confidence, size_a, size_b: {
        "keypoints0": move(xy_a, np.array(size_a)),
        "keypoints1": move(xy_b, np.array(size_b)),
        "confidence": confidence,
    }


# Ways to save `dense_matches`, given the photos' sizes.
DENSE = {
    "dense": _reframed(lambda xy, size: xy),
    "unit": _reframed(lambda xy, size: 2 * (xy + 0.5) / size - 1),
    "fractions": _reframed(lambda xy, size: (xy + 0.5) / size),
    "halved": _reframed(lambda xy, size: xy / 2 - 0.25),
    "thousandths": _reframed(lambda xy, size: xy / 1000),
    "rows first": _reframed(lambda xy, size: xy[:, ::-1]),
    "stretched": _reframed(lambda xy, size: (xy + 0.5) * (640, 480) / size - 0.5),
    "longer side": _reframed(lambda xy, size: (xy + 0.5) * 256 / size.max() - 0.5),
    "B first": lambda a, b, confidence, *_: {"mkpts0": b, "mkpts1": a, "mconf": confidence},
    "dists": lambda a, b, confidence, *_: {"mkpts0": a, "mkpts1": b, "dists": confidence},
    "backwards": lambda a, b, confidence, *_: {"mkpts0": a, "mkpts1": b, "conf": 1 - confidence},
}
