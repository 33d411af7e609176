import numpy as np
import pytest
from PIL import Image, ImageOps

from featcore import InputError, load_photo, match_pair
from featcore.images.coordinates import project
from featcore.images.masks import masked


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


def saved_mask(form, inside, scene):
    white, labels = np.uint8(255) * inside, np.uint8(inside * (1 + np.arange(440) // 90))
    if form == "palette":
        (picture := Image.fromarray(labels)).putpalette([9, 9, 200, 200, 0, 0, 0, 0, 9] * 3)
        return picture
    layers = {
        "alpha": [np.full_like(scene, 255), white],
        "cut out": [scene, white],
        "opaque": [white, np.full_like(white, 255)],
        "labels": [labels],
        "deep labels": [labels.astype(np.uint16) ** 4],
        "colours": [labels == 3, labels == 4, labels == 5],
    }[form]
    pixels = np.dstack(layers).squeeze()
    return Image.fromarray(np.uint8(128) * pixels if pixels.dtype == bool else pixels)


@pytest.mark.parametrize(
    "form", ["alpha", "cut out", "opaque", "labels", "deep labels", "colours", "palette"]
)
def test_a_mask_is_read_as_tools_save_it(scene, tmp_path, form):
    inside = np.zeros((320, 440), bool)
    inside[100:301, 200:401] = True
    saved_mask(form, inside, scene).save(tmp_path / "mask.png")
    assert np.array_equal(masked(load_photo(scene), tmp_path / "mask.png").mask, inside)


@pytest.mark.parametrize(
    ("bands", "cause"), [((0, 255), "transparent ground"), ((2,), "none is 0")]
)
def test_an_ambiguous_mask_is_refused(scene, bands, cause):
    mask = np.zeros((320, 440, len(bands)), np.uint8)
    mask[100:] = bands
    with pytest.raises(InputError, match=cause):
        masked(load_photo(scene), mask + (len(bands) == 1))


def test_masks_in_subfolders_go_to_their_own_photos(planar, tmp_path):
    for folder, photo in zip(("day", "night"), planar, strict=False):
        (tmp_path / "images" / folder).mkdir(parents=True)
        (tmp_path / "images" / folder / "1.png").write_bytes(photo.read_bytes())
    (tmp_path / "masks/day").mkdir(parents=True)
    Image.fromarray(np.tri(320, 440, dtype=bool)).save(tmp_path / "masks/day/1.png.png")
    photos, masks = sorted(tmp_path.glob("images/*/1.png")), tmp_path / "masks"
    found = match_pair(*photos, key="none", mask_a=masks, mask_b=masks).evaluation.matches
    assert (found.xy_a[:, 0] <= found.xy_a[:, 1] + 1).all()
    assert found.b.photo.mask is None
    with pytest.raises(InputError, match="holds no mask"):
        match_pair(*planar[:2], key="none", mask_a=masks)
