"""The memory that the largest files take to decode, against what the server expects of them.

python -m benchmarks.decoding [MEGAPIXELS]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
import tifffile
from PIL import Image

from featcore.images.decoding import decoding_bytes

PEAK = """
import sys, featcore
def peak(): return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) // 1000
before = peak(); featcore.load_photo(sys.argv[1], 1280); print(peak() - before)
"""


def write_files(folder: Path, megapixels: float) -> None:
    side = int((megapixels * 1e6) ** 0.5)
    pixels = cv2.resize(
        np.random.default_rng(0).integers(0, 256, (40, 40, 4), np.uint8), (side, side)
    )
    image = Image.fromarray(pixels)
    image.save(folder / "rgba.png", compress_level=1)
    image.save(folder / "rgba.webp", method=0)
    image.save(folder / "rgba.avif", speed=10)
    image.convert("RGB").save(folder / "progressive.jpg", progressive=True, subsampling=0)
    pillow_heif.from_pillow(image.convert("RGB")).save(
        folder / "rgb.heic", enc_params={"preset": "ultrafast"}
    )
    cv2.imwrite(str(folder / "rgba16.png"), pixels.astype(np.uint16) * 257)
    cv2.imwrite(str(folder / "grey16.png"), pixels[..., 0].astype(np.uint16) * 257)
    tifffile.imwrite(folder / "rgba.tif", pixels, compression="zlib", extrasamples=["unassalpha"])
    tifffile.imwrite(folder / "float.tif", pixels[..., 0] / np.float32(255), compression="zlib")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), float(sys.argv[1]) if sys.argv[1:] else 30)
        for path in sorted(Path(folder).iterdir()):
            taken = int(subprocess.check_output([sys.executable, "-c", PEAK, path]))
            with path.open("rb") as file:
                expected = decoding_bytes(file, path.name, 1280) // 10**6
            print(f"{path.name:<18}{taken:>5} MB, expected {expected}")


if __name__ == "__main__":
    main()
