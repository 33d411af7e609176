"""A robust fit to the kept matches, held against the answer key."""

import math
from dataclasses import dataclass

import numpy as np

from featcore.base.arrays import Integers
from featcore.evaluation.results import Evaluation
from featcore.keys.kinds.verdicts import Verdict
from featcore.matching.fitting import Fit, Fitter, fit_geometry
from featcore.matching.models import Model


@dataclass(frozen=True, eq=False)
class FittedGeometry:
    rows: Integers
    """The kept matches, in the order of `fit.inliers`."""
    fit: Fit
    """In pixels of the working copies."""
    in_original: Model | None
    error: float
    """Mean distance from where the key puts A's keypoints, in B's working copy; or NaN."""
    corner_error: float
    """Mean distance at A's four corners in original pixels, where key and fit are homographies."""


def fit_kept(evaluation: Evaluation, threshold: float, fitter: Fitter) -> FittedGeometry:
    matches, key = evaluation.matches, evaluation.key
    rows = evaluation.ranking.kept_rows(threshold)
    fit = fit_geometry(matches.xy_a[rows], matches.xy_b[rows], fitter)
    if fit.geometry is None:
        return FittedGeometry(rows, fit, None, math.nan, math.nan)

    a, b = matches.a.photo, matches.b.photo
    in_original = fit.geometry.in_frames(a.shrinking, b.shrinking)
    error = error_against_key(evaluation, fit.geometry)
    return FittedGeometry(rows, fit, in_original, error, key.corner_error(in_original, a))


def error_against_key(evaluation: Evaluation, geometry: Model) -> float:
    judgement = evaluation.judgement
    # A key that cannot place a point still knows its place from a correct match.
    known = (judgement.verdict == Verdict.CORRECT) | (
        (judgement.verdict == Verdict.INCORRECT) & judgement.is_located & ~judgement.outside
    )
    errors = geometry.errors(evaluation.matches.xy_a[known], judgement.true_xy[known])
    return float(np.mean(errors)) if known.any() else math.nan
