"""Keypoints and descriptors that a user computed elsewhere, checked."""

import numpy as np

from featcore.base.arrays import Array, Floats
from featcore.base.errors import InputError
from featcore.features.keypoints import Keypoints
from featcore.features.precomputed.files import RawFeatures
from featcore.images.photo import Photo

MAX_KEYPOINTS = 20_000
MAX_DIMENSIONS = 2048
MAX_NUMBERS = 8_000_000


def own_keypoints(xy: Floats, descriptors: Array) -> Keypoints:
    rows = descriptors.astype(np.float32) if descriptors.dtype.kind == "f" else descriptors
    return Keypoints.at(xy, native=rows, index=np.arange(len(xy)))


def checked(raw: RawFeatures, side: str) -> tuple[Floats, Array]:
    points, rows = without_batch(raw.keypoints), without_batch(raw.descriptors)
    if not points.size:
        raise InputError(f"The features of {side} are empty: they hold no keypoints.")
    if points.ndim == 2 and len(points) <= 3 and points.shape[1] > 7:
        points = points.T
    if points.ndim != 2 or not 2 <= points.shape[1] <= 7:
        raise InputError(f"The keypoints of {side} must have the shape (n, 2), not {points.shape}.")
    if rows.size > MAX_NUMBERS:
        raise InputError(f"The descriptors of {side} may hold up to {MAX_NUMBERS:,} numbers.")
    if len(points) > MAX_KEYPOINTS:
        raise InputError(f"{side} has {len(points)} keypoints; the limit is {MAX_KEYPOINTS}.")
    if rows.ndim == 2 and rows.shape[1] == len(points) and _is_by_columns(rows):
        rows = rows.T
    if rows.ndim != 2 or len(rows) != len(points) or not 0 < rows.shape[1] <= MAX_DIMENSIONS:
        raise InputError(
            f"{side} has {len(points)} keypoints, so its descriptors must have the shape "
            f"({len(points)}, 1 to {MAX_DIMENSIONS}), not {rows.shape}."
        )
    for what, values in (("keypoints", points), ("descriptors", rows)):
        if (bad := np.flatnonzero(~(np.abs(values) < np.float32(1e15)).all(axis=1))).size:
            raise InputError(
                f"The {what} of {side} contain NaN or infinity, first in row {bad[0] + 1}."
            )
    return points[:, :2].astype(float), np.ascontiguousarray(rows)


def without_batch(array: Array) -> Array:
    """PyTorch's (1, N, D), and OpenCV's (N, 1, 2)."""
    if array.ndim == 3 and 1 in array.shape[:2]:
        return array[0] if len(array) == 1 else array[:, 0]
    return array


def _is_by_columns(rows: Array) -> bool:
    """Whether it is (D, N). A square one is, if its columns and not its rows are of one length."""
    if rows.shape[0] != rows.shape[1]:
        return True
    with np.errstate(all="ignore"):  # NaN and infinity are refused next
        columns, across = (np.linalg.norm(rows.astype(float), axis=axis) for axis in (0, 1))
        return bool(10 * columns.std() < across.std())


def check_inside(xy: Floats, side: str, photo: Photo, slack: float = 0.0) -> None:
    room = slack * max(photo.original_size)

    def outside(points: Array) -> Array:
        return np.flatnonzero(
            ((points < -0.5 - room) | (points - room > photo.original_size)).any(axis=1)
        )

    if (bad := outside(xy)).size:
        hint = "" if outside(xy[:, ::-1]).size else " Are they (row, column)? They must be (x, y)."
        (x, y), (width, height) = xy[bad[0]], photo.original_size
        raise InputError(
            f"{len(bad)} keypoints lie outside photo {side} ({width} × {height}), first "
            f"({x:g}, {y:g}) in row {bad[0] + 1}.{hint}"
        )
