"""The command's peak memory on files at the limits, and how a benchmark grows with hloc's files.

python -m benchmarks.large_files
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

import cv2
import h5py
import numpy as np
from PIL import Image
from scipy.io import savemat

from featcore import benchmark, load_sample
from featcore.base.arrays import Array

type Case = tuple[str, list[str]]

# Linux's count of the peak, which unlike `getrusage` leaves out the parent's.
MEASURED = """import atexit, sys, featcore.cli
peak = lambda: open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
atexit.register(lambda: print(peak(), file=sys.stderr))
featcore.cli.main()"""
LENS = "500 0 300 0 500 200 0 0 1"


def cases(random: np.random.Generator) -> Iterator[Case]:
    """Each writes its files into the present folder, and gives the options that read them."""
    yield "no file", []
    xy = random.uniform(100, 200, (50_000, 2))
    for name, points in (("100", xy), ("10", 150 + xy / 10)):
        np.savez("m.npz", mkpts0=points, mkpts1=points - (24, 0), mconf=random.random(len(xy)))
        yield f"50,000 matches within {name} px", ["--matches", "m.npz", "--why"]
    rows = random.random((20_000, 400), np.float32)
    np.savez("f.npz", keypoints=150 + xy[:20_000] / 20, descriptors=rows)
    yield "20,000 crowded features, FGINN", ["--features=f.npz"] * 2 + ["--score=fginn", "--why"]
    np.savez("f.npz", keypoints=np.zeros((3, 2)), descriptors=np.zeros((4900, 4900), np.float32))
    yield "96 MB of descriptors", ["--features=f.npz"] * 2
    Path("f.csv").write_text("x,y,😀\n" + ("11," * 149 + "11\n") * 19_900, "utf-8")
    yield "3 million values of CSV, refused", ["--matches", "f.csv"]
    np.savetxt("f.csv", 200 * random.random((19_900, 150)), "%.3f", ",")
    yield "3 million values of CSV", ["--features=f.csv"] * 2

    Path("c_par.txt").write_text(
        "".join(f"{n}.png {LENS} 1 0 0 0 1 0 0 0 1 {-n} 0 0\n" for n in range(130_000))
    )
    yield "130,000 cameras", ["--key", "c_par.txt"]
    Path("c_par.txt").write_text("".join(Path("c_par.txt").read_text().splitlines(True)[:2]))
    Path("depth").mkdir()
    for photo in "01":
        with h5py.File(f"depth/{photo}.h5", "w") as file:
            file.create_dataset("depth", (4000, 6000), "f4", fillvalue=9, compression="gzip")
    yield (
        "two depth maps of 24 MP",
        ["--key=c_par.txt", "--depth=depth", "--mismatch=mend", "--why"],
    )
    Path("calib.txt").write_text(LENS)
    Path("poses.txt").write_text("".join(f"1 0 0 {n} 0 1 0 0 0 0 1 0\n" for n in range(249_000)))
    yield "249,000 poses", ["--key", "poses.txt"]
    frames = [
        {"file_path": str(n), "transform_matrix": np.eye(4, dtype=int).tolist()}
        for n in range(95_000)
    ]
    Path("transforms.json").write_text(json.dumps({"camera_angle_x": 1, "frames": frames}))
    yield "95,000 frames of a NeRF", ["--key", "transforms.json", "--mismatch=ignore"]
    savemat("k.mat", {"H": np.eye(3), "rest": np.zeros((3500, 3500))}, do_compression=True)
    yield "98 MB in a .mat", ["--key", "k.mat", "--mismatch=ignore"]

    for photo in "01":
        Image.open(f"{photo}.png").resize((6000, 4000)).save(f"{photo}.png", "JPEG")
    yield "photos of 24 MP, no file", []
    np.save("d.npy", np.full((4000, 6000), 120, np.float32))
    yield "their disparity, at half its scale", ["--key", "d.npy", "--mismatch=mend", "--why"]


def hloc_seconds(pairs: int, scene: Array) -> float:
    """Of a benchmark on small photos, so that the files' share shows."""
    folder, xy = Path(f"hloc {pairs}"), np.random.default_rng(0).uniform(10, 110, (500, 2))
    folder.mkdir()
    with h5py.File(folder / "f.h5", "w") as features, h5py.File(folder / "m.h5", "w") as matches:
        for n in range(1, pairs + 2):
            cv2.imwrite(str(folder / f"{n}.png"), scene[:120, n % 9 : 160 + n % 9])
            features[f"{n}.png/keypoints"] = xy - (n % 9, 0)
            if n > 1:
                np.savetxt(folder / f"H_1_{n}", [[1, 0, 1 - n % 9], [0, 1, 0]])
                matches[f"1.png/{n}.png/matches0"] = np.arange(len(xy))
    start = time.perf_counter()
    report = benchmark(folder, matches=[folder / "m.h5", folder / "f.h5"])
    assert report.overall()[0]["precision"] == 1
    return time.perf_counter() - start


def main() -> None:
    scene = load_sample("motorcycle").a.pixels[:400, :, ::-1]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for photo, left in (("0", 0), ("1", 24)):
            cv2.imwrite(f"{photo}.png", scene[:, left : left + 600])
        _, few, many = (hloc_seconds(pairs, scene) for pairs in (10, 100, 1000))
        print(f"hloc: 100 pairs take {few:.1f} s, and 1,000 take {many / few:.1f} times that")
        for name, options in cases(np.random.default_rng(0)):
            command = [
                sys.executable,
                "-c",
                MEASURED,
                "match",
                "0.png",
                "1.png",
                *options,
            ]
            start = time.perf_counter()
            done = subprocess.run(command, capture_output=True, text=True)
            *refusal, peak = done.stderr.splitlines()
            seconds = time.perf_counter() - start
            print(f"{name:<36}{int(peak) // 1000:>5} MB {seconds:5.1f} s  {''.join(refusal)[:100]}")


if __name__ == "__main__":
    main()
