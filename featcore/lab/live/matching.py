"""The Matching page's live view."""

from typing import Any

import numpy as np

from featcore.base.arrays import Floats, Integers, Mask
from featcore.evaluation.analysis.advice import Advice
from featcore.evaluation.analysis.diagnosis import CAUSES, REMEDIES, Cause, diagnose
from featcore.evaluation.analysis.filters import median_score, rival_filters, threshold_steps
from featcore.evaluation.ranking import Ranking
from featcore.evaluation.results import Evaluation
from featcore.keys.geometry.findings import SENTENCES
from featcore.keys.kinds.verdicts import Verdict
from featcore.lab.live.points import keypoint_columns
from featcore.lab.live.view import Chart, Cut, Point, View, render, score_slider, series_of
from featcore.lab.snippets import Snippet
from featcore.matching.scores import SCORES, ratio
from featcore.plots.curves import roc_figure
from featcore.plots.histogram import split_histogram
from featcore.plots.lines import Pen
from featcore.plots.style import PALETTE

COMPARED = ("kept", "kept_correct", "kept_incorrect", "precision")


def matching_view(evaluation: Evaluation, advice: Advice, snippet: Snippet | None = None) -> View:
    ranking, filters = evaluation.ranking, rival_filters(evaluation)
    series = series_of(ranking)
    for number, rival in enumerate(filters):
        series |= series_of(rival.ranking, f"filter{number}.", COMPARED, rival.cuts)
    correlation = _correlation(evaluation)
    if correlation is not None:
        passing = np.where(ranking.passes, correlation[ranking.rows], np.nan)
        series["weakest_correlation"] = np.fmin.accumulate(np.append(np.nan, passing))
    diagnosis = diagnose(evaluation)
    causes = diagnosis.causes[ranking.rows]
    for cause in CAUSES:
        series[f"cause{cause}"] = np.cumsum(np.append(0, ranking.passes & (causes == cause)))
    series["kept_fraction"] = ranking.kept_correct / max(len(evaluation.matches), 1)
    if diagnosis.weakest is not None:
        series["weakest"] = diagnosis.weakest
    html = render(
        "matching.html",
        evaluation=evaluation,
        code=[SCORES[evaluation.settings.score].compute, Ranking.cuts_at],
        advice=advice,
        snippet=snippet,
        diagnosis=diagnosis,
        causes=[(cause, label, int((causes == cause).sum())) for cause, label in CAUSES.items()],
        remedies=REMEDIES,
        filters=filters,
        has_correlation=correlation is not None,
        steps=threshold_steps(evaluation),
        medians=[median_score(ranking, each) for each in Verdict],
        incorrect=ranking.scores_of(Verdict.INCORRECT),
    )
    operating_point = Point("false_positive_rate", "recall", PALETTE[0])
    charts = {
        "histogram": Chart(split_histogram(evaluation), shows_threshold=True),
        "roc": Chart(roc_figure({Pen(evaluation.method.label): ranking}), [operating_point]),
    }
    layer = matches_layer(evaluation) | {"cause": causes, "causes": CAUSES}
    layer["first"] = _instructive(causes, ranking.passes)
    return View(html, score_slider(evaluation), [Cut(ranking.scores, series)], charts, layer)


def _correlation(evaluation: Evaluation) -> Floats | None:
    pairing = evaluation.method.pairing
    return pairing.descriptor.correlation(evaluation.matches.neighbours.d1) if pairing else None


def _instructive(causes: Integers, passes: Mask) -> int:
    """The best-ranked mistake, preferably one whose true partner was there to be found."""
    telling = (Cause.OUTRANKED, Cause.NOT_DETECTED, Cause.OUTSIDE, Cause.UNKNOWN, Cause.NEAR_MISS)
    rows = (np.flatnonzero(passes & (causes == cause)) for cause in telling)
    return next((int(each[0]) for each in rows if len(each)), 0 if len(causes) else -1)


def matches_layer(evaluation: Evaluation) -> dict[str, Any]:
    """The matches in the ranking's order, so that the kept ones are those before the cut."""
    matches, judgement, rows = evaluation.matches, evaluation.judgement, evaluation.ranking.rows
    per_match = {
        **vars(matches.neighbours),
        "ratio": ratio(matches),
        "score": evaluation.scores,
        "verdict": judgement.verdict,
        "truth": judgement.true_xy,
        **vars(judgement.findings),
        "located": judgement.is_located,
        "outside": judgement.outside,
    }
    if (correlation := _correlation(evaluation)) is not None:
        per_match["correlation"] = correlation
    if (along := evaluation.key.directions(matches.a.photo.to_original(matches.xy_a))) is not None:
        per_match["along"] = along
    return {
        "kind": "matches",
        "a": keypoint_columns(matches.a.keypoints[rows]),
        "b": keypoint_columns(matches.b.keypoints),
        "row": rows,
        "sentences": SENTENCES,
        "passes": evaluation.ranking.passes,
        **{name: column[rows] for name, column in per_match.items()},
    }
