import numpy as np
import pytest

from featcore import InputError, load_photo
from featcore.keys.kinds.clicked import key_from_clicks

SQUARE = np.array([[0.0, 0], [100, 0], [100, 100], [0, 100]])
B = load_photo(np.zeros((300, 300), np.uint8))


def test_a_misplaced_pair_has_the_largest_residual():
    xy_a = np.vstack([SQUARE, [[50, 40], [20, 70]]])
    xy_b = 2 * xy_a + 5
    assert key_from_clicks(xy_a, xy_b, B).errors(xy_a, xy_b).max() < 1e-4
    xy_b[4] += 10
    assert key_from_clicks(xy_a, xy_b, B).errors(xy_a, xy_b).argmax() == 4


@pytest.mark.parametrize(
    ("xy_b", "cause"),
    [
        (SQUARE[:3], "click 1 more"),
        (np.array([[0.0, 0], [50, 0], [100, 0], [0, 100]]), "in B lie on one line"),
        (SQUARE[[0, 1, 3, 2]], "mixed up"),
    ],
)
def test_pairs_that_fix_no_homography(xy_b, cause):
    with pytest.raises(InputError, match=cause):
        key_from_clicks(SQUARE[: len(xy_b)], xy_b, B)
