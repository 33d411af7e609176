"""A moving camera's poses, as TUM and KITTI list them, and the intrinsics that go with those."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath

import numpy as np

from featcore.base.arrays import Floats
from featcore.base.delimited import (
    Rows,
    is_number,
    pair_columns,
    read_columns,
    split_cells,
    to_floats,
)
from featcore.base.errors import InputError
from featcore.base.names import PHOTO_SUFFIX, Names
from featcore.keys.cameras.camera import Camera, pinhole, rotation_of

TUM_NAMES = ("timestamp", "tx", "ty", "tz", "qx", "qy", "qz", "qw")
TUM_COLUMNS = len(TUM_NAMES)
LENS_NAMES = ("fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2", "k3")
KITTI_COLUMNS = 12, 16  # the rows of a matrix
MAX_GAP = 0.1  # s, between two poses for a photo's to be interpolated
_PROJECTION = re.compile(r"^\W*P(\d):(.*)", re.MULTILINE)
_NAMED = re.compile(
    r"\b(fx|fy|cx|cy|k[123]|p[12])\"? {0,9}[:=] {0,9}([-+]?\d+\.?\d*(?:[eE][-+]?\d+)?)"
)
_FRAME = re.compile(rf"^(\d+\.?\d*) +(\S+{PHOTO_SUFFIX.pattern})\s*$", re.MULTILINE | re.IGNORECASE)


def is_trajectory(start: str) -> bool:
    if set(TUM_NAMES) <= set(re.findall(r"\w+", start[:1000].lower())):
        return True
    if any(map(pair_columns, split_cells(start.splitlines()[:10]))):
        return False
    lengths = [len(cells) for _, cells in _rows(start)[:2]]
    return len(lengths) == 2 and lengths[0] == lengths[1] in (TUM_COLUMNS, *KITTI_COLUMNS)


def _rows(text: str) -> Rows:
    """The lines that are mostly numbers, so neither titles nor headers."""
    table = enumerate(split_cells([line.partition("#")[0] for line in text.splitlines()]), 1)
    return [(line, cells) for line, cells in table if 2 * sum(map(is_number, cells)) > len(cells)]


@dataclass
class Trajectory:
    """Each pose leads from the camera to the world."""

    poses: Floats = field(default_factory=lambda: np.empty((0, TUM_COLUMNS)))
    lenses: dict[str, Camera] = field(default_factory=dict)
    """By KITTI's number for the camera. Each is posed relative to the one that the poses follow."""
    times: dict[str, float] = field(default_factory=dict)
    """By the photo's name, from TUM's `rgb.txt`. Otherwise the name holds the time."""
    _timed: Names = field(default_factory=lambda: Names(()))

    def add(self, text: str) -> bool:
        """Whether the text was its poses, its intrinsics or its list of photos."""
        if projections := _PROJECTION.findall(text[:100_000]):
            self.lenses = {number: _from_projection(row) for number, row in projections}
        elif is_trajectory(text[:100_000]):
            self.poses = _read_poses(text)
        elif frames := _FRAME.findall(text):
            self.times = {name: float(time) for time, name in frames}
            self._timed = Names(self.times)
        elif len(text) < 100_000 and (lens := _from_intrinsics(text)):
            self.lenses = {"0": lens}
        else:
            return False
        return True

    def camera_of(self, path: str) -> Camera | None:
        numbers = re.findall(r"\d+(?:\.\d+)?", PurePath(path).stem)
        time = self.times.get(self._timed.find(path) or "", float(numbers[-1]) if numbers else None)
        if time is None or not len(self.poses):
            return None
        pose = self._at(time) if self.poses.shape[1] == TUM_COLUMNS else self._numbered(time, path)
        if pose is None:
            return None
        folder = re.fullmatch(r"image_0?(\d)", PurePath(path).parent.name)
        lens = self.lenses.get(folder[1] if folder else "") or next(iter(self.lenses.values()))
        moved = lens.posed(pose).inverse()
        return replace(moved, translation=moved.translation + lens.translation)

    def _at(self, time: float) -> Floats | None:
        times = self.poses[:, 0]
        after = int(times.searchsorted(time).clip(1, len(times) - 1))
        first, second = self.poses[after - 1 : after + 1]
        gap = second[0] - first[0]
        share = (time - first[0]) / (gap or 1)
        is_listed = min(abs(time - first[0]), abs(time - second[0])) <= 1e-4
        if not (is_listed or (0 <= share <= 1 and gap <= MAX_GAP)):
            return None
        sign = np.r_[np.ones(4), np.full(4, np.copysign(1, first[4:] @ second[4:]))]
        between = first + min(max(share, 0), 1) * (sign * second - first)
        return np.column_stack([rotation_of(np.roll(between[4:], 1)), between[1:4]])

    def _numbered(self, number: float, path: str) -> Floats | None:
        """Lines count from 0, unless the photos run from 1 to their count."""

        def has(other: int) -> bool:
            digits = re.compile(r"\d+(?=\D*$)")
            stem = digits.sub(lambda own: f"{other:0{len(own[0])}}", Path(path).stem)
            return Path(path).is_absolute() and Path(path).with_stem(stem).exists()

        row = number - (has(len(self.poses)) and not has(0))
        is_listed = row.is_integer() and 0 <= row < len(self.poses)
        return self.poses[int(row)].reshape(-1, 4) if is_listed else None


