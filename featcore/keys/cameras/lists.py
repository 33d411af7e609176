"""Cameras in text: Middlebury's `*_par.txt`, and lists of pairs with poses, as SuperGlue's."""

import csv
from dataclasses import dataclass

import numpy as np

from featcore.base.delimited import is_number
from featcore.base.errors import InputError, prefaced
from featcore.keys.cameras.camera import Camera, Cameras

NUMBERS = 21
POSE_NUMBERS = 34  # K of each photo, and the 4×4 transform from A's camera to B's


@dataclass(frozen=True)
class ListedPair:
    a: str
    b: str
    cameras: Cameras | None


def lists_cameras(text: str) -> bool:
    return any(
        len(line.split()) > NUMBERS and line.split()[0][-1].isalpha()
        for line in text.splitlines()[:5]
    )


def lists_poses(text: str) -> bool:
    return any(len(line.split()) >= POSE_NUMBERS + 2 for line in text.splitlines()[:5])


def read_cameras(text: str) -> dict[str, Camera]:
    """By the photo's name. Each line is that name, then K, R and t row by row."""
    cameras = {}
    for number, line in enumerate(text.splitlines(), 1):
        words = line.split()
        if len(words) <= 1:  # the count of cameras, or a blank line
            continue
        try:
            values = np.array(words[-NUMBERS:], float)
        except ValueError:
            values = np.full(1, np.nan)
        if len(words) <= NUMBERS or is_number(words[-NUMBERS - 1]) or not np.isfinite(values).all():
            raise InputError(f"Line {number} must be a photo's name and {NUMBERS} numbers.")
        parts = values[:9].reshape(3, 3), values[9:18].reshape(3, 3), values[18:]
        with prefaced(f"Line {number} is faulty."):
            cameras[" ".join(words[:-NUMBERS])] = Camera(*parts)
    return cameras


def read_pairs(text: str) -> list[ListedPair]:
    """Two names a line. A pose may follow, after two quarter turns that SuperGlue alone needs."""
    pairs: list[ListedPair] = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        separator = next((each for each in "\t;," if each in line), " ")
        cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True))
        words = [cell.strip() for cell in cells if cell.strip()]
        if not pairs and "." not in line:  # a spreadsheet's header
            continue
        try:
            values = np.array([each.replace(",", ".") for each in words[2:]], float)
        except ValueError:
            values = np.empty(1)
        if len(words) < 2 or len(values) not in (0, 2, POSE_NUMBERS, POSE_NUMBERS + 2):
            raise InputError(
                f"Line {number} must be two photos' names, and then nothing or {POSE_NUMBERS} "
                "numbers of pose. Put a name that has spaces in quotes."
            )
        cameras = None
        if len(values) >= POSE_NUMBERS:
            (k_a, k_b), motion = values[-34:-16].reshape(2, 3, 3), values[-16:].reshape(4, 4)
            with prefaced(f"Line {number} is faulty."):
                origin = Camera(k_a, np.eye(3), np.zeros(3))
                cameras = origin, Camera(k_b, motion[:3, :3], motion[:3, 3])
        pairs.append(ListedPair(words[0], words[1], cameras))
    return pairs
