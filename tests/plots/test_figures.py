import numpy as np
import plotly.graph_objects as go
import pytest

from featcore import match_pair
from featcore.plots.curves import precision_recall_figure, roc_figure
from featcore.plots.histogram import split_histogram
from featcore.plots.lines import Pen


@pytest.fixture(params=["ratio", "distance"])
def result(motorcycle, request):
    a, b = motorcycle.a.pixels, motorcycle.b.pixels
    return match_pair(a, b, key=motorcycle.key, score=request.param, max_keypoints=900)


def test_the_histogram_counts_every_match_once(result):
    correct, incorrect, unjudged = go.Figure(split_histogram(result.evaluation)).data
    assert (correct.customdata.sum(), incorrect.customdata.sum()) == (
        result.correct,
        result.incorrect,
    )
    assert unjudged.customdata.sum() == result.keypoints_a - result.correct - result.incorrect
    assert correct.y.min() >= 0 >= incorrect.y.max()


def test_the_drawn_curves_enclose_the_reported_areas(result):
    curves = {Pen("SIFT"): result.evaluation.ranking}
    roc = go.Figure(roc_figure(curves)).data[-1]
    assert np.trapezoid(roc.y, roc.x) == pytest.approx(result.roc_auc, abs=0.002)
    (line,) = go.Figure(precision_recall_figure(curves)).data
    assert np.trapezoid(line.y, line.x) == pytest.approx(result.average_precision, abs=0.01)
