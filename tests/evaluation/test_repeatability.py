import numpy as np
import pytest
from scipy.spatial.distance import cdist

from featcore.evaluation.repeatability import redetect
from featcore.features.detectors.harris import HarrisDetector
from featcore.images.coordinates import project
from featcore.samples.table import load_sample


@pytest.mark.parametrize("threshold", [1e-3, 0.02])
def test_counts_equal_detecting_again_at_that_threshold(threshold):
    pair = load_sample("overlap")
    a, b = (HarrisDetector().detect(photo, 4000) for photo in (pair.a, pair.b))
    counts = redetect(pair, a, b, 3).counts_above(a.response, b.response, np.array([threshold]))

    a, b = (HarrisDetector(threshold).detect(photo, 4000) for photo in (pair.a, pair.b))
    landed = project(pair.key.a_to_b, a.xy)
    landed = landed[((landed > -0.5) & (landed < np.array(pair.b.size) - 0.5)).all(axis=1)]
    assert counts == (len(landed), (cdist(landed, b.xy).min(axis=1) <= 3).sum())
    assert len(landed) < len(a)
