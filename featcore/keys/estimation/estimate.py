"""An answer key from the photos alone, or the reason why none can be trusted.

Blobs (RootSIFT) and corners (ORB) each fit the geometry. Each fit is refined on the pixels, and a
key is given only where the two agree, so that no method is judged by its own matches. Where one
family fails, it tries again on photos aligned by the other; where both do, on simulated viewpoints.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from featcore.base.arrays import Floats
from featcore.base.threads import parallel_map
from featcore.features.pairing import Pairing
from featcore.images.coordinates import project
from featcore.images.photo import Photo
from featcore.keys.answer_key import AnswerKey, NoKey
from featcore.keys.epipolar import WEAKER, EpipolarKey
from featcore.keys.estimation.depth import measure_parallax
from featcore.keys.estimation.pixels import Refined, align, refine_matches, refine_plane
from featcore.keys.estimation.tentative import (
    BLOBS,
    CORNERS,
    Tentative,
    simulated_matches,
    tentative_matches,
)
from featcore.keys.homography import HomographyKey
from featcore.matching.fitting import Fitter, fit_geometry, solve
from featcore.matching.models import Homography, Model

SIZE = 900
SMALLEST = 32
PLANES_AGREE = 1.0  # px, on average
LINES_AGREE = 0.8  # share of one family's inliers on the other's lines
FAMILIES = {"Blobs": BLOBS, "Corners": CORNERS}


def estimate_key(a: Photo, b: Photo) -> AnswerKey:
    small_a, small_b = (replace(each, pixels=each.grey).within(SIZE) for each in (a, b))
    inquiry = _Inquiry(small_a, small_b)
    geometry = inquiry.run() if min(*small_a.size, *small_b.size) >= SMALLEST else None
    evidence = tuple(inquiry.evidence)
    if geometry is None:
        return NoKey(reason=f"No answer key could be estimated: {inquiry.doubt}", evidence=evidence)
    matrix = geometry.in_frames(small_a.shrinking, small_b.shrinking).matrix
    if isinstance(geometry, Homography):
        reason = (
            "A homography estimated from the photos, on which two kinds of features and the pixels "
            "agree."
        )
        return HomographyKey(matrix, source="estimated", reason=reason, evidence=evidence)
    reason = f"The scene has depth, so the key is a set of estimated epipolar lines. {WEAKER}"
    return EpipolarKey(matrix, source="estimated", reason=reason, evidence=evidence)


@dataclass
class _Inquiry:
    a: Photo
    b: Photo
    evidence: list[str] = field(default_factory=list)
    doubt: str = "the photos seem to share no scene, or too little detail."

    def run(self) -> Model | None:
        matches = {name: tentative_matches(self.a, self.b, each) for name, each in FAMILIES.items()}
        if self._has_depth(matches["Blobs"]):
            return self._agreed_lines(matches)

        fitted = parallel_map(self._plane, matches.values())
        planes = {
            name: self._note(name, matches[name], plane)
            for name, plane in zip(matches, fitted, strict=True)
        }
        if not any(planes.values()):
            slanted = simulated_matches(self.a, self.b)
            if self._has_depth(slanted, is_simulated=True):
                self.doubt = "the scene has depth, and the viewpoints are too far apart."
                return None
            planes["Blobs"] = self._note(
                "Blobs from simulated viewpoints", slanted, self._plane(slanted)
            )

        blobs, corners = planes.values()
        if blobs and not (corners and _gap(blobs, corners) <= PLANES_AGREE):
            corners = self._second_opinion("Corners", CORNERS, blobs)
        elif corners and not blobs:
            blobs = self._second_opinion("Blobs", BLOBS, corners)
        if blobs or corners:
            self.doubt = "the two kinds of features do not agree on one geometry."
        if not (blobs and corners):
            return None
        gap = _gap(blobs, corners)
        self.evidence.append(f"The two homographies differ by {gap:.2f} px on average.")
        # Of two that agree, the one that more of the pixels confirm.
        return (
            max(blobs, corners, key=lambda each: len(each.xy_a)).plane
            if gap <= PLANES_AGREE
            else None
        )

    def _has_depth(self, matches: Tentative, is_simulated: bool = False) -> bool:
        parallax = measure_parallax(self.a, self.b, matches, is_simulated)
        if parallax:
            self.evidence.append(str(parallax))
        return parallax is not None and parallax.has_depth

    def _plane(self, matches: Tentative) -> Refined | None:
        fit = fit_geometry(matches.xy_a, matches.xy_b, Fitter())
        if not isinstance(fit.geometry, Homography):
            return None
        return refine_plane(self.a, self.b, fit.geometry, matches.xy_a[fit.inliers])

    def _note(self, name: str, matches: Tentative, found: Refined | None) -> Refined | None:
        outcome = "no homography that the pixels confirm"
        if found:
            support = (found.plane.errors(matches.xy_a, matches.xy_b) <= 3).sum()
            outcome = (
                f"{support} fit a homography, which {len(found.xy_a)} of {found.tried} patches of "
                f"pixels confirm, to {found.residual:.2f} px"
            )
        self.evidence.append(f"{name}: of {len(matches.xy_a)} matches, {outcome}.")
        return found

    def _second_opinion(self, name: str, family: Pairing, first: Refined) -> Refined | None:
        """Aligning the photos undoes scale and slant. It cannot make unrelated ones match."""
        frame = align(self.a, self.b, first.plane.matrix, first.xy_a)
        a, b = (Photo(grey, (grey.shape[1], grey.shape[0])) for grey in (frame.a, frame.b))
        found = tentative_matches(a, b, family)
        matches = Tentative(
            project(frame.to_a, found.xy_a), project(frame.to_b, found.xy_b), found.ratio
        )
        return self._note(f"{name} on the aligned photos", matches, self._plane(matches))

    def _agreed_lines(self, matches: dict[str, Tentative]) -> Model | None:
        self.doubt = (
            "the scene has depth, and the two kinds of features do not agree on its geometry."
        )
        fits: list[tuple[Model, Floats, Floats]] = []
        for name, found in matches.items():
            rough = fit_geometry(found.xy_a, found.xy_b, Fitter("fundamental", inlier_distance=2))
            if rough.geometry is None:
                self.evidence.append(f"{name}: no epipolar geometry. {rough.reason}")
                return None
            xy_a, xy_b = refine_matches(
                self.a, self.b, found.xy_a[rough.inliers], found.xy_b[rough.inliers]
            )
            fine = fit_geometry(xy_a, xy_b, Fitter("fundamental", inlier_distance=1))
            self.evidence.append(
                f"{name}: of {len(found.xy_a)} matches, {rough.inliers.sum()} fit epipolar lines, "
                f"and the pixels confirm {fine.inliers.sum()}."
            )
            if fine.geometry is None:
                return None
            fits.append((fine.geometry, xy_a[fine.inliers], xy_b[fine.inliers]))

        lines, points_a, points_b = zip(*fits, strict=True)
        agreement = min((lines[1 - n].errors(points_a[n], points_b[n]) <= 2).mean() for n in (0, 1))
        self.evidence.append(f"{agreement:.0%} of each family’s matches lie on the other’s lines.")
        if agreement < LINES_AGREE:
            return None
        return solve(
            np.vstack(points_a), np.vstack(points_b), Fitter("fundamental", inlier_distance=1)
        )


def _gap(first: Refined, second: Refined) -> float:
    """How far apart two planes put the patches that confirm either, where they show smaller."""
    xy_a = np.vstack([first.xy_a, second.xy_a])
    xy_b = first.plane.locate(xy_a)
    forward, backward = second.plane.errors(xy_a, xy_b), second.plane.swapped().errors(xy_b, xy_a)
    return float(np.minimum(forward, backward).mean())
