"""Whether a scene has so much depth that one homography would call correct matches wrong."""

from dataclasses import dataclass

import numpy as np

from featcore.images.photo import Photo
from featcore.keys.estimation.pixels import plane_fits_pixels
from featcore.keys.estimation.tentative import Tentative
from featcore.matching.fitting import Fitter, fit_geometry, solve, transfer_errors
from featcore.matching.models import Homography

OFF, FAR_OFF = 3, 12  # px


@dataclass(frozen=True)
class Parallax:
    """How the matches that fit one fundamental matrix lie about their best homography."""

    matches: int
    off: float
    """The fraction that the homography misses."""
    far_off: float
    """The fraction far off it, which only matches between the plain photos measure reliably."""
    is_simulated: bool
    relief: float
    """The median distance from the homography ÷ that from the epipolar lines.

    About 2 on a plane.
    """

    @property
    def has_depth(self) -> bool:
        """A wall with a ledge stays a plane. An object before it, or relief all over, does not."""
        has_object = self.far_off * self.matches >= 0.08 * self.matches + 5  # 5 fit by luck
        has_relief = self.off >= 0.3 or (self.off >= 0.05 and self.relief >= 7)
        return has_relief or (has_object and not self.is_simulated)

    def __str__(self) -> str:
        return (
            f"Of {self.matches} consistent matches, {self.off:.0%} lie over {OFF} px off the best "
            f"homography and {self.far_off:.0%} over {FAR_OFF} px; the typical one is "
            f"{self.relief:.1f} times as far from it as from its epipolar line. "
            + ("The scene has depth." if self.has_depth else "The scene counts as flat.")
        )


def measure_parallax(a: Photo, b: Photo, matches: Tentative, is_simulated: bool) -> Parallax | None:
    """None where no fundamental matrix stands out, as on a plane or in unrelated photos."""
    lines = fit_geometry(matches.xy_a, matches.xy_b, Fitter("fundamental", inlier_distance=1))
    if lines.geometry is None:
        return None
    xy_a, xy_b = matches.xy_a[lines.inliers], matches.xy_b[lines.inliers]
    plane = solve(xy_a, xy_b, Fitter())
    if not isinstance(plane, Homography):
        return None
    errors = transfer_errors(plane, xy_a, xy_b)
    relief = np.median(errors) / np.median(lines.geometry.errors(xy_a, xy_b)).clip(0.05)
    # A match to a repeat of the right spot is off the plane too, but there the plane fits as well.
    unexplained = errors[~plane_fits_pixels(a, b, plane, xy_a)]
    off, far_off = (float((unexplained > limit).sum() / len(errors)) for limit in (OFF, FAR_OFF))
    return Parallax(len(errors), off, far_off, is_simulated, float(relief))
