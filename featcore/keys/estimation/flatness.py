"""Whether one homography explains the anchors, or the scene has relief.

Noise and compression move a tracked point every way. Depth moves it along its epipolar line alone.
So the scatter across the lines is the yardstick for the parallax along them.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from featcore.base.arrays import Floats, Mask
from featcore.keys.evidence.edges import sight
from featcore.keys.evidence.scene import Scene
from featcore.keys.evidence.tracking import ON_LINE
from featcore.keys.geometry.anchors import Anchors
from featcore.keys.geometry.curves import Curves
from featcore.matching.models import Homography

OFF, FAR_OFF = 2.5, 7  # px from the plane: nearly the usual tolerance, and over twice it
MAX_OFF, MAX_FAR_OFF = 0.1, 0.005  # of the anchors; blur alone can put a few off
MAX_LEDGE, LEDGE_OFF = 0.25, 15  # of the anchors, and px: a plinth or a kerb along a wall
STRIP_WIDTH, IN_STRIP = 1.3, 0.85  # times the anchors that are off, and the part of them inside it

NOISE = 75  # percentile of the distances across the lines: below the wrong seeds, above the sharp
MIN_OFF = 15  # anchors, to fix an epipole
FAINT, MIN_FAINT = 8, 0.03  # times the noise, and of the anchors: noise takes up to 0.025 so far
PLAIN = 20  # times the noise, which takes next to none so far
LEAST_PARALLAX = 0.5  # px: under this no verdict changes, however clean the photos
STRAY, MIN_ALONG = 3, 0.6  # times the noise; the part of such seeds that keep to their lines
MIN_SEEN, SEEN = 6, 0.2  # points, and of the anchors off the plane: luck confirms a tenth at most
MAX_SIGHTED = 100  # anchors, which tell that apart


def parallax(plane: Homography, found: Anchors) -> Floats:
    """How far each is off the plane, in whichever photo shows that smaller."""
    backward = plane.swapped().errors(found.xy_b, found.xy_a)
    return np.minimum(plane.errors(found.xy_a, found.xy_b), backward)


def _edges_confirm(scene: Scene, anchors: Anchors, is_off: Mask) -> bool:
    if len(rows := np.flatnonzero(is_off)) < MIN_SEEN:
        return False
    rows = rows[:: len(rows) // MAX_SIGHTED + 1]
    asked = replace(anchors[rows], inherited=anchors.stretch[rows])
    confirmed = sight(scene.a, scene.b, asked).confirm(ON_LINE)
    return bool(confirmed.sum() >= max(MIN_SEEN, SEEN * len(rows)))


@dataclass(frozen=True, eq=False)
class Relief:
    """In pixels of A, which shows things smaller."""

    xy_a: Floats
    pixels: Floats
    """Each anchor's `parallax`."""
    noise: float
    has_epipole: bool
    """Whether the seeds that stray from the plane do so along their lines."""
    is_seen: bool
    """Whether seeds or edges show the parallax too: in pure noise, tracking finds some by luck."""

    @classmethod
    def of(cls, plane: Homography, curves: Curves, anchors: Anchors, scene: Scene) -> Self:
        """Anchors were looked for along the lines. The scene's seeds were free to go any way."""
        seeds, pixels = scene.trusted, parallax(plane, anchors)
        across, off = curves.errors(seeds.xy_a, seeds.xy_b) / scene.zoom, parallax(plane, seeds)
        noise = max(float(np.nanpercentile(across, NOISE)), LEAST_PARALLAX / FAINT)
        is_along = across < off / STRAY
        near = is_along[(off > STRAY * noise) & (off < PLAIN * noise)]
        has_epipole = len(near) < MIN_OFF or bool(near.mean() >= MIN_ALONG)
        seeds_off = int(np.count_nonzero(is_along & (off > FAINT * noise)))
        is_seen = seeds_off >= MIN_SEEN or _edges_confirm(scene, anchors, pixels > FAINT * noise)
        return cls(anchors.xy_a, pixels, noise, has_epipole, is_seen)

    @property
    def is_real(self) -> bool:
        faint, plain = (np.count_nonzero(self.pixels > n * self.noise) for n in (FAINT, PLAIN))
        is_common = faint >= max(MIN_OFF, MIN_FAINT * len(self.pixels))
        return self.is_seen and bool(plain >= MIN_OFF or (is_common and self.has_epipole))

    @property
    def is_plain(self) -> bool:
        """Whether it would change verdicts."""
        return self.is_real and bool(np.count_nonzero(self.pixels > OFF) >= MIN_OFF)

    @property
    def is_shallow(self) -> bool:
        off, far_off = (np.mean(self.pixels > limit) for limit in (OFF, FAR_OFF))
        return bool(off <= MAX_OFF and far_off <= MAX_FAR_OFF) or self._is_ledge()

    def _is_ledge(self) -> bool:
        """Whether all that is off the plane is one shallow strip along a side, like a plinth."""
        is_off = self.pixels > OFF
        if is_off.mean() > MAX_LEDGE or np.percentile(self.pixels[is_off], 95) > LEDGE_OFF:
            return False
        turns = np.radians(np.arange(0, 360, 5))
        outward = self.xy_a @ np.array([np.cos(turns), np.sin(turns)])
        in_strip = outward > np.quantile(outward, 1 - STRIP_WIDTH * is_off.mean(), axis=0)
        return bool(in_strip[is_off].mean(axis=0).max() >= IN_STRIP)

    def __str__(self) -> str:
        return (
            f"{np.mean(self.pixels > OFF):.0%} of the anchors lie over {OFF} px off the best "
            f"homography, which {'is more than' if self.is_real else 'is within'} their noise."
        )
