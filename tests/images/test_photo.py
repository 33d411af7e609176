import io
import struct
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageOps

from featcore import InputError, load_image
from featcore.images.photo import load_photo, read_photo

pillow_heif.register_heif_opener()  # for saving


def reread(image, file_format, max_size=None, **options):
    file = io.BytesIO()
    image.save(file, file_format, **options)
    return read_photo(file, "photo", max_size)


def difference(a, b):
    return np.abs(a.astype(float) - b).mean()


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_in_every_format(scene, file_format, orientation, tmp_path):
    image, exif = Image.fromarray(scene[:64, :96]), Image.Exif()
    exif[0x0112] = orientation
    image.save(tmp_path / "photo", file_format, exif=exif.tobytes())
    image.save(tmp_path / "oracle.png", exif=exif)
    expected = ImageOps.exif_transpose(Image.open(tmp_path / "oracle.png"))
    assert difference(load_image(tmp_path / "photo"), np.asarray(expected)) < 8
    assert load_photo(tmp_path / "photo", 48).original_size == expected.size


@pytest.mark.parametrize("suffix", ["png", "tif", "pnm"])
@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("gain", [1, 4, 16, 257])
def test_sixteen_bits_keep_their_detail(scene, tmp_path, suffix, colour, gain):
    pixels = cv2.normalize(scene if colour else scene[..., 1], None, 0, 255, cv2.NORM_MINMAX)
    stored = pixels[..., ::-1] if colour else pixels
    cv2.imwrite(tmp_path / f"deep.{suffix}", stored.astype(np.uint16) * gain)
    assert difference(load_photo(tmp_path / f"deep.{suffix}").pixels, pixels) < 0.1


@pytest.mark.parametrize("gain", [1 / 255, 1, 1e-6, 1e6])
def test_floats_in_any_range(scene, gain):
    grey = cv2.normalize(scene[..., 1], None, 0, 255, cv2.NORM_MINMAX)
    values = grey.astype(np.float32) * gain
    values[0, 0] = np.nan
    assert difference(reread(Image.fromarray(values), "TIFF").pixels, grey) < 0.1


def test_what_alpha_hides_stays_hidden(scene):
    image = Image.fromarray(scene)
    image.putalpha(0)
    assert (reread(image, "PNG").pixels == 255).all()


@pytest.mark.parametrize(("mode", "options"), [("CMYK", {}), ("RGB", {"progressive": True})])
def test_kinds_of_jpeg(scene, mode, options):
    photo = reread(Image.fromarray(scene).convert(mode), "JPEG", quality=95, **options)
    assert difference(photo.pixels, scene) < 4


@pytest.mark.parametrize("file_format", ["JPEG", "PNG"])
def test_a_working_copy_keeps_the_geometry(file_format):
    y, x = np.mgrid[:1203, :1605]
    blob = 255 * np.exp(-((x - 1450.0) ** 2 + (y - 1050.0) ** 2) / 1500)
    photo = reread(Image.fromarray(blob.round().astype(np.uint8)), file_format, max_size=190)
    moments = cv2.moments(photo.pixels)
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    assert photo.size == (190, 142)
    np.testing.assert_allclose(photo.to_original(centre), [1450, 1050], atol=0.4)


