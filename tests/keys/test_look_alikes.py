"""What must not pass for depth, or for a scene: noise, rows of text, and dust."""

import cv2
import numpy as np
import pytest
from skimage import data as photos

from featcore import load_photo, match_pair
from featcore.keys.estimation.estimate import estimate_key


def compressed(grey):
    return cv2.imdecode(cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, 2])[1], 0)


def noisy(grey):
    return (grey + np.random.default_rng(0).normal(0, 70, grey.shape)).clip(0, 255).astype("u1")


def blurred(grey):
    noise = np.random.default_rng(0).normal(0, 10, grey.shape)
    return (cv2.GaussianBlur(grey, (0, 0), 3.5) + noise).clip(0, 255).astype("u1")


@pytest.mark.parametrize("spoil", [compressed, noisy, blurred])
def test_a_spoilt_copy_is_flat(motorcycle, spoil):
    a, b = motorcycle.a.grey, spoil(motorcycle.a.grey)
    ours, true = match_pair(a, b), match_pair(a, b, key=np.eye(3))
    assert ours.key.kind == "homography"
    assert ours.precision == pytest.approx(true.precision, abs=0.03)


def test_noise_where_there_is_no_detail_is_not_depth(data):
    grey = cv2.imread(data / "hard/ministry/b.jpg", 0)
    lamps = cv2.resize(np.random.default_rng(5).random((9, 9)), grey.shape[::-1]) ** 3
    night = cv2.GaussianBlur(380 * (grey / 255) ** 1.8 * lamps, (0, 0), 1.5)
    night += np.random.default_rng(1).normal(0, 10, grey.shape)
    key = estimate_key(load_photo(grey[20:, 30:]), load_photo(night.clip(0, 255).astype("u1")))
    assert key.kind == "homography"


@pytest.mark.slow
def test_heavily_compressed_bikes_are_flat(data):
    a = cv2.imread(data / "oxford/bikes/img1.ppm", 0)
    ours, true = (match_pair(a, compressed(a), key=key) for key in (None, np.eye(3)))
    assert ours.key.kind == "homography"
    assert ours.precision == pytest.approx(true.precision, abs=0.03)


@pytest.fixture(scope="module")
def log():
    random, page = np.random.default_rng(0), np.full((60 * 20, 620), 255, np.uint8)
    for row in range(60):
        worker, batch = random.integers(9), random.integers(10_000)
        text = f"2026-10-07 12:00:{row:02} INFO worker {worker} processed batch {batch:04}"
        cv2.putText(page, text, (8, 20 * row + 15), 0, 0.5, 0, 1, cv2.LINE_AA)
    return page


@pytest.mark.parametrize("scroll", [60, 137, 280])
def test_a_scrolled_log_gets_its_scroll(log, scroll):
    a, b = log[:440], log[scroll : scroll + 440]
    ours, true = (match_pair(a, b, key=key) for key in (None, [[1, 0, 0], [0, 1, -scroll]]))
    assert (ours.key.kind, ours.kept_unjudged) == ("homography", 0)
    assert ours.precision == pytest.approx(true.precision, abs=0.005)


def test_two_pages_of_a_log_get_no_key(log):
    key = estimate_key(load_photo(log[:440]), load_photo(log[700:1140]))
    assert (key.kind, "pattern" in key.reason) == ("none", True)


def dusty(grey):
    random, shade = np.random.default_rng(1), np.zeros((450, 600), np.float32)
    for _ in range(150):
        centre, axes = random.integers((600, 450)).tolist(), random.integers(2, 7, 2).tolist()
        cv2.ellipse(shade, centre, axes, 0, 0, 360, random.uniform(0.3, 0.8), -1)
    light = 1 - cv2.GaussianBlur(shade, (0, 0), 1.5)
    return load_photo((cv2.resize(grey, (600, 450)) * light).astype(np.uint8))


def test_dust_on_the_sensor_is_no_scene():
    key = estimate_key(dusty(photos.moon()), dusty(photos.clock()))
    assert (key.kind, "dust" in key.reason) == ("none", True)


def test_dust_does_not_hide_the_scene(motorcycle):
    grey = motorcycle.a.grey
    key = estimate_key(dusty(grey[:450, :600]), dusty(grey[30:480, 100:700]))
    np.testing.assert_allclose(key.a_to_b, [[1, 0, -100], [0, 1, -30], [0, 0, 1]], atol=0.3)
