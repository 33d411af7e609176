"""The key for a scene with depth: each point's epipolar line in B, and its place along that."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from featcore.base.arrays import Floats, Integers, Mask
from featcore.base.errors import InputError, refusing
from featcore.base.runner import Runner
from featcore.images.photo import Photo
from featcore.keys.evidence.anchoring import anchors_on
from featcore.keys.evidence.scene import Scene, small_features
from featcore.keys.geometry.anchors import NO_ANCHORS, Anchors
from featcore.keys.geometry.circles import curves_between
from featcore.keys.geometry.curves import Curves
from featcore.keys.geometry.findings import Findings, Outcome
from featcore.keys.geometry.lens import Lens
from featcore.keys.geometry.leverage import line_doubt
from featcore.keys.geometry.placing import check_places, place
from featcore.keys.geometry.turns import shows_baseline
from featcore.keys.kinds.answer_key import THIN, AnswerKey
from featcore.keys.kinds.slips import Slip, matrix_slips
from featcore.keys.reading.formats import KeyInput
from featcore.keys.reading.matrices import FUNDAMENTAL_NAMES, HOMOGRAPHY_NAMES
from featcore.keys.reading.saved import (
    DAMAGED,
    saved_anchors,
    saved_cameras,
    saved_curves,
    saved_origin,
    write_saved,
)
from featcore.matching.fitting import least_squares_fit
from featcore.matching.matches import Matches
from featcore.matching.models import Fundamental

WEAKER = "This is the weaker test: a wrong match that happens to lie on its line passes."
REFINED = "The photos refine its lines, which are rough."


@dataclass(frozen=True, eq=False)
class EpipolarKey(AnswerKey):
    kind = "epipolar"

    curves: Curves
    anchors: Anchors | None = None
    """None until they have been looked for."""
    exceptions: Anchors = NO_ANCHORS
    """Verified correspondences off the lines, which leave the matches like them unjudged."""
    line_only: bool = False
    slack: float = 0.0
    """How far rounded digits or clicks may have put the lines off. The photos then refine them."""
    is_fitted: bool = False
    """Whether the lines come from the anchors, and so are less sure away from them."""

    @property
    def uncertainty(self) -> float:
        return self.slack

    @property
    def _placing(self) -> Anchors:
        """The anchors in use."""
        return NO_ANCHORS if self.anchors is None or self.line_only else self.anchors

    @property
    def _tests_line_only(self) -> bool:
        return self.anchors is None or self.line_only

    @property
    def title(self) -> str:
        return super().title + ", the weaker test" * self._tests_line_only

    @property
    def checks(self) -> tuple[str, ...]:
        pictures = () if self.blind_spot else ("blend", "checkerboard")
        return ("lines", *pictures) if len(self._placing) < THIN else (*pictures, "lines")

    @property
    def trust(self) -> str:
        if self._tests_line_only:
            return WEAKER
        if not len(self._placing):
            return "No point could be placed along its line, so matches on theirs are unjudged."
        return super().trust

    @property
    def rule(self) -> str:
        if self._tests_line_only:
            return "A match is correct within {} of its epipolar line."
        return (
            "A match is correct within {} of its epipolar line, at the place along it that nearby "
            "verified points, or anchors, give. That limit widens with their distance."
        )

    @property
    def can_confirm(self) -> bool:
        return self._tests_line_only or bool(len(self._placing))

    @property
    def blind_spot(self) -> str:
        return (
            "" if len(self._placing) else "This key knows each partner’s line, but not its place."
        )

    @cached_property
    def geometry(self) -> Fundamental:
        """For the photos as they are, so without the lenses' distortion."""
        curves, anchors = self.curves, self.anchors
        if anchors is None or len(anchors) < 8 or not (curves.lens_a.k or curves.lens_b.k):
            return curves.fundamental
        on_curves = curves.nearest_allowed(anchors.xy_a, anchors.xy_b)
        if fit := least_squares_fit(anchors.xy_a, on_curves, self.model):
            return Fundamental(fit.matrix / np.linalg.norm(fit.matrix))
        return curves.fundamental

    @property
    def fundamental(self) -> Floats:
        """F, with bᵀ F a = 0 for partners a and b."""
        return self.geometry.matrix

    def locate(self, xy_a: Floats) -> Floats:
        if self.blind_spot:
            return np.full(xy_a.shape, np.nan)
        return place(self.curves, self._placing, xy_a, self._placing.votes(xy_a))

    def directions(self, xy_a: Floats) -> Floats:
        return self.curves.directions(xy_a)

    def nearest_allowed(self, xy_a: Floats, xy_b: Floats) -> Floats:
        return self.curves.nearest_allowed(xy_a, xy_b)

    def test(self, matches: Matches, tolerance: float) -> tuple[Findings, Floats, Mask]:
        a, b = matches.a.photo, matches.b.photo
        xy_a, xy_b = a.to_original(matches.xy_a), b.to_original(matches.xy_b)
        foot = b.to_working(self.nearest_allowed(xy_a, xy_b))
        if not len(anchors := self._placing):
            off_line = np.hypot(*(matches.xy_b - foot).T)
            passed = Outcome.ON_LINE if self._tests_line_only else Outcome.UNPLACED
            near = off_line <= tolerance, passed, off_line, tolerance
            far = off_line > tolerance, Outcome.OFF_LINE, off_line, tolerance
            return Findings.first_of([near, far]), foot, np.zeros(len(matches), bool)
        scale = b.shrinking[0, 0]
        doubt = line_doubt(self.curves, anchors, xy_a, xy_b) if self.is_fitted else 0
        findings, located = check_places(self.curves, anchors, xy_a, xy_b, tolerance / scale, doubt)
        is_located = np.isfinite(located[:, 0])
        true_xy = np.where(is_located[:, None], b.to_working(located), foot)
        return findings.scaled(scale), true_xy, is_located

    def excuses(self, matches: Matches, rows: Integers, tolerance: float) -> Mask:
        exceptions = NO_ANCHORS if self.blind_spot else self.exceptions
        return exceptions.resemble(matches, rows, tolerance)

    def prepared(
        self, a: Photo, b: Photo, line_only: bool = False, run: Runner | None = None
    ) -> Self:
        if self.anchors is not None or (line_only and not self.cameras):
            return replace(self, line_only=line_only, support=math.inf)  # its anchors are final
        features_a, features_b = small_features(run, a, b)
        scene = Scene.matching(features_a, features_b)
        if line_only:
            return replace(self._with_baseline(scene), line_only=True)
        lenses = Lens(a.original_size), Lens(b.original_size)
        curves = self.curves if self.cameras else Curves(self.curves.fundamental, *lenses)
        small = features_a.photo, features_b.photo
        clicked = self.clicked.in_working(*small).in_originals(*small)
        key = replace(self, curves=curves, anchors=clicked, line_only=False, support=0)
        return key.anchored(scene)

    def _with_baseline(self, scene: Scene) -> Self:
        seen = scene.in_originals(scene.trusted)
        return replace(self, has_baseline=not self.cameras or shows_baseline(self.cameras, seen))

    def anchored(self, scene: Scene) -> Self:
        curves, found = anchors_on(self.curves, scene, self.slack, self.clicked)
        if not len(found):
            return self
        anchors, reason = self._placing.joined(found), self.reason
        if curves is not self.curves and REFINED not in reason:
            reason = f"{reason} {REFINED}"
        return replace(
            self._with_baseline(scene),
            curves=curves,
            anchors=anchors,
            is_fitted=self.is_fitted or curves is not self.curves,
            support=len(anchors),
            reason=reason,
        )

    def slips(self, seen: Anchors, a: Photo, b: Photo) -> Iterator[Slip[AnswerKey]]:
        if self.cameras:  # whose own slips keep the pose
            return
        yield (inversion := self.inversion)
        for first, model in ((None, self.geometry), (inversion, self.geometry.swapped())):
            for slip in matrix_slips(model, seen, a, b):
                lines = _straight(model.in_frames(*slip.mended).matrix)
                yield slip.giving(EpipolarKey(lines, reason=self.reason)).after(first)

    def swapped(self) -> Self:
        anchors = None if self.anchors is None else self.anchors.swapped()
        curves, exceptions = self.curves.swapped(), self.exceptions.swapped()
        key = replace(self, curves=curves, anchors=anchors, exceptions=exceptions)
        cameras = self.cameras and self.cameras[::-1]
        return replace(key, cameras=cameras, clicked=self.clicked.swapped())

    @classmethod
    def read(cls, given: KeyInput) -> Self | None:
        """A saved key with curves, or a matrix that is named F or looks like one."""
        if "curves" in (saved := given.saved):
            with refusing(DAMAGED):
                anchors, exceptions = map(saved_anchors, (saved["anchors"], saved["exceptions"]))
                curves, cameras = saved_curves(saved["curves"]), None
                if "cameras" in saved:
                    cameras = saved_cameras(saved["cameras"])
                    curves = curves_between(cameras, given.a, given.b)
                key = cls(curves, anchors, exceptions, cameras=cameras, **saved_origin(saved))
                key = replace(key, has_baseline=bool(saved.get("has_baseline", True)))
                return replace(key, is_fitted=bool(saved.get("is_fitted")))
        name, matrix = given.table
        if name in FUNDAMENTAL_NAMES or (
            name not in HOMOGRAPHY_NAMES and _looks_fundamental(matrix)
        ):
            return cls(_straight(matrix), slack=_rounding(matrix, given.a, given.b))
        return None

    def write(self) -> bytes:
        if self.anchors is None:
            return super().write()
        parts = {"anchors": self.anchors, "exceptions": self.exceptions, "clicked": self.clicked}
        cameras = {"cameras": list(map(vars, self.cameras))} if self.cameras else {}
        summary = self.summary() | cameras
        summary |= {"is_fitted": self.is_fitted, "has_baseline": self.has_baseline}
        return write_saved(summary, curves=self.curves, **parts)

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"fundamental": self.fundamental.tolist()}


