"""The ROC page's live view: several methods and scores under one threshold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from featcore.evaluation.ranking import Ranking
from featcore.evaluation.results import Evaluation
from featcore.evaluation.witnesses import favour
from featcore.lab.live.view import Chart, Cut, Point, View, render, score_slider, series_of
from featcore.plots.curves import precision_recall_figure, roc_figure
from featcore.plots.lines import Pen, pen_for

COUNTS = ("kept", "kept_correct", "kept_incorrect")
COLUMNS = (*COUNTS, "precision", "recall", "false_positive_rate", "unfair_cuts")
RATES = [vars(Ranking)[name].fget for name in ("recall", "false_positive_rate", "precision")]


@dataclass(frozen=True)
class _Row:
    evaluation: Evaluation
    pen: Pen
    prefix: str
    hollow: bool
    """Whether the slider cuts another evaluation, and this one keeps as many matches."""


def roc_view(evaluations: Sequence[Evaluation], seconds: Mapping[str, float]) -> View:
    """The slider holds the first evaluation's threshold. `seconds` is by method name."""
    lead = evaluations[0]
    slider = score_slider(lead)
    sliding = {
        each.method.name: each for each in evaluations if score_slider(each).name == slider.name
    }
    labels = list(dict.fromkeys(each.method.label for each in evaluations))
    rows, cuts = [], []
    for number, each in enumerate(evaluations):
        pen = pen_for(labels, each.method.label, each.settings.score)
        follows, prefix = sliding.get(each.method.name, lead), f"curve{number}."
        own_cuts = ... if follows is each else each.ranking.cut_keeping(follows.ranking.kept)
        rows.append(_Row(each, pen, prefix, hollow=follows is not each))
        cuts.append(Cut(follows.ranking.scores, series_of(each.ranking, prefix, COLUMNS, own_cuts)))

    def points(x: str, y: str) -> list[Point]:
        return [Point(row.prefix + x, row.prefix + y, row.pen.colour, row.hollow) for row in rows]

    curves = {row.pen: row.evaluation.ranking for row in rows}
    charts = {
        "roc": Chart(roc_figure(curves), points("false_positive_rate", "recall")),
        "precision-recall": Chart(precision_recall_figure(curves), points("recall", "precision")),
    }
    methods = (each.method for each in evaluations)
    witness = next((favour(each) for each in methods if each.name == lead.key.rests_on), None)
    html = render("roc.html", rows=rows, lead=lead, seconds=seconds, code=RATES, witness=witness)
    return View(html, slider, cuts, charts)
