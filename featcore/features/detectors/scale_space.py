"""SIFT's difference-of-Gaussians levels and their extrema, which OpenCV does not hand out.

For looking at, not for matching. The refinement and the two tests follow Lowe (2004).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from featcore.base.arrays import Array, Floats, Integers, ReadOnly
from featcore.features.opencv import BASE_SIGMA, LAYERS, SIFT
from featcore.images.patches import blur
from featcore.images.photo import Photo

BORDER = 5
MAX_MOVES = 5
FAINTEST = 0.005  # below this contrast, extrema are the rounding of 8-bit pixels


@dataclass(frozen=True, eq=False)
class Extrema(ReadOnly):
    """One row an extremum of the difference of Gaussians, before either test."""

    xy: Floats
    contrast: Floats
    """|D| at the refined extremum, in the unit of `SiftDetector.threshold`."""
    edgeness: Floats
    """trace² ÷ det of D's Hessian: (r + 1)² ÷ r for curvatures in the ratio r."""

    def on_edge(self, limit: float) -> Array:
        return self.edgeness >= (limit + 1) ** 2 / limit


def level_sigma(level: int) -> float:
    """A level's blur, in pixels of the photo. Level 0 is the finest that can hold a keypoint."""
    return float(BASE_SIGMA / 2 * 2 ** ((level + 1) / LAYERS))


def level_count(photo: Photo) -> int:
    return LAYERS * max(int(np.log2(min(photo.size) / BORDER)), 1)


def difference_of_gaussians(photo: Photo, level: int) -> Array:
    """D = G(kσ) ∗ I − G(σ) ∗ I, at the resolution of the level's octave."""
    octave, layer = divmod(min(level, level_count(photo) - 1), LAYERS)
    return np.asarray(next(islice(_octaves(photo), octave, None))[layer + 1])


def blurred_at(photo: Photo, xy: Floats, sigma: float) -> float:
    """L = G(σ) ∗ I at one point, with white as 1."""
    axes = (np.arange(side) - centre for side, centre in zip(photo.size, xy, strict=True))
    across, down = (np.exp(-(offsets**2) / (2 * sigma**2)) for offsets in axes)
    rows = down > 1e-6
    return float(down[rows] @ photo.grey[rows] @ across / (255 * down.sum() * across.sum()))


def find_extrema(photo: Photo) -> Extrema:
    found = [_octave_extrema(levels, 2.0 ** (n - 1)) for n, levels in enumerate(_octaves(photo))]
    return Extrema(*map(np.concatenate, zip(*found, strict=True)))


def _octaves(photo: Photo) -> Iterator[Array]:
    """Each octave's stack of differences, starting from the photo at twice its size."""
    doubled = cv2.resize(photo.grey.astype(np.float32) / 255, None, fx=2, fy=2)
    base = blur(doubled, (BASE_SIGMA**2 - 1) ** 0.5)  # a doubled photo already has σ = 1
    sigmas = BASE_SIGMA * 2 ** (np.arange(LAYERS + 3) / LAYERS)
    for _ in range(level_count(photo) // LAYERS):
        differences, image = np.empty((LAYERS + 2, *base.shape), np.float32), base
        for layer, more in enumerate(np.sqrt(np.diff(sigmas**2))):
            if layer == LAYERS:
                base = image[::2, ::2].copy()
            blurrier = blur(image, more)
            np.subtract(blurrier, image, out=differences[layer])
            image = blurrier
        yield differences


def _octave_extrema(d: Array, pixel: float) -> tuple[Floats, Floats, Floats]:
    place = _settle(d, _extreme_samples(d))
    gradient, hessian, shift = _fit_quadratic(d, place)
    contrast = LAYERS * np.abs(d[*place.T] + (gradient * shift).sum(axis=1) / 2)
    spatial = hessian[:, 1:, 1:]
    edgeness = np.trace(spatial, axis1=1, axis2=2) ** 2 / np.linalg.det(spatial).clip(1e-30)
    return (place + shift)[:, :0:-1] * pixel - SIFT.offset, contrast, edgeness


def _extreme_samples(d: Array) -> Integers:
    """The (layer, y, x) of samples above or below all their 26 neighbours."""
    square, faintest = np.ones((3, 3), np.uint8), FAINTEST / LAYERS
    places = []
    for layer in range(1, LAYERS + 1):
        around, here = d[layer - 1 : layer + 2], d[layer]
        is_extreme = (here == cv2.dilate(around.max(axis=0), square)) & (here > faintest)
        is_extreme |= (here == cv2.erode(around.min(axis=0), square)) & (here < -faintest)
        y, x = np.nonzero(is_extreme)
        places.append(np.column_stack([np.full(len(x), layer), y, x]))
    return np.concatenate(places)


def _settle(d: Array, place: Integers) -> Integers:
    """Move each sample to the one nearest its quadratic's extremum; drop those that never rest."""
    margin, settled = np.array([1, BORDER, BORDER]), []
    for _ in range(MAX_MOVES):
        place = place[((place >= margin) & (place < d.shape - margin)).all(axis=1)]
        move = np.rint(_fit_quadratic(d, place)[2].clip(-1e6, 1e6)).astype(int)
        settled.append(place[~move.any(axis=1)])
        place = (place + move)[move.any(axis=1)]
    return np.asarray(np.unique(np.concatenate(settled), axis=0))


def _fit_quadratic(d: Array, place: Integers) -> tuple[Floats, Floats, Floats]:
    """D's gradient and Hessian at each sample, and the step −H⁻¹ ∇D to the extremum."""

    def at(step: Integers) -> Floats:
        return np.asarray(d[*(place + step).T], float)

    def curvature(u: Integers, v: Integers) -> Floats:
        if u is v:
            return at(u) - 2 * at(0 * u) + at(-u)
        return (at(u + v) - at(u - v) - at(v - u) + at(-u - v)) / 4

    axes = list(np.eye(3, dtype=int))
    gradient = np.stack([at(u) - at(-u) for u in axes], axis=1) / 2
    hessian = np.array([[curvature(u, v) for v in axes] for u in axes]).T
    solvable = np.where(np.linalg.det(hessian)[:, None, None] == 0, np.eye(3), hessian)
    return gradient, hessian, -np.linalg.solve(solvable, gradient[..., None])[..., 0]
