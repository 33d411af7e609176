"""The Harris corner detector (Harris and Stephens, 1988), at one scale or on a pyramid.

Shift a window by (u, v), and its pixels change by about [u v] M [u v]ᵀ, where

        M = Σ w(x, y) · | Ix²    Ix·Iy |
                        | Ix·Iy  Iy²   |

is the structure tensor. Two large eigenvalues mean change in every direction: a corner. One large
eigenvalue is an edge, and none is flat.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from featcore.base.arrays import Array, Floats, Integers
from featcore.base.parameters import parameter
from featcore.features.detectors import peaks
from featcore.features.detectors.direction import gradient_direction, resolve_sign
from featcore.features.keypoints import Keypoints
from featcore.features.pairing import Detector, relative_threshold
from featcore.images.patches import blur, pyramid, sample
from featcore.images.photo import Photo

SOBEL_GAIN = {1: 2, 3: 8, 5: 128, 7: 2048}  # what each size of filter makes of a slope of 1


class Tensor(NamedTuple):
    """M = [[xx, xy], [xy, yy]], at every pixel or at some points."""

    xx: Array
    xy: Array
    yy: Array

    @property
    def determinant(self) -> Array:
        return np.asarray(self.xx * self.yy - self.xy**2)

    @property
    def trace(self) -> Array:
        return np.asarray(self.xx + self.yy)

    @property
    def eigenvalues(self) -> tuple[Array, Array]:
        """λ1 ≥ λ2."""
        mean, spread = self.trace / 2, np.sqrt(((self.xx - self.yy) / 2) ** 2 + self.xy**2)
        return mean + spread, mean - spread

    @property
    def main_axis(self) -> Array:
        """The angle of λ1's eigenvector, up to a half turn."""
        return np.asarray(np.arctan2(2 * self.xy, self.xx - self.yy) / 2)

    def at(self, xy: Floats) -> Tensor:
        return Tensor(*(sample(entry, xy).astype(float) for entry in self))


@dataclass(frozen=True)
class HarrisDetector(Detector):
    def gradients(self, image: Array) -> tuple[Array, Array]:
        """Step 1: Ix and Iy, in grey levels per pixel."""
        smooth = blur(image.astype(np.float32, copy=False), self.smoothing)
        gain = SOBEL_GAIN[self.sobel]
        ix = cv2.Sobel(smooth, -1, dx=1, dy=0, ksize=self.sobel, scale=1 / gain)
        iy = cv2.Sobel(smooth, -1, dx=0, dy=1, ksize=self.sobel, scale=1 / gain)
        return ix, iy

    def tensor(self, image: Array) -> Tensor:
        """Step 2: M, the products of the gradients averaged over a window."""
        ix, iy = self.gradients(image)
        return Tensor(self.average(ix * ix), self.average(ix * iy), self.average(iy * iy))

    def average(self, product: Array) -> Array:
        if self.window == "box":
            return cv2.blur(product, (self.block, self.block))
        return blur(product, self.sigma)

    def response(self, m: Tensor) -> Array:
        """Step 3: R, which is large only where both of M's eigenvalues are."""
        if self.measure == "shi-tomasi":
            return m.eigenvalues[1]
        if self.measure == "harmonic":
            return np.asarray(m.determinant / (m.trace + 1e-12))
        return np.asarray(m.determinant - self.k * m.trace**2)

    def candidates(self, response: Array) -> tuple[Integers, Floats]:
        """Step 4: local maxima with R > threshold · max R, and their R ÷ max R, strongest first."""
        return peaks.local_maxima(response, self.neighbourhood, self.threshold, self.border)

    def suppress(self, pixels: Integers, strength: Floats, limit: int) -> tuple[Integers, Floats]:
        """Step 5: the candidates that survive, and their merit in the contest for the budget."""
        if self.suppression == "adaptive":
            radius = peaks.suppression_radii(pixels, strength)
            survivors = np.argsort(-radius, kind="stable")[:limit]
            return survivors, radius[survivors]
        apart = peaks.keep_apart(pixels, self.distance, limit)
        return apart, strength[apart]

    def corners(self, image: Array, scale: float, limit: int) -> tuple[Keypoints, Floats]:
        """All the steps on one level of the pyramid, and a direction for each corner."""
        tensor = self.tensor(image)
        response = self.response(tensor)
        pixels, strength = self.candidates(response)
        survivors, merit = self.suppress(pixels, strength, limit)

        pixels = pixels[survivors]
        xy = peaks.refine(response, pixels) if self.subpixel else pixels.astype(float)
        angle = gradient_direction(image, xy)
        if self.direction == "eigenvector":
            angle = resolve_sign(tensor.at(xy).main_axis, angle)
        return Keypoints(xy * scale, np.full(len(xy), scale), angle, strength[survivors]), merit

    def detect(self, photo: Photo, limit: int) -> Keypoints:
        found, merits = [], []
        for level, image in enumerate(pyramid(photo.grey, self.levels)):
            corners, merit = self.corners(image, 2.0**level, limit)
            found.append(corners)
            merits.append(merit)
        best = np.argsort(-np.concatenate(merits), kind="stable")[:limit]
        return Keypoints.joined(found)[best]

    # The parameters, as the controls and the command's options show them.

    label = "Harris"
    threshold: float = relative_threshold(1e-4)
    measure: str = parameter(
        "harris",
        "Measure",
        "harris: det − k·trace². shi-tomasi: the smaller eigenvalue. harmonic: det ÷ trace.",
        choices=("harris", "shi-tomasi", "harmonic"),
    )
    k: float = parameter(
        0.04, "k", "How much the Harris measure punishes edges.", between=(0.01, 0.2), step=0.01
    )
    smoothing: float = parameter(
        1.0, "Derivative σ", "Blur before taking gradients.", between=(0, 4), step=0.25
    )
    sobel: int = parameter(3, "Sobel size", "Side of the gradient filter.", choices=(1, 3, 5, 7))
    window: str = parameter(
        "gaussian", "Window", "How the tensor weighs its pixels.", choices=("gaussian", "box")
    )
    sigma: float = parameter(
        1.5, "Window σ", "Size of the Gaussian window.", between=(0.5, 6), step=0.25
    )
    block: int = parameter(5, "Block size", "Side of the box window.", between=(2, 21))
    neighbourhood: int = parameter(
        7, "Neighbourhood", "A corner must top a square of this side.", choices=(3, 5, 7, 9, 11)
    )
    suppression: str = parameter(
        "distance",
        "Suppression",
        "distance: the strongest, a minimum distance apart. adaptive (ANMS): those farthest from "
        "any stronger one, which spreads the keypoint budget over the photo.",
        choices=("distance", "adaptive"),
    )
    distance: int = parameter(
        4, "Minimum distance (px)", "For suppression by distance.", between=(1, 50)
    )
    border: int = parameter(
        4, "Border (px)", "No corner is looked for this near the photo's edge.", between=(1, 50)
    )
    subpixel: bool = parameter(True, "Sub-pixel positions", "Fit a quadratic to each peak.")
    direction: str = parameter(
        "gradient",
        "Direction",
        "gradient: of the smoothed photo. eigenvector: the tensor's main one, on that side.",
        choices=("gradient", "eigenvector"),
    )
    levels: int = parameter(
        1, "Pyramid levels", "Each level is half the size of the last.", between=(1, 6)
    )


@dataclass(frozen=True)
class MultiScaleHarrisDetector(HarrisDetector):
    """The same detector, for the table's entry with the MOPS paper's settings."""

    label = "Multi-scale Harris"
