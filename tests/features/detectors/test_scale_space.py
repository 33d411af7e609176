import numpy as np
from scipy.spatial import KDTree

from featcore.features.detectors import scale_space
from featcore.features.detectors.sift import SiftDetector
from featcore.images.photo import load_photo


def test_the_extrema_that_pass_both_tests_are_opencv_s_keypoints(scene):
    photo, sift = load_photo(scene), SiftDetector()
    extrema, keypoints = scale_space.find_extrema(photo), sift.detect(photo, 9999).distinct()
    passed = extrema.xy[(extrema.contrast > sift.threshold) & ~extrema.on_edge(sift.edge)]
    assert (KDTree(passed).query(keypoints.xy)[0] < 0.1).mean() > 0.98
    assert (KDTree(keypoints.xy).query(passed)[0] < 0.1).mean() > 0.98


def test_a_blob_is_strongest_on_the_level_of_its_size():
    y, x = np.mgrid[-80:80, -80:80]
    photo = load_photo(np.exp(-(x**2 + y**2) / (2 * 7.0**2)))
    peaks = [-scale_space.difference_of_gaussians(photo, level).min() for level in range(12)]
    assert 5.5 < scale_space.level_sigma(int(np.argmax(peaks))) < 7.5