@pytest.mark.parametrize("side", [9000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    with pytest.raises(InputError, match="megapixels"):
        read_photo(io.BytesIO(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT")), "huge.png")


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "HEIF"])
def test_a_file_cut_short_is_named(scene, file_format):
    file = io.BytesIO()
    Image.fromarray(scene).save(file, file_format)
    with pytest.raises(InputError, match=r"holiday is (damaged|not a readable)"):
        read_photo(io.BytesIO(file.getvalue()[: file.tell() // 2]), "holiday")


@pytest.mark.parametrize("array", [np.ones(5), np.ones((0, 4)), np.ones((3, 9, 9)), None])
def test_arrays_that_are_no_photo(array):
    with pytest.raises(InputError, match="shape"):
        load_photo(array)


def test_photos_are_equal_by_content(scene):
    changed = scene.copy()
    changed[100, 100, 0] ^= 1
    assert load_photo(scene) == load_photo(scene.copy()) != load_photo(changed)


def test_every_real_image_loads_with_its_detail(data):
    suffixes = {".jpg", ".png", ".ppm", ".pgm", ".tif", ".tiff", ".webp"}
    paths = [path for path in data.rglob("*") if path.suffix in suffixes]
    assert len(paths) > 100
    for path in paths:
        pixels = load_image(path, 400)
        assert pixels.dtype == np.uint8
        if path.parent.parent.name == "hard":  # some of these really are dim
            assert np.ptp(pixels) > 0.6 * np.ptp(cv2.imread(path)), path
        else:
            assert pixels.size <= 12 or np.ptp(pixels) > 100, path


def test_real_exif_orientations_agree(data):
    upright, *others = (load_image(path, 300) for path in sorted(data.glob("exif-*/*.jpg")))
    assert len(others) == 8
    assert all(difference(each, upright) < 3 for each in others)


@pytest.mark.parametrize(
    ("dtype", "gain"), [("f4", 1 / 255), ("f8", 1 / 255), ("u2", 16), ("u1", 1)]
)
@pytest.mark.parametrize("orientation", [1, 6])
def test_colour_tiffs_of_any_depth(scene, tmp_path, dtype, gain, orientation):
    pixels = cv2.normalize(scene, None, 0, 255, cv2.NORM_MINMAX)
    stored = np.rot90(pixels, int(orientation == 6)).astype(dtype) * gain
    tags = [(274, "H", 1, orientation)]
    tifffile.imwrite(tmp_path / "ФОТО 写真.TIF", stored, photometric="rgb", extratags=tags)
    photo = load_photo(tmp_path / "ФОТО 写真.TIF")
    assert photo.original_size == photo.size
    assert difference(photo.pixels, pixels) < 0.1


def test_a_200_megapixel_jpeg_is_decoded_small():
    photo = reread(Image.new("L", (16320, 12288), 90), "JPEG", max_size=1280)
    assert (photo.size, photo.original_size) == ((1280, 964), (16320, 12288))
    assert Image.MAX_IMAGE_PIXELS < 10**8


def as_tiff(pixels, name="odd.tif", keep=None, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, pixels, **options)
    return read_photo(io.BytesIO(file.getvalue()[:keep]), name).pixels


@pytest.mark.parametrize(("dtype", "gain"), [("u1", 1), ("u2", 257), ("f2", 1 / 255), ("f4", 1)])
def test_tiffs_in_any_layout_and_compression(scene, dtype, gain):
    rgb = cv2.normalize(scene, None, 0, 255, cv2.NORM_MINMAX)
    stored, grey = (
        rgb.astype(dtype) * gain,
        cv2.normalize(rgb[..., 1], None, 0, 255, cv2.NORM_MINMAX),
    )
    infrared = np.dstack([stored, stored[::-1, :, 0] / 4]).astype(dtype)
    forms = [
        as_tiff(infrared, photometric="rgb", extrasamples=["unspecified"]),
        as_tiff(infrared, photometric="minisblack", planarconfig="contig"),
        as_tiff(np.moveaxis(stored, 2, 0), photometric="rgb", planarconfig="separate"),
        *(as_tiff(stored, photometric="rgb", compression=each) for each in ("zstd", "lzma", "lzw")),
    ]
    assert max(difference(each, rgb) for each in forms) < 0.1
    inverted = as_tiff((255 - grey).astype(dtype) * gain, photometric="miniswhite")
    assert difference(inverted, grey) < 0.1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"keep": 5000}, "damaged"),
        ({"keep": 0}, "is empty"),
        ({"name": "DSC_1.NEF"}, "camera RAW"),
        ({"extratags": [(50706, "B", 4, (1, 4, 0, 0))]}, "camera RAW"),
    ],
)
def test_files_that_would_come_out_wrong_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        as_tiff(np.ones((90, 90), "f4"), **options)


@pytest.mark.parametrize(
    ("dtype", "offset", "odd"),
    [
        ("u2", 30_000, 0),
        ("u2", 0, 65_535),
        ("i2", 100, -32_768),
        ("f4", 20, -9999),
        ("f4", 0, -3e38),
    ],
)
@pytest.mark.parametrize("rows", [1, 100])
def test_dead_pixels_and_no_data_leave_the_rest_its_contrast(scene, dtype, offset, odd, rows):
    grey = cv2.normalize(scene[..., 1], None, 0, 255, cv2.NORM_MINMAX)
    values = grey.astype(dtype) * 4 + offset
    values[:rows, : rows**2] = odd
    assert difference(as_tiff(values)[rows:], grey[rows:]) < 2


@pytest.mark.parametrize(
    ("mode", "suffix"), [("RGB", "jpg"), ("CMYK", "jpg"), ("P", "png"), ("RGB", "tif")]
)
def test_a_pillow_image_equals_its_file(scene, tmp_path, mode, suffix):
    exif, path = Image.Exif(), tmp_path / f"turned.{suffix}"
    exif[0x0112] = 6
    Image.fromarray(scene).convert(mode).save(path, exif=exif)
    with Image.open(path) as image:
        assert load_photo(image) == load_photo(path)
        assert load_photo(image.copy()).digest == load_photo(path).digest
