"""Finding a patch by the run of its edges, which night, snow and another sensor leave in place.

A gradient is held as a complex number and squared. That doubles its angle, so an edge that turns
from dark to light is the same edge.
"""

from dataclasses import dataclass

import numpy as np

from featcore.base.arrays import Array, Floats, Mask
from featcore.images.patches import blur, sample
from featcore.images.photo import Photo
from featcore.keys.evidence.scene import MAX_ZOOM
from featcore.keys.geometry.anchors import Anchors

SIDE = 32  # px: smaller patches lose one match in ten, larger ones gain little and cost more
REACH = 8  # px to either side of the guess: a peak falls within 2.5 px of it by luck 1 time in 10
SMOOTHING = 0.6  # px: against noise, and no more, since fine edges tell the most
SURROUND = 3  # px over which the strength of edges is evened out
PEAK_RADIUS = 3  # px, beyond which a high correlation is a rival
DISTINCT = 0.025  # correlation above the best rival; 1 in 6 unrelated patches reaches it
CLEAR = 0.05  # the same for a spot that no matcher has proposed: 1 in 20


@dataclass(frozen=True, eq=False)
class Sightings:
    xy_b: Floats
    shift: Floats
    """From the guess, in pixels of the photo that shows things smaller."""
    lead: Floats
    """The correlation above the best rival's. It is near 0 on a straight edge, and on nothing."""

    def confirm(self, pixels: float) -> Mask:
        return np.asarray((self.shift <= pixels) & (self.lead > DISTINCT))


def sight(a: Photo, b: Photo, guesses: Anchors) -> Sightings:
    """Look for each point of A around its guess in B, freely in both directions."""
    from scipy import fft  # slow to import

    # Samples are a pixel apart in the photo that shows things smaller.
    zoom = np.clip(guesses.zoom, 1 / MAX_ZOOM, MAX_ZOOM)
    axes_a = np.eye(2) / min(zoom, 1)
    axes_b, side = guesses.stretch @ axes_a, SIDE + 2 * REACH
    patch = _edges(a, guesses.xy_a, axes_a, 1 / min(zoom, 1), SIDE)
    window = _edges(b, guesses.xy_b, axes_b, max(zoom, 1), side)
    taper = np.hanning(SIDE + 6)[3:-3].astype(np.float32)
    patch = (patch - patch.mean(axis=(1, 2), keepdims=True)) * taper * taper[:, None]

    product = fft.ifft2(fft.fft2(window) * fft.fft2(patch, (side, side)).conj()).real
    energy = _power(patch).mean(axis=(1, 2)) * _power(window).mean(axis=(1, 2))
    offsets = np.argwhere(np.ones((2 * REACH + 1,) * 2))
    correlation = product[:, *offsets.T] / (SIDE**2 * np.sqrt(energy)[:, None] + 1e-9)

    best = correlation.max(axis=1)
    peak = offsets[correlation.argmax(axis=1)]
    is_rival = ((offsets - peak[:, None]) ** 2).sum(axis=2) > PEAK_RADIUS**2
    lead = best - (correlation * is_rival).max(axis=1)
    lead[(np.abs(peak - REACH) == REACH).any(axis=1)] = 0  # the true peak may lie further out
    step = (peak + _fraction(product, peak) - REACH)[:, ::-1]
    return Sightings(guesses.xy_b + (axes_b @ step[..., None])[..., 0], np.hypot(*step.T), lead)


def _edges(photo: Photo, xy: Floats, axes: Floats, spacing: float, side: int) -> Array:
    """(n, side, side) squared gradients about each point, all of much the same strength."""
    steps = np.arange(side + 2) - (side + 1) / 2
    grid = np.stack(np.meshgrid(steps, steps), axis=2).reshape(-1, 2).astype(np.float32)
    points = grid @ axes.astype(np.float32).swapaxes(-1, -2) + xy[:, None].astype(np.float32)
    grey = sample(blur(photo.grey.astype(np.float32), SMOOTHING * spacing), points)
    grey = grey.reshape(-1, side + 2, side + 2)
    across, down = grey[:, 1:-1, 2:] - grey[:, 1:-1, :-2], grey[:, 2:, 1:-1] - grey[:, :-2, 1:-1]
    power = across**2 + down**2
    around = blur(power.reshape(-1, side), SURROUND).reshape(power.shape)
    return np.asarray((across + 1j * down) ** 2 / (power + around / 2 + 0.01))


def _power(values: Array) -> Array:
    return np.asarray(values.real**2 + values.imag**2)


def _fraction(surface: Array, peak: Array) -> Floats:
    """The top of a parabola through each peak and its neighbours, as (row, column)."""
    rows = np.arange(len(peak))
    parts = []
    for step in np.eye(2, dtype=int):
        before, at, after = (surface[rows, *(peak + n * step).T] for n in (-1, 0, 1))
        parts.append((before - after) / np.minimum(2 * (before - 2 * at + after), -1e-9))
    return np.column_stack(parts).clip(-0.5, 0.5)
