import numpy as np
import pytest
from PIL import Image, ImageOps

from featcore import InputError, load_photo, match_pair
from featcore.images.coordinates import project


@pytest.mark.parametrize("method", ["sift", "orb", "mops"])
def test_the_whole_budget_is_spent_inside_the_mask(planar, tmp_path, method):
    mask = np.zeros((320, 440), np.uint8)
    mask[100:301, 200:401] = 1
    Image.fromarray(mask * 255).save(tmp_path / "mask.jpg")
    for source in (mask, tmp_path / "mask.jpg", "200,100, 400,100, 400,300, 200,300"):
        result = match_pair(
            *planar[:2], key=planar[2], method=method, mask_a=source, max_keypoints=100
        )
        found = result.evaluation.matches
        assert len(found.a) == 100
        assert (np.abs(found.xy_a - (300, 200)) <= 100.5).all()
        assert found.b.keypoints.xy[:, 0].min() < 100


@pytest.mark.parametrize(
    ("mask", "cause"),
    [(np.ones((9, 90)), "shape"), (np.zeros((32, 44)), "black"), ("1,2,3", "three")],
)
def test_a_faulty_mask_is_refused(planar, mask, cause):
    with pytest.raises(InputError, match=cause):
        match_pair(*planar[:2], key="none", mask_a=mask)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_stored_pixels_are_found_under_any_orientation(tmp_path, orientation):
    stored = np.arange(35, dtype=np.uint8).reshape(5, 7)
    image = Image.fromarray(stored)
    image.getexif()[0x112] = orientation
    image.save(tmp_path / "a.png", exif=image.getexif())
    photo = load_photo(tmp_path / "a.png")
    x, y = project(photo.to_stored, np.array([[1.0, 3]]))[0].astype(int)
    assert stored[y, x] == np.asarray(ImageOps.exif_transpose(image))[3, 1]
    assert photo.stored_size == (7, 5)
