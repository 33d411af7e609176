"""Two cameras whose relation is known, and a key from the content of its file."""

import numpy as np
from scipy.spatial.transform import Rotation

from featcore.base.files import Upload
from featcore.keys.files import load_key

K = np.array([[500, 0, 219.5], [0, 500, 159.5], [0, 0, 1]])
TURN, STEP = Rotation.from_rotvec([0.02, -0.05, 0.03]), np.array([0.4, 0.05, 0.1])


def write_model(folder, camera="PINHOLE 440 320 500 500 220 160", names=("a.png", "b.png")):
    folder.mkdir(exist_ok=True)
    pose = " ".join(map(str, [*TURN.as_quat(scalar_first=True), *STEP]))
    (folder / "cameras.txt").write_text(f"# A comment\n1 {camera}\n")
    (folder / "images.txt").write_text(f"1 1 0 0 0 0 0 0 1 {names[0]}\n\n2 {pose} 1 {names[1]}\n\n")
    (folder / "points3D.txt").write_text("")
    return folder


def read_key(content, name, a, b):
    return load_key([Upload(name, content)], a, b)
