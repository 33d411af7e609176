"""Whatever a file holds or declares, it gives a result or an `InputError`, in little memory."""

import io
import json
import struct
import tracemalloc
import zipfile
import zlib
from contextlib import contextmanager, suppress

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.io import savemat

from featcore import InputError, load_photo
from featcore.base.files import Upload
from featcore.features.precomputed.arrays import checked
from featcore.features.precomputed.files import load_features
from featcore.keys.files import load_key
from featcore.matching.given.files import load_matches
from tests.scenes import K, npy

A, B = (load_photo(np.zeros((6, 8), np.uint8)) for _ in "ab")
vars(A)["name"], vars(B)["name"] = "0.png", "1.png"
XY = np.arange(12.0).reshape(6, 2) / 3


def npz(**arrays):
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return file.getvalue()


def hdf5(fill):
    with h5py.File(file := io.BytesIO(), "w") as opened:
        fill(opened)
    return file.getvalue()


def png(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def words(*parts):
    return (" ".join(str(each) for part in parts for each in np.ravel(part)) + "\n").encode()


MOVED = np.eye(4) + np.eye(4, k=3)
PAR = words("0.png", K, np.eye(3), [0, 0, 0]) + words("1.png", K, np.eye(3), [1, 0, 0])
FRAMES = [
    {"file_path": f"{n}.png", "transform_matrix": m.tolist()}
    for n, m in enumerate((np.eye(4), MOVED))
]
TUM = b"0 0 0 0 0 0 0 1\n1 1 0 0 0 0 0 1\n"
CAMERAS = b"1 OPENCV_FISHEYE 8 6 9 9 4 3 0.1 0 0 0\n"
IMAGES = b"1 1 0 0 0 0 0 0 1 0.png\n\n2 1 0 0 0 1 0 0 1 1.png\n\n"


def key(name="key", **others):
    files = [Upload(each.replace("_", "."), content) for each, content in others.items()]
    return lambda content: load_key([Upload(name, content), *files], A, B).locate(XY)


def matches(content):
    return load_matches(Upload("m", content))


def features(content):
    return [checked(each, "A") for each in load_features([Upload("f", content)] * 2)]


depth = key("0.npy", c_txt=PAR)

SOUND = {
    "matrix": (key(), b"H = [1 0 2; 0 1 3; 0 0 1]"),
    "OpenCV's matrix": (key(), b"H: !!opencv-matrix\n rows: 3\n data: [1, 0, 2, 0, 1, 3, 0, 0, 1]"),
    "point pairs": (key(), b"x_a,y_a,x_b,y_b\n0,0,1,0\n6,0,7,0\n6,5,7,5\n0,5,1,5\n"),
    "PFM": (key(), b"Pf 8 6 -1.0\n" + np.ones(48, "<f4").tobytes()),
    "flo": (key(), b"PIEH" + struct.pack("<II", 8, 6) + np.ones(96, "<f4").tobytes()),
    "npy": (key(), npy(np.ones((6, 8, 2)))),
    "Middlebury": (key(), PAR),
    "posed pairs": (key(), words("0.png 1.png 0 0", K, K, MOVED)),
    "NeRF": (key(), json.dumps({"fl_x": 9, "k1": 0.1, "w": 8, "h": 6, "frames": FRAMES}).encode()),
    "TUM": (key(calib_txt=b"9 9 4 3"), TUM),
    "KITTI": (key(calib_txt=b"9 9 4 3"), words(np.eye(4)[:3]) + words(MOVED[:3])),
    "intrinsics": (key(poses_txt=TUM), b"fx: 9\nfy: 9\ncx: 4\ncy: 3\nk1: 0.1\n"),
    "projections": (key(poses_txt=TUM), words("P0:", K @ MOVED[:3])),
    "COLMAP's cameras": (key("cameras.txt", images_txt=IMAGES), CAMERAS),
    "COLMAP's images": (key("images.txt", cameras_txt=CAMERAS), IMAGES),
    "COLMAP's binary cameras": (
        key("cameras.bin", images_txt=IMAGES),
        struct.pack("<QIiQQ6d", 1, 1, 16, 8, 6, 9, 9, 4, 3, 0.5, 1),
    ),
    "COLMAP's binary images": (
        key("images.bin", cameras_txt=CAMERAS),
        struct.pack("<Q", 2)
        + b"".join(
            struct.pack("<I7dI6sQ", n, 1, 0, 0, 0, n, 0, 0, 1, b"%d.png" % n, 0) for n in (0, 1)
        ),
    ),
    "COLMAP's depth": (depth, b"8&6&1&" + np.ones(48, "<f4").tobytes()),
    "HDF5": (
        depth,
        hdf5(lambda file: file.create_dataset("d", data=np.ones((6, 8)), compression=4)),
    ),
    "depth picture": (depth, png(np.ones((6, 8), np.uint16))),
    "matches as CSV": (matches, b"x0;y0;x1;y1;ratio\n1,5;2;3;4;0,5\n5;6;7;8;0,25\n"),
    "matches as npz": (matches, npz(keypoints0=XY, keypoints1=XY, matches0=np.arange(6))),
    "features as CSV": (features, b"x,y,d0,d1\n1,2,3,4\n5,6,7,8\n"),
    "COLMAP's features": (features, b"1 128\n" + words(np.ones(132))),
}
ODD = [
    b"nan",
    b"inf",
    b"-1",
    b"0",
    b"1e308",
    b"9" * 30,
    b"\n",
    b'"',
    b",",
    b" ",
    b"[]",
    b"\xff" * 8,
]
EDITS = st.tuples(st.floats(0, 1), st.integers(0, 8), st.sampled_from(ODD) | st.binary(max_size=8))


@contextmanager
def within(megabytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < megabytes * 10**6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", SOUND)
def test_any_damage_gives_a_result_or_a_refusal(name):
    read, sound = SOUND[name]
    assert read(sound) is not None

    @settings(max_examples=6 if name == "HDF5" else 60)  # each damaged one starts a process anew
    @given(st.lists(EDITS, min_size=1, max_size=4))
    def damaged(edits):
        content = bytearray(sound)
        for place, length, new in edits:
            content[(at := int(place * len(content))) : at + length] = new
        with within(5), suppress(InputError):
            read(bytes(content))

    damaged()


def declared(name="depth", shape=(6, 8), dtype="f4", **options):
    return hdf5(lambda file: file.create_dataset(name, shape, dtype, **options))


def zeros(megabytes):
    packer = zlib.compressobj(1)
    return b"".join(packer.compress(bytes(10**6)) for _ in range(megabytes)) + packer.flush()


def overfull_chunk(file):
    array = file.create_dataset("depth", (6, 8), "f4", chunks=(6, 8), compression="gzip")
    array.id.write_direct_chunk((0, 0), zeros(50))


def endless_heap():
    """Its list of free blocks leads back to itself, which HDF5 follows until memory runs out."""
    content = bytearray(declared())
    _, free, start = struct.unpack_from("<3Q", content, content.index(b"HEAP") + 8)
    struct.pack_into("<Q", content, start + free, free)
    return bytes(content)


def lying_zip():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("matches.npy", npy(np.ones((6, 4))) + bytes(50 * 10**6))
        archive.getinfo("matches.npy").file_size = 1000
    return file.getvalue()


def overfull_mat():
    savemat(file := io.BytesIO(), {})
    packed = zeros(101)
    return file.getvalue() + struct.pack("<II", 15, len(packed)) + packed


@pytest.mark.parametrize(
    ("read", "make", "cause"),
    [
        (depth, lambda: declared(shape=(8000, 12000), dtype="i1"), "25,000,000 values"),
        (depth, lambda: declared(shape=(480, 640), chunks=(1, 1)), "chunks"),
        (depth, lambda: declared(chunks=(30000, 30000), maxshape=(None, None)), "100 MB"),
        (depth, lambda: hdf5(overfull_chunk), "damaged"),
        (
            key(),
            lambda: npy(np.ones((3, 3))).replace(b"(3, 3), }" + b" " * 9, b"(9999999, 9999), }"),
            "values",
        ),
        (depth, endless_heap, "damaged"),
        (key(), overfull_mat, "100 MB"),
        (matches, lying_zip, "damaged"),
        (matches, lambda: b"PK" + b"PK\x01\x02" * 30_000, "arrays"),
        (matches, lambda: b"1\f" * 3_100_000, "values"),
        (features, lambda: "1\u2028".encode() * 3_100_000, "values"),
    ],
)
def test_a_small_file_that_would_grow_large_is_refused(read, make, cause):
    content = make()
    with (
        within(120 if cause == "values" else 30),
        pytest.raises(InputError, match=cause),
    ):
        read(content)
