"""Following small patches from A into B, to a fraction of a pixel."""

import math
from dataclasses import dataclass

import numpy as np

from featcore.base.arrays import Array, Floats, Mask
from featcore.images.coordinates import jacobians
from featcore.images.patches import blur, sample
from featcore.images.photo import Photo
from featcore.keys.geometry.anchors import Anchors
from featcore.keys.geometry.curves import Curves
from featcore.matching.models import Homography

SIDE, SPACING = 9, 1.4  # a patch's samples, and the px between them: small, to stay on one surface
SEARCH = 5  # samples to either side, along the epipolar line: a sill's depth, but not a window
SMOOTHING = 0.9  # px, so that samples this far apart see no aliasing
MIN_CORRELATION = 0.8  # unrelated corners seldom reach it within the search
MIN_ROUNDNESS = 0.05  # det ÷ trace² of the structure tensor: 0 on an edge, and 0.25 at most
MAX_GAIN = 4  # times the usual change of contrast, beyond which a likeness is in the noise
MIN_AREA = 0.02  # of the patch in A: seen more edge-on than this, it is a line in B
DAMPING = 0.85  # of each step, since differences of samples make slopes a little too gentle
ON_LINE = 1.5  # px: half the usual tolerance
MAX_SPREAD = 2  # times: a limit grows with the zoom, but never past the usual tolerance


