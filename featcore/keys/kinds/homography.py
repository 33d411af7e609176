"""The key for a flat scene, or for a camera that only turned."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from featcore.base.arrays import Floats, Integers, Mask
from featcore.base.errors import InputError, refusing
from featcore.images.coordinates import normalise_homography
from featcore.images.photo import Photo
from featcore.keys.geometry.anchors import NO_ANCHORS, Anchors
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.keys.kinds.slips import Frames, Slip, matrix_slips
from featcore.keys.reading.formats import KeyInput
from featcore.keys.reading.saved import DAMAGED, saved_anchors, saved_origin, write_saved
from featcore.matching.fitting import SAMPLE_SIZES
from featcore.matching.matches import Matches
from featcore.matching.models import Homography, Model

MATRIX_FILE = "a_to_b.txt"
ON_MATRIX = 2  # original px: the matrix alone calls such a clicked pair correct
DEVIATIONS = 3  # of the clicks from it, within which a match is not called incorrect


@dataclass(frozen=True, eq=False)
class HomographyKey(AnswerKey):
    kind = "homography"
    checks = ("outline", "blend", "checkerboard")
    model = "homography"

    a_to_b: Floats
    exceptions: Anchors = NO_ANCHORS
    """Verified correspondences off the plane, which leave the matches like them unjudged."""

    @property
    def file_name(self) -> str:
        return MATRIX_FILE if self._is_only_a_matrix else super().file_name

    @property
    def _is_only_a_matrix(self) -> bool:
        return not len(self.exceptions) and self._fits_its_clicks

    @property
    def _fits_its_clicks(self) -> bool:
        return bool((self.errors(self.clicked.xy_a, self.clicked.xy_b) <= ON_MATRIX).all())

    @property
    def doubt(self) -> float:
        """Clicks that it misses were shaky, or the scene has depth."""
        residuals = self.errors(self.clicked.xy_a, self.clicked.xy_b)
        spare = max(len(residuals) - SAMPLE_SIZES[self.model], 1)
        return (
            0.0 if self._fits_its_clicks else DEVIATIONS * math.sqrt(residuals @ residuals / spare)
        )

    @property
    def geometry(self) -> Homography:
        return Homography(self.a_to_b)

    def locate(self, xy_a: Floats) -> Floats:
        return self.geometry.locate(xy_a)

    def excuses(self, matches: Matches, rows: Integers, tolerance: float) -> Mask:
        return self.exceptions.resemble(matches, rows, tolerance)

    def corner_error(self, fitted: Model, a: Photo) -> float:
        if not isinstance(fitted, Homography):
            return math.nan
        return float(fitted.errors(a.corners, self.locate(a.corners)).mean())

    def swapped(self) -> Self:
        exceptions, clicked = self.exceptions.swapped(), self.clicked.swapped()
        matrix = self.geometry.swapped().matrix
        return replace(self, a_to_b=matrix, exceptions=exceptions, clicked=clicked)

    def slips(self, seen: Anchors, a: Photo, b: Photo) -> Iterator[Slip[AnswerKey]]:
        def made(named: Slip[Any], change: Callable[[HomographyKey], AnswerKey]) -> Slip[AnswerKey]:
            def again(key: AnswerKey, *_: Photo) -> AnswerKey:
                return change(key) if isinstance(key, HomographyKey) else key

            return Slip(named.cause, named.action, change(self), again)

        def transposed(key: HomographyKey) -> HomographyKey:
            return key.with_matrix(normalise_homography(key.a_to_b.T))

        def in_frames(frames: Frames, is_inverted: bool, key: HomographyKey) -> HomographyKey:
            model = key.geometry.swapped() if is_inverted else key.geometry
            return key.with_matrix(model.in_frames(*frames).matrix)

        yield (inversion := made(self.inversion, HomographyKey.swapped))
        yield made(Slip("it is transposed", "Transpose the key", None), transposed)
        both = Slip("it is transposed and inverted", "Transpose and invert", None)
        yield made(both, lambda key: transposed(key).swapped())
        for first, model in ((None, self.geometry), (inversion, self.geometry.swapped())):
            for slip in matrix_slips(model, seen, a, b):
                yield made(slip.after(first), partial(in_frames, slip.mended, bool(first)))

    def with_matrix(self, a_to_b: Floats) -> HomographyKey:
        return replace(self, a_to_b=a_to_b, clicked=NO_ANCHORS)

    @classmethod
    def read(cls, given: KeyInput) -> Self | None:
        """Any matrix that no other kind has claimed."""
        if given.saved:
            with refusing(DAMAGED):
                matrix, exceptions = given.saved["a_to_b"], given.saved["exceptions"]
                return cls(
                    as_homography(matrix), saved_anchors(exceptions), **saved_origin(given.saved)
                )
        return cls(as_homography(given.table[1]))

    def write(self) -> bytes:
        if self._is_only_a_matrix:
            return f"{self.geometry}\n".encode()
        return write_saved(self.summary(), exceptions=self.exceptions, clicked=self.clicked)

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"a_to_b": self.a_to_b.tolist()}


def as_homography(values: ArrayLike) -> Floats:
    """A checked 3×3 matrix, scaled to end in 1, from a homography or a 2×3 affine map."""
    with refusing("The matrix must be three rows of three numbers."):
        matrix = np.array(values, float)
    if matrix.shape == (2, 3):
        matrix = np.vstack([matrix, [0, 0, 1]])
    if matrix.shape != (3, 3):
        shape = "×".join(map(str, matrix.shape)) or "a single number"
        raise InputError(
            f"The matrix must be 3×3 (or 2×3 for an affine map), not {shape}. "
            "A list of pairs has four columns."
        )
    if not np.isfinite(matrix).all():
        raise InputError("The matrix contains NaN or infinity.")
    if _is_singular(matrix):
        raise InputError(
            "The matrix is singular: it would flatten the photo to a line or a point. "
            "If it is a fundamental matrix, put F = before it."
        )
    return normalise_homography(matrix)


def _is_singular(matrix: Floats) -> bool:
    # Entries differ by orders of magnitude, so the determinant is held against its own terms.
    unit = matrix / (np.abs(matrix).max() or 1)
    terms = sum(abs(unit[0, i] * unit[1, j] * unit[2, k]) for i, j, k in permutations(range(3)))
    return bool(abs(np.linalg.det(unit)) <= max(1e-7 * terms, 1e-30))
