import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from featcore import match_pair
from featcore.images.coordinates import project
from featcore.images.photo import load_photo
from featcore.images.warps import Warp
from featcore.keys.pairs import warped_pair


@given(st.floats(-180, 180), st.floats(0.2, 3), st.floats(-70, 70), st.integers(20, 120))
def test_b_shows_no_padding(rotation, scale, perspective, width):
    pair = warped_pair(
        load_photo(np.zeros((60, width), np.uint8)), Warp(rotation, scale, perspective)
    )
    right, bottom = np.array(pair.b.size) - 1
    corners = np.array([[0, 0], [right, 0], [right, bottom], [0, bottom]], float)
    assert pair.a.contains(project(np.linalg.inv(pair.key.a_to_b), corners), -0.51).all()


def test_a_quarter_turn_is_numpy_s(scene):
    assert np.array_equal(warped_pair(load_photo(scene), Warp(90)).b.pixels, np.rot90(scene, -1))


def test_the_key_starts_from_original_pixels(scene):
    pair = warped_pair(load_photo(scene, max_size=330), Warp(20, 0.8, 20, noise=2, jpeg=80))
    assert match_pair(scene, pair.b.pixels, key=pair.key, tolerance=1).precision > 0.85
