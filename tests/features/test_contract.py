"""The contract that every entry of the method table keeps."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

from featcore import InputError, match_pair
from featcore.evaluation.pipeline import find_features
from featcore.evaluation.settings import Settings
from featcore.images.photo import load_photo
from featcore.matching.methods import DESCRIPTORS, DETECTORS, METHODS, PARAMETERS, choose_method

PAIRINGS = [f"{detector}+{descriptor}" for detector in DETECTORS for descriptor in DESCRIPTORS]
NOISE = np.random.default_rng(0).integers(0, 256, (300, 300), np.uint8)
ODD_PHOTOS = [NOISE[:1, :1], NOISE[:1], NOISE[:, :2], NOISE[:15], NOISE[:70, :70], NOISE * 0]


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


@pytest.mark.parametrize("method", PAIRINGS)
def test_every_pairing_matches_a_shifted_photo(method, scene):
    shift = [[1, 0, -24], [0, 1, -16], [0, 0, 1]]
    result = match_pair(scene, scene[16:, 24:], key=shift, method=method, max_keypoints=400)
    assert result.kept_correct > 60
    assert result.precision > 0.85


@pytest.mark.parametrize("method", PAIRINGS)
def test_odd_photos_give_a_result(method):
    for pixels in ODD_PHOTOS:
        features = find_features(load_photo(pixels), choose_method(method), Settings())
        assert features.descriptors.shape[0] == len(features)
        assert features.descriptors.shape[1] > 0
        assert np.isfinite(features.descriptors).all()


@pytest.mark.parametrize("method", PAIRINGS)
def test_border_points_are_counted_not_lost(method, scene):
    photo, chosen = load_photo(scene), choose_method(method)
    features = find_features(photo, chosen, Settings(max_keypoints=300))
    considered = chosen.detector.shortlist(photo, 300)[: len(features) + features.dropped]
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


@pytest.mark.parametrize("name", PARAMETERS)
def test_every_parameter_works_at_both_ends(name, scene):
    owner, parameter = name.partition(".")[0], PARAMETERS[name]
    method = (
        f"{owner if owner in DETECTORS else 'sift'}+{owner if owner in DESCRIPTORS else 'sift'}"
    )
    for value in parameter.between or parameter.choices or (False, True):
        for pixels in (scene[:160, :200], NOISE[:3, :40]):
            features = find_features(
                load_photo(pixels), choose_method(method, {name: value}), Settings()
            )
            assert np.isfinite(features.descriptors).all()
            assert np.isfinite(features.keypoints.xy).all()


def test_rootsift_distance_is_the_hellinger_distance(scene):
    sift, root = (
        find_features(load_photo(scene), choose_method(name), Settings()).descriptors[:2]
        for name in ("sift", "rootsift")
    )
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
