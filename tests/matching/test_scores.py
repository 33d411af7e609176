import json

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from skimage import data as photos

from featcore import match_pair
from featcore.matching.methods import METHODS
from featcore.matching.scores import consistency, fginn, ratio


@pytest.mark.parametrize("method", ["sift", "orb"])
def test_fginn_equals_its_definition(planar, method):
    matches = match_pair(
        *planar[:2], key="none", method=method, max_keypoints=700
    ).evaluation.matches
    a, b = matches.a.descriptors, matches.b.descriptors
    distances = np.bitwise_count(a[:, None] ^ b).sum(axis=2) if method == "orb" else cdist(a, b)
    rivals = np.where(cdist(matches.xy_b, matches.b.keypoints.xy) >= 10, distances, np.inf)
    np.testing.assert_allclose(fginn(matches), distances.min(axis=1) / rivals.min(axis=1))
    assert (fginn(matches) < ratio(matches)).any()


@pytest.mark.parametrize("method", [name for name, each in METHODS.items() if not each.needs])
def test_consistency_beats_the_ratio_on_a_scene_with_depth(motorcycle, method):
    plain, better = (
        1
        - match_pair(
            motorcycle.a, motorcycle.b, key=motorcycle.key, method=method, score=score
        ).average_precision
        for score in ("ratio", "consistency")
    )
    assert better <= (0.5 if method == "sift" else 0.75) * plain


@pytest.mark.slow
def test_consistency_halves_the_shortfall_on_oxford(data, featcore):

    out = featcore(
        "benchmark", data / "oxford", "--score", "ratio", "--score", "consistency", "--json"
    )[1]
    pairs = [each for each in json.loads(out)["pairs"] if each["correct"] >= 20]
    plain, better = (
        np.mean([1 - each["average_precision"] for each in pairs[start::2]]) for start in (0, 1)
    )
    assert len(pairs) == 38
    assert better <= plain / 3


@pytest.mark.parametrize("budget", [1, 2, 10, 4000])
def test_without_support_consistency_is_the_ratio(scene, budget):
    matches = match_pair(
        scene, photos.camera(), key="none", max_keypoints=budget
    ).evaluation.matches
    assert np.array_equal(consistency(matches), ratio(matches))


@pytest.mark.parametrize("score", METHODS["sift"].scores)
@pytest.mark.parametrize("method", ["sift", "harris-mops"])
def test_scores_stay_on_their_scale_for_odd_pairs(scene, score, method):
    board = np.kron(np.indices((12, 12)).sum(axis=0) % 2, np.full((16, 16), 255)).astype(np.uint8)
    for a, b in (
        (board, board),
        (scene, scene),
        (scene, board * 0),
        (board * 0, scene),
        (scene[:24], scene[:24]),
    ):
        evaluation = match_pair(a, b, key=np.eye(3), method=method, score=score).evaluation
        assert (
            (evaluation.ranking.scores >= 0) & (evaluation.ranking.scores <= evaluation.scale.top)
        ).all()
