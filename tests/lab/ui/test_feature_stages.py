import re

import numpy as np
import pytest

from featcore.evaluation.settings import Settings
from featcore.features.detectors.harris import HarrisDetector, Tensor
from featcore.features.table import DESCRIPTORS, DETECTORS
from featcore.images.photo import load_photo
from featcore.keys.kinds.answer_key import NoKey
from featcore.keys.pairs import Pair
from featcore.lab.live.descriptors import descriptor_panel
from featcore.lab.live.detection import stages_of
from featcore.lab.live.view import Pick, to_json
from featcore.lab.ui.state import feature_stages, stages
from featcore.matching.methods import choose_method
from featcore.plots.detection import decision_regions
from featcore.plots.maps import corner_and_edge


@pytest.mark.parametrize("name", DETECTORS)
@pytest.mark.parametrize("shape", [(1, 1), (8, 160), (120, 160)])
def test_every_stage_of_every_detector_has_a_view(scene, name, shape):
    photo = load_photo(scene[: shape[0], : shape[1]])
    pair, detector = Pair(photo, photo, NoKey()), DETECTORS[name]
    found = feature_stages.detection(pair, name, detector, Settings())
    for stage in stages_of(detector):
        view = feature_stages.detection_view(found, stage, 30)
        assert f'value="{stage}" data-control checked' in view.html
        assert "NaN" not in to_json([each.boundary for each in view.charts.values()])
    for pick in (None, Pick(1, 999, -5)):
        panel = feature_stages.spot_panel(pair, name, detector, Settings(), pick)
        assert ("Tensor" in panel.html) == isinstance(detector, HarrisDetector)
    assert detector.label in feature_stages.repeatability_view(pair, {}, Settings()).html


@pytest.mark.parametrize("name", DESCRIPTORS)
def test_every_descriptor_is_shown_beside_its_partner(name):
    pair = stages.sample("turned")
    evaluation = stages.evaluation(pair, choose_method(f"harris+{name}"), Settings())
    row = np.flatnonzero(evaluation.judgement.verdict == 0)[5]
    panel = descriptor_panel(evaluation, Pick(0, *evaluation.matches.xy_a[row]))
    assert panel.marks[1].xy == evaluation.matches.xy_b[row].tolist()
    assert panel.html.count("<img") >= 6


@pytest.mark.parametrize("measure", ["harris", "shi-tomasi", "harmonic"])
def test_the_drawn_boundary_is_where_the_response_is_one(measure):
    harris = HarrisDetector(measure=measure)
    corner_line = decision_regions(harris)["corner"].split()[:-1]
    larger, smaller = (
        10
        ** np.array(
            [point.split(",") for point in corner_line[len(corner_line) // 2 :][:20]], float
        ).T
    )
    response = corner_and_edge(harris, Tensor(larger, 0 * larger, smaller))[0]
    np.testing.assert_allclose(response, 1, rtol=0.06)


@pytest.mark.parametrize(("name", "slack"), [("fast", 0), ("sift", 0.12)])
def test_the_worked_formula_gives_opencvs_response(motorcycle, name, slack):
    detecting = motorcycle, name, DETECTORS[name], Settings()
    keypoints = feature_stages.detection(*detecting).keypoints[0][:200:10]
    for xy, response in zip(keypoints.xy, keypoints.response, strict=True):
        html = feature_stages.spot_panel(*detecting, Pick(0, *xy)).html
        assert float(re.search(r'"worked">([\d.]+)', html)[1]) == pytest.approx(response, rel=slack)
