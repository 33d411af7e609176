"""The Geometry page: the kept matches under the threshold, and the fit made on each release."""

import numpy as np

from featcore.base.arrays import Floats, defined
from featcore.evaluation.analysis.advice import Advice, fit_errors, fit_thresholds
from featcore.evaluation.analysis.fit_error import fit_kept
from featcore.evaluation.pose import pose_obstacle
from featcore.evaluation.results import Evaluation
from featcore.keys.kinds.verdicts import Verdict
from featcore.lab.live.answer_key import epipolar_marks
from featcore.lab.live.matching import matches_layer
from featcore.lab.live.view import (
    Chart,
    Cut,
    Panel,
    View,
    data_url,
    render,
    score_slider,
    series_of,
)
from featcore.matching.fitting import Fitter
from featcore.matching.models import Fundamental, Homography
from featcore.plots.histogram import split_histogram
from featcore.plots.lines import error_by_threshold
from featcore.plots.overlays import mosaic


def geometry_view(evaluation: Evaluation, advice: Advice, fitter: Fitter) -> View:
    def chart(title: str, errors: Floats) -> Chart:
        return Chart(error_by_threshold(evaluation, errors, title), shows_threshold=True)

    ranking = evaluation.ranking
    has_pose = evaluation.key.cameras and not pose_obstacle()
    html = render("geometry.html", evaluation=evaluation, advice=advice, has_pose=has_pose)
    cuts = [Cut(ranking.scores, series_of(ranking))]
    charts = {"histogram": Chart(split_histogram(evaluation), shows_threshold=True)}
    if evaluation.key.exists:
        charts["errors"] = chart("Error of the fit (px)", fit_errors(evaluation, fitter)[1])
    if has_pose:
        poses = filter(None, map(evaluation.pose_at, fit_thresholds(evaluation)))
        charts["pose"] = chart("Pose error (°)", np.array([defined(p.worse) for p in poses], float))
    return View(html, score_slider(evaluation), cuts, charts, matches_layer(evaluation))


def fit_panel(evaluation: Evaluation, threshold: float, fitter: Fitter) -> Panel:
    found, pair = fit_kept(evaluation, threshold, fitter), evaluation.pair
    geometry, inliers = found.fit.geometry, found.rows[found.fit.inliers]
    verdicts = evaluation.judgement.verdict[found.rows]
    tallies = {
        label: np.bincount(verdicts[members], minlength=len(Verdict)).tolist()
        for label, members in (("Inliers", found.fit.inliers), ("Outliers", ~found.fit.inliers))
    }
    picture, marks = None, []
    if isinstance(geometry, Homography):
        picture = data_url(mosaic(pair, geometry.matrix), "WEBP", quality=80, method=0)
    elif isinstance(geometry, Fundamental):
        marks = epipolar_marks(pair.b, geometry, evaluation.matches.xy_a[inliers])
    html = render(
        "fit.html",
        found=found,
        fitter=fitter,
        tallies=tallies,
        picture=picture,
        pose=evaluation.pose_at(threshold) or (evaluation.key.cameras and pose_obstacle()),
    )
    inlier = np.isin(evaluation.ranking.rows, inliers)
    return Panel(html, marks=marks, layer={"inlier": inlier}, threshold=threshold)
