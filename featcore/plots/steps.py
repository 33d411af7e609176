"""One keypoint's descriptor being made, as a row of small pictures."""

from dataclasses import dataclass
from functools import singledispatch

import cv2
import numpy as np

from featcore.base.arrays import Array, Floats
from featcore.features.descriptors import mops
from featcore.features.descriptors.orb import OrbDescriptor
from featcore.features.descriptors.sift import SiftDescriptor
from featcore.features.descriptors.window import NormalisedWindowDescriptor, WindowDescriptor
from featcore.features.keypoints import Keypoints
from featcore.features.pairing import Descriptor
from featcore.images.patches import grid, sample
from featcore.images.photo import Photo
from featcore.plots.maps import ZERO, signed

PIXELS = 64
SIFT_SIDE = 24  # four cells of 3σ, for σ = 2 at scale 1
ORB_SIDE = 31


@dataclass(frozen=True, eq=False)
class Step:
    caption: str
    pixels: Array
    path: str = ""
    """SVG drawn over the pixels, in coordinates from −1 to 1."""


@singledispatch
def steps(descriptor: Descriptor, photo: Photo, point: Keypoints, row: Array) -> list[Step]:
    """`point` holds one keypoint and `row` is its descriptor. Any descriptor gets this much."""
    side = int(np.ceil(np.sqrt(len(row))))
    square = np.pad(row.astype(float), (0, side**2 - len(row))).reshape(side, side)
    return [*_window_and_patch(photo, point, 32), Step(f"{len(row)} numbers", signed(square))]


@steps.register
def _(descriptor: WindowDescriptor, photo: Photo, point: Keypoints, row: Array) -> list[Step]:
    size, window = descriptor.size, descriptor.windows(photo, point)[0]
    made = [_window(photo, point, size, 0), Step(f"{size} × {size} pixels", _grey(window))]
    if isinstance(descriptor, NormalisedWindowDescriptor):
        made.append(
            Step("Normalised", _grey(128 + 50 * len(row) ** 0.5 * row.reshape(window.shape)))
        )
    return made


@steps.register
def _(descriptor: mops.MopsDescriptor, photo: Photo, point: Keypoints, row: Array) -> list[Step]:
    side = mops.SAMPLES * mops.SPACING * point.scale[0]
    done = [
        word for word, on in (("turned", descriptor.rotate), ("blurred", descriptor.blur)) if on
    ]
    made = [
        _window(photo, point, side, point.angle[0] if descriptor.rotate else 0),
        Step(
            ", ".join(done).capitalize() or "Patch",
            _grey(descriptor.patches(photo, point, PIXELS)[0]),
        ),
        Step("8 × 8 samples", _grey(descriptor.patches(photo, point)[0])),
    ]
    if descriptor.normalise:
        made.append(Step("Normalised", signed(row.reshape(mops.SAMPLES, -1), largest=2.5)))
    return made


@steps.register
def _(descriptor: SiftDescriptor, photo: Photo, point: Keypoints, row: Array) -> list[Step]:
    # OpenCV counts a gradient's direction anticlockwise from the keypoint's.
    spokes = 0.25 * row.reshape(16, 8) / (row.max() or 1) * np.exp(-2j * np.pi * np.arange(8) / 8)
    centres = grid(np.zeros((1, 2)), 4, 0.5).reshape(16, 2)
    stars = "".join(
        f"M{x},{y}l{spoke.real:.3f},{spoke.imag:.3f}"
        for (x, y), cell in zip(centres, spokes, strict=True)
        for spoke in cell
    )
    cells = np.array(ZERO, np.uint8) + 18 * (np.indices((4, 4)).sum(axis=0) % 2)[..., None]
    histograms = Step("4 × 4 × 8 histograms", cells.astype(np.uint8), stars)
    return [*_window_and_patch(photo, point, SIFT_SIDE), histograms]


@steps.register
def _(descriptor: OrbDescriptor, photo: Photo, point: Keypoints, row: Array) -> list[Step]:
    bits = Step("256 bits", 255 * np.unpackbits(row).reshape(16, 16))
    return [*_window_and_patch(photo, point, ORB_SIDE), bits]


def _window_and_patch(photo: Photo, point: Keypoints, side_at_scale_1: float) -> list[Step]:
    side, angle = side_at_scale_1 * point.scale[0], point.angle[0]
    patch = _cut(photo.grey, point.xy, side, angle)
    return [_window(photo, point, side, angle), Step("Turned", patch)]


def _window(photo: Photo, point: Keypoints, side: float, angle: float) -> Step:
    """The keypoint's surroundings, with the descriptor's square and its direction."""
    shown = max(1.5 * side, 15)
    a, b, c, d = (
        f"{x:.3f},{y:.3f}"
        for x, y in grid(np.zeros((1, 2)), 2, 2 * side / shown, angle).reshape(4, 2)
    )
    reach = side / shown
    path = f"M{a} {b} {d} {c}Z" + (
        f"M0,0 {reach * np.cos(angle):.3f},{reach * np.sin(angle):.3f}" if angle else ""
    )
    return Step("Window", _cut(photo.pixels, point.xy, shown, 0), path)


def _cut(image: Array, xy: Floats, side: float, angle: float) -> Array:
    fine = sample(image, grid(xy, 2 * PIXELS, side / (2 * PIXELS), angle))[0]
    return np.asarray(cv2.resize(fine, (PIXELS, PIXELS), interpolation=cv2.INTER_AREA))


def _grey(values: Array) -> Array:
    return np.asarray(np.rint(values).clip(0, 255), np.uint8)