@dataclass(frozen=True, eq=False)
class Tracker:
    """Each call takes points of A, guesses in B, and the `stretch` of their surroundings."""

    a: Array
    b: Array
    zoom: float

    @classmethod
    def between(cls, a: Photo, b: Photo, zoom: float) -> Tracker:
        """`zoom` is how much larger B shows the scene."""
        return cls(
            blur(a.grey.astype(np.float32), SMOOTHING),
            blur(b.grey.astype(np.float32), SMOOTHING * zoom),
            zoom,
        )

    def follow(
        self, xy_a: Floats, guess: Floats, stretch: Floats, curves: Curves
    ) -> tuple[Anchors, Mask]:
        """Look for each point along its epipolar line, near the guess, and say which were found.

        The last step is free to leave the line, so that ending on it is evidence.
        """
        guess = curves.nearest_allowed(xy_a, guess)
        rows = np.flatnonzero(self._is_inside(guess) & (np.linalg.det(stretch) > MIN_AREA))
        xy, stretch = xy_a[rows], stretch[rows]
        start = self._search(xy, guess[rows], stretch, curves.directions(xy, guess[rows]))
        guess[rows], correlation = self.refine(xy, start, stretch, steps=2)
        is_found = np.zeros(len(xy_a), bool)
        is_found[rows] = (correlation > MIN_CORRELATION) & self.on_lines(
            curves, Anchors(xy, guess[rows])
        )
        return Anchors(xy_a, guess), is_found

    def follow_plane(self, xy_a: Floats, plane: Homography, curves: Curves) -> Mask:
        """Which points are found near where the plane puts them."""
        return self.follow(xy_a, plane.locate(xy_a), jacobians(plane.matrix, xy_a), curves)[1]

    def on_lines(self, curves: Curves, found: Anchors, pixels: float = ON_LINE) -> Mask:
        """`pixels` are A's."""
        limit = pixels * min(self.zoom, MAX_SPREAD)
        return np.asarray(curves.errors(found.xy_a, found.xy_b) <= limit)

    def _is_inside(self, xy_b: Floats) -> Mask:
        return np.asarray(((xy_b > 2) & (xy_b < np.subtract(self.b.shape[::-1], 3))).all(axis=1))

    def _search(self, xy_a: Floats, guess: Floats, stretch: Floats, along: Floats) -> Floats:
        """The best-correlated place near each guess, in the direction `along` in B."""
        step = np.linalg.solve(stretch, along[..., None])[..., 0]
        step *= SPACING / np.hypot(*step.T)[:, None]
        axes = np.stack([step, step[:, ::-1] * (-1, 1)], axis=2)
        patch = _standard(_cut(self.a, xy_a, axes, SIDE))[0].reshape(-1, SIDE, SIDE)
        strip = _cut(self.b, guess, stretch @ axes, SIDE + 2 * SEARCH)
        strip -= strip.mean(axis=(1, 2), keepdims=True)
        columns = patch.swapaxes(1, 2) @ strip  # every column of the patch with every one of B's
        shifts = np.arange(2 * SEARCH + 1)
        product = sum(columns[:, column, shifts + column] for column in range(SIDE))
        window = (
            np.abs(np.arange(strip.shape[2])[:, None] - shifts - SIDE // 2) <= SIDE // 2
        ) / SIDE**2
        mean, square = strip.sum(axis=1) @ window, np.einsum("nij,nij->nj", strip, strip) @ window
        best = (product / np.sqrt((square - mean**2).clip(1e-3))).argmax(axis=1) - SEARCH
        return np.asarray(guess + (stretch @ step[..., None])[..., 0] * best[:, None])

    def refine(
        self, xy_a: Floats, guess: Floats, stretch: Floats, steps: int = 3
    ) -> tuple[Floats, Floats]:
        """Lucas-Kanade from each guess. Returns the places, and the patches' correlation there.

        That is 0 where it is no evidence: on a straight edge, or at a very different contrast.
        """
        patch, contrast_a = _standard(_cut(self.a, xy_a, SPACING * np.eye(2), SIDE))
        square = patch.reshape(-1, SIDE, SIDE)
        slopes = np.stack(np.gradient(square, axis=(2, 1)), axis=1).reshape(-1, 2, SIDE**2)
        slopes -= slopes.mean(axis=2, keepdims=True)
        tensor = slopes @ slopes.swapaxes(1, 2)
        solver = np.linalg.inv(tensor + np.eye(2, dtype=np.float32)) @ slopes
        axes = SPACING * stretch
        for _ in range(steps):
            difference = _standard(_cut(self.b, guess, axes, SIDE))[0] - patch
            shift = (solver @ difference[..., None]).clip(-1, 1)  # in samples
            guess = guess - DAMPING * (axes @ shift)[..., 0]
        found, contrast_b = _standard(_cut(self.b, guess, axes, SIDE))
        correlation = np.einsum("ni,ni->n", patch, found) / SIDE**2

        gain = np.log(contrast_b / contrast_a)
        usual = np.median(gain[correlation >= np.median(correlation)]) if len(gain) else 0
        is_corner = np.linalg.det(tensor) > MIN_ROUNDNESS * np.trace(tensor, axis1=1, axis2=2) ** 2
        counts = is_corner & (np.abs(gain - usual) < math.log(MAX_GAIN)) & self._is_inside(guess)
        return guess, correlation * counts


def _cut(image: Array, xy: Floats, axes: Floats, width: int) -> Array:
    """SIDE rows of `width` samples about each point, a step apart along the columns of `axes`."""
    down, across = np.mgrid[:SIDE, :width].reshape(2, -1)
    steps = np.array([across - width // 2, down - SIDE // 2, np.ones_like(down)], np.float32)
    frames = np.dstack([np.broadcast_to(axes, (len(xy), 2, 2)), xy]).astype(np.float32)
    points = np.moveaxis(frames.swapaxes(0, 1) @ steps, 0, 2)
    return sample(image, points).reshape(len(xy), SIDE, width)


def _standard(patches: Array) -> tuple[Array, Array]:
    """Rows of zero mean and unit variance, and the deviations that they had."""
    rows = patches.reshape(-1, SIDE**2)
    rows = rows - rows @ np.full((SIDE**2, 1), SIDE**-2, np.float32)
    deviation = np.sqrt(np.einsum("ni,ni->n", rows, rows) / SIDE**2).clip(1e-3)
    return rows / deviation[:, None], deviation
