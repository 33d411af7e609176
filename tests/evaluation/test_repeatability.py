import numpy as np
import pytest
from scipy.spatial.distance import cdist

from featcore import match_pair
from featcore.evaluation.analysis.repeatability import redetect
from featcore.features.table import DETECTORS
from featcore.images.coordinates import project
from featcore.samples.table import load_sample


@pytest.mark.parametrize("name", ["harris", "orb"])
def test_counts_equal_pairing_up_by_hand_at_each_threshold(name):
    pair = load_sample("overlap")
    a, b = (DETECTORS[name].detect(photo, 900) for photo in (pair.a, pair.b))
    cuts = np.append(np.quantile(a.response, [0.8, 0.4]), -np.inf)
    found = redetect(pair, a, b, 3)
    counts = np.transpose(found.counts_above(a.response, b.response, cuts))

    def inside(xy, photo):
        return ((xy > -0.5) & (xy < np.array(photo.size) - 0.5)).all(axis=1)

    for cut, (possible, count) in zip(cuts, counts, strict=True):
        landed, xy_b = project(pair.key.a_to_b, a.xy[a.response > cut]), b.xy[b.response > cut]
        distances, pairs = cdist(landed[inside(landed, pair.b)], xy_b), 0
        shared = len(distances), inside(project(np.linalg.inv(pair.key.a_to_b), xy_b), pair.a).sum()
        while distances.min() <= 3:
            row, column = np.unravel_index(distances.argmin(), distances.shape)
            distances[row] = distances[:, column] = np.inf
            pairs += 1
        assert (possible, count) == (pytest.approx(min(shared), abs=3), pairs)
    assert (found.possible, found.count) == (possible, count)


def test_on_graf_harris_repeats_better_than_orb(data):
    a, b, key = (data / "oxford/graf" / name for name in ("img1.ppm", "img3.ppm", "H1to3p"))
    rates = []
    for method in ("orb", "harris-mops"):
        found = match_pair(a, b, key=key, method=method).evaluation
        keypoints = found.matches.a.keypoints, found.matches.b.keypoints
        rates.append(redetect(found.pair, *keypoints, 3).repeatability)
    assert rates == pytest.approx([0.61, 0.65], abs=0.01)