def _straight(matrix: Floats) -> Curves:
    if matrix.shape != (3, 3) or not np.isfinite(matrix).all() or not matrix[:2].any():
        raise InputError("A fundamental matrix must be 3×3, finite and not zero.")
    return Curves(Fundamental(matrix / np.abs(matrix).max()))


def _looks_fundamental(matrix: Floats) -> bool:
    """In pixels, F's last row and last column both dwarf the rest. A homography's row does not."""
    if matrix.shape != (3, 3):
        return False
    size = np.abs(matrix)
    return bool(min(size[2, :2].max(), size[:2, 2].max()) > 5 * size[:2, :2].max())


def _rounding(matrix: Floats, a: Photo, b: Photo) -> float:
    """How far a matrix printed with a fixed number of decimals can put a line, in pixels."""
    decimals = next((n for n in range(13) if np.array_equal(matrix.round(n), matrix)), None)
    if decimals is None or decimals < 3:  # exact, or typed as whole numbers
        return 0.0
    normal = np.hypot(*(matrix @ np.append(a.corners.mean(axis=0), 1))[:2])
    reach = sum(a.original_size) * sum(b.original_size) / 4
    return float(min(0.5 * 10.0**-decimals * reach / max(normal, 1e-30), max(b.original_size) / 20))