def _header(text: str, rows: Rows) -> list[str]:
    """The last line over the rows that has a word for each of their columns, in lower case."""
    above = text.lower().splitlines()[: rows[0][0] - 1] if rows else []
    lines = split_cells([line.lstrip("# ") for line in above])
    return next((cells for cells in lines[::-1] if len(cells) == len(rows[0][1])), [])


def _read_poses(text: str) -> Floats:
    rows = _rows(text)
    header = _header(text, rows)
    width = len(rows[0][1]) if rows else 0
    columns = [*map(header.index, TUM_NAMES)] if set(TUM_NAMES) <= set(header) else range(width)
    if len(rows) < 2 or len(columns) not in (TUM_COLUMNS, *KITTI_COLUMNS):
        raise InputError(f"A trajectory needs two or more lines of {' '.join(TUM_NAMES)}.")
    poses = read_columns(rows, columns, width)
    if (bad := np.flatnonzero(~(np.abs(poses) < 1e19).all(axis=1))).size:
        raise InputError(f"Line {rows[bad[0]][0]} contains NaN or infinity.")
    return poses[np.argsort(poses[:, 0])] if poses.shape[1] == TUM_COLUMNS else poses


def _from_projection(row: str) -> Camera:
    """K [I | t]."""
    if len(values := to_floats(split_cells([row]))[0]) != 12:
        raise InputError("A projection needs 12 numbers.")
    matrix = np.reshape(values, (3, 4))
    return replace(
        lens := Camera(matrix[:, :3]), translation=np.linalg.solve(lens.intrinsics, matrix[:, 3])
    )


def _from_intrinsics(text: str) -> Camera | None:
    """fx, fy, cx, cy and OpenCV's distortion, by name or in that order; or the matrix K."""
    named = {name: float(value) for name, value in _NAMED.findall(text)[::-1]}
    if {*LENS_NAMES[:4]} <= {*(header := _header(text, table := _rows(text)))}:
        cells = {name: table[0][1][header.index(name)] for name in LENS_NAMES if name in header}
        named = dict(zip(cells, to_floats([[*cells.values()]])[0], strict=True))
    if {*LENS_NAMES[:4]} <= named.keys():
        values = [named.get(name, 0) for name in LENS_NAMES]
        return Camera(pinhole(*values[:4]), distortion=tuple(values[4:]))
    if PHOTO_SUFFIX.search(text):
        return None
    rows = to_floats([cells for _, cells in _rows(re.sub(r"[\[\]]", " ", text)) if cells[2:]])
    values = [value for row in rows for value in row]
    if len(values) in (9, 16) and not values[side := round(len(values) ** 0.5)]:
        return Camera(np.reshape(values, (side, side))[:3, :3])
    if len(rows) == 1 and len(values) in (4, 8, 9, 12):
        return Camera(pinhole(*values[:4]), distortion=tuple(values[4:]))
    return None
