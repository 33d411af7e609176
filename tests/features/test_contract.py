"""The contract that every entry of the method table keeps."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

from featcore import InputError, match_pair
from featcore.base.runner import Memo, Runner
from featcore.features.extractor import Budget
from featcore.features.pairing import shortlist
from featcore.features.table import DESCRIPTORS, DETECTORS
from featcore.images.photo import load_photo
from featcore.matching.methods import METHODS, PAIRINGS, PARAMETERS, choose_method

CLASSIC = {name: each for name, each in METHODS.items() if not each.needs}
EVERY_METHOD = CLASSIC | PAIRINGS
NOISE = np.random.default_rng(0).integers(0, 256, (300, 300), np.uint8)
ODD_PHOTOS = [NOISE[:1, :1], NOISE[:1], NOISE[:, :2], NOISE[:15], NOISE[:70, :70], NOISE * 0]


def features_of(pixels, method, parameters=None):
    return choose_method(method, parameters).extractor.extract(load_photo(pixels), Budget(4000))


@pytest.mark.parametrize("name", DETECTORS)
def test_detectors_respect_the_budget_best_first(name, scene):
    photo = load_photo(scene)
    found = DETECTORS[name].detect(photo, 150)
    assert 100 < len(found) <= 150
    assert found.response[:20].mean() > found.response[-20:].mean()
    assert (found.response > DETECTORS[name].threshold).all()
    assert photo.contains(found.xy).all()
    assert not found.xy.flags.writeable


@pytest.mark.parametrize("name", DETECTORS)
def test_positions_have_no_bias(name, scene):
    """An offset of the coordinates would show twice over between a photo and its half turn."""
    upright = DETECTORS[name].detect(load_photo(scene), 500)
    turned = DETECTORS[name].detect(load_photo(scene[::-1, ::-1]), 500)
    back = np.array([scene.shape[1], scene.shape[0]]) - 1 - turned.xy
    distance, partner = KDTree(back).query(upright.xy)
    close = distance < 2
    assert close.mean() > 0.6
    assert np.abs((back[partner] - upright.xy)[close].mean(axis=0)).max() < 0.1


@pytest.mark.parametrize("method", EVERY_METHOD)
def test_every_method_matches_a_shifted_photo(method, scene):
    shift = [[1, 0, -24], [0, 1, -16], [0, 0, 1]]
    result = match_pair(scene, scene[16:, 24:], key=shift, method=method, max_keypoints=400)
    assert result.kept_correct > 60
    assert result.precision > 0.85


@pytest.mark.parametrize("method", EVERY_METHOD)
def test_odd_photos_give_a_result(method):
    for pixels in ODD_PHOTOS:
        features = features_of(pixels, method)
        assert features.descriptors.shape[0] == len(features)
        assert features.descriptors.shape[1] > 0
        assert np.isfinite(features.descriptors).all()


@pytest.mark.parametrize("method", PAIRINGS)
def test_border_points_are_counted_not_lost(method, scene):
    photo, chosen = load_photo(scene), choose_method(method).extractor
    features = chosen.extract(photo, Budget(300))
    considered = shortlist(photo, chosen.detector, 300)[: len(features) + features.dropped]
    fits = photo.contains(considered.xy, chosen.descriptor.margin(considered))
    assert len(features) <= 300
    assert np.array_equal(considered.xy[fits], features.keypoints.xy)
    assert features.dropped == (~fits).sum()
    assert features.descriptors.any(axis=1).all()


@pytest.mark.parametrize("name", DESCRIPTORS)
def test_a_row_describes_its_own_keypoint(name, scene):
    photo, descriptor = load_photo(scene), DESCRIPTORS[name]
    found = replace(DETECTORS["sift"].detect(photo, 200), family="", native=None)
    found = found[photo.contains(found.xy, descriptor.margin(found))]
    forward, backward = descriptor.describe(photo, found), descriptor.describe(photo, found[::-1])
    np.testing.assert_allclose(forward, backward[::-1], atol=1e-5)


@pytest.mark.parametrize(
    "name", {n: 0 for each in EVERY_METHOD.values() for n in each.parameters()}
)
def test_every_parameter_works_at_both_ends(name, scene):
    parameter = PARAMETERS[name]
    method = next(each for each, entry in EVERY_METHOD.items() if name in entry.parameters())
    for value in parameter.between or parameter.choices or (False, True):
        for pixels in (scene[:160, :200], NOISE[:3, :40]):
            features = features_of(pixels, method, {name: value})
            assert np.isfinite(features.descriptors).all()
            assert np.isfinite(features.keypoints.xy).all()


def test_rootsift_distance_is_the_hellinger_distance(scene):
    sift, root = (features_of(scene, name).descriptors[:2] for name in ("sift", "rootsift"))
    p, q = sift / sift.sum(axis=1, keepdims=True)
    assert ((root[0] - root[1]) ** 2).sum() == pytest.approx(2 - 2 * np.sqrt(p * q).sum(), abs=1e-5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "surf"}, ", ".join(METHODS)),
        ({"parameters": {"sift.contrst": 1}}, "Unknown parameter"),
        ({"parameters": {"sift.threshold": "nan"}}, "from 0.005 to 0.2"),
        ({"parameters": {"orb.levels": 2}}, "has no parameter"),
        ({"max_keypoints": 0}, "whole number from 1"),
        ({"score": "best"}, "one of ratio"),
        ({"threshold": -1}, "0 or more"),
    ],
)
def test_bad_options_are_refused_by_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        match_pair(NOISE, NOISE, key=np.eye(3), **options)


@pytest.mark.parametrize("method", CLASSIC)
def test_extractors_keep_the_budget_and_run_the_same_as_stages(method, scene):
    photo, extractor = load_photo(scene), METHODS[method].extractor
    direct = extractor.extract(photo, Budget(50))
    staged = extractor.extract_with(Runner(Memo()), photo, Budget(50))
    assert 0 < len(direct) <= 50
    assert photo.contains(direct.keypoints.xy).all()
    assert np.array_equal(direct.descriptors, staged.descriptors)


@pytest.mark.parametrize("method", CLASSIC)
def test_matchers_give_a_row_a_keypoint_and_every_score_that_they_offer(method, scene):
    for a, b in ((scene, scene[16:, 24:]), (scene, scene * 0), (scene * 0, scene)):
        for score in METHODS[method].scores:
            result = match_pair(a, b, key="none", method=method, score=score, max_keypoints=200)
            matches, scores = result.evaluation.matches, result.evaluation.scores
            assert len(matches.xy_b) == len(scores) == result.keypoints_a
            assert np.array_equal(np.isfinite(matches.xy_b[:, 0]), matches.exists)
            assert (scores[matches.exists] <= result.evaluation.scale.top).all()
