"""How lenses bend rays: the families behind COLMAP's camera models.

A point of the image plane, at a focal length of 1, is the complex number x + iy.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.polynomial.polynomial import polyval

from featcore.base.arrays import Array, Floats

type Values = tuple[float, ...]
type Mapping = Callable[[Array, Values], Array]

RADII = np.linspace(0, 8, 801)  # up to 83° off the axis of a pinhole
MIN_SLOPE = 0.05
ROUNDS = 50  # of undistorting; five usually do
_TINY = 1e-12


@dataclass(frozen=True)
class Family:
    counts: tuple[int, ...]
    """Of its values."""
    flatten: Mapping
    """From (n, 3) rays to the plane."""
    lift: Mapping
    """The reverse, to rays of any length."""
    distort: Mapping | None = None
    """Within the plane."""

    def project(self, rays: Floats, values: Values) -> Array:
        flat = self.flatten(rays, values)
        return _distorted(self.distort, flat, values) if self.distort and any(values) else flat

    def unproject(self, seen: Array, values: Values) -> Floats:
        flat = _undistorted(self.distort, seen, values) if self.distort and any(values) else seen
        rays = self.lift(flat, values)
        return np.asarray(rays / np.linalg.norm(rays, axis=1, keepdims=True))


@lru_cache(256)
def _profile(distort: Mapping, values: Values) -> tuple[Floats, Floats]:
    """Radii, and where they land on average, for as long as that grows."""
    around = np.array([[1], [1j], [-1], [-1j]])
    with np.errstate(all="ignore"):
        landed = (distort(RADII * around, values) / around).real.mean(axis=0)
        is_growing = np.diff(landed) > MIN_SLOPE * RADII[1]
    end = max(int(np.append(is_growing, False).argmin()), 1) + 1
    return RADII[:end], landed[:end]


def _distorted(distort: Mapping, flat: Array, values: Values) -> Array:
    """Far outside the photo a polynomial would turn back into it, so it is continued straight."""
    beyond = (np.abs(flat) / _profile(distort, values)[0][-1]).clip(1)
    return np.asarray(distort(flat / beyond, values) * beyond)


def _undistorted(distort: Mapping, seen: Array, values: Values) -> Array:
    """The profile undoes the radial part, and the small rest is corrected for in rounds."""
    radii, landed = _profile(distort, values)

    def roughly(points: Array) -> Array:
        radius = np.abs(points).clip(_TINY, landed[-1])
        return np.asarray(points * np.interp(radius, landed, radii) / radius)

    flat = target = roughly(seen)
    for _ in range(ROUNDS):
        flat = flat + (step := target - roughly(_distorted(distort, flat, values)))
        if not (np.abs(step) > _TINY).any():
            break
    return flat


def _across(rays: Floats) -> Array:
    return np.asarray(rays[:, 0] + 1j * rays[:, 1])


def _rays(across: Array, along: Array | float) -> Floats:
    return np.stack(np.broadcast_arrays(across.real, across.imag, along), axis=1)


def _heading(points: Array) -> Array:
    return np.asarray(points / np.abs(points).clip(_TINY))


def _pinhole(rays: Floats, _: Values) -> Array:
    return np.asarray(_across(rays) * (1 / np.where(rays[:, 2] > 0, rays[:, 2], np.nan)))


def _equidistant(rays: Floats, _: Values, zoom: float = 1) -> Array:
    """The radius is the angle from the axis, which may pass 90°."""
    return np.asarray(
        _heading(_across(rays)) * np.arctan2(zoom * np.abs(_across(rays)), rays[:, 2])
    )


def _from_equidistant(flat: Array, _: Values, zoom: float = 1) -> Floats:
    return _rays(_heading(flat) * np.sin(np.abs(flat)) / zoom, np.cos(np.abs(flat)))


def _radial(flat: Array, *terms: float) -> Array:
    return np.asarray(polyval(np.abs(flat) ** 2, (1, *terms)))


def _tangential(flat: Array, p1: float, p2: float) -> Array:
    return np.asarray(2 * (p2 + 1j * p1) * np.abs(flat) ** 2 + (p2 - 1j * p1) * flat**2)


def _opencv(flat: Array, values: Values) -> Array:
    k1, k2, p1, p2, *further = values
    radial = _radial(flat, k1, k2, *further[:1]) / _radial(flat, *further[1:])
    return np.asarray(flat * radial + _tangential(flat, p1, p2))


def _thin_prism(flat: Array, values: Values) -> Array:
    k1, k2, p1, p2, k3, k4, sx, sy = values
    prism = (sx + 1j * sy) * np.abs(flat) ** 2
    return np.asarray(flat * _radial(flat, k1, k2, k3, k4) + _tangential(flat, p1, p2) + prism)


def _radial_then_prism(flat: Array, values: Values) -> Array:
    *terms, p0, p1, s0, s1, s2, s3 = values
    bent = flat * _radial(flat, *terms)
    prism = polyval(np.abs(bent) ** 2, (0, s0 + 1j * s2, s1 + 1j * s3))
    return np.asarray(bent + _tangential(bent, p1, p0) + prism)


def _field_of_view(rays: Floats, values: Values) -> Array:
    omega = max(abs(values[0]), 1e-6)
    return np.asarray(_equidistant(rays, (), 2 * np.tan(omega / 2)) / omega)


def _from_field_of_view(flat: Array, values: Values) -> Floats:
    omega = max(abs(values[0]), 1e-6)
    return _from_equidistant(flat * omega, (), 2 * np.tan(omega / 2))


def _division(rays: Floats, values: Values) -> Array:
    across, along = _across(rays), rays[:, 2]
    root = np.sqrt((along**2 - 4 * values[0] * np.abs(across) ** 2).clip(0))
    return np.asarray(2 * across / (along + root).clip(_TINY))


def _unified(rays: Floats, values: Values) -> Array:
    (alpha, beta), across, along = values, _across(rays), rays[:, 2]
    distance = np.sqrt(abs(beta) * np.abs(across) ** 2 + along**2)
    return np.asarray(across / (alpha * distance + (1 - alpha) * along).clip(_TINY))


def _from_unified(flat: Array, values: Values) -> Floats:
    alpha, spread = values[0], values[1] * np.abs(flat) ** 2
    root = np.sqrt((1 - (2 * alpha - 1) * spread).clip(_TINY))
    return _rays(flat, (1 - alpha**2 * spread) / (alpha * root + 1 - alpha))


def _panorama(rays: Floats, _: Values) -> Array:
    """Longitude and latitude."""
    x, y, z = rays.T
    return np.asarray(np.arctan2(x, z) + 1j * np.arctan2(y, np.hypot(x, z)))


def _from_panorama(flat: Array, _: Values) -> Floats:
    level = np.cos(flat.imag)
    return _rays(level * np.sin(flat.real) + 1j * np.sin(flat.imag), level * np.cos(flat.real))


FAMILIES = {
    "pinhole": Family((0, 4, 5, 8), _pinhole, lambda flat, _: _rays(flat, 1), _opencv),
    "fisheye": Family((0, 4), _equidistant, _from_equidistant, lambda z, k: z * _radial(z, *k)),
    "prism": Family((8,), _equidistant, _from_equidistant, _thin_prism),
    "radial prism": Family((12,), _equidistant, _from_equidistant, _radial_then_prism),
    "field of view": Family((1,), _field_of_view, _from_field_of_view),
    "division": Family((1,), _division, lambda flat, k: _rays(flat, _radial(flat, *k))),
    "unified": Family((2,), _unified, _from_unified),
    "panorama": Family((0,), _panorama, _from_panorama),
}
