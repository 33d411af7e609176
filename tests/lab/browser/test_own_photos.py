import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.lab import serve
from featcore import match_pair
from featcore.evaluation.analysis.fit_error import fit_kept
from featcore.images.coordinates import project
from featcore.matching.fitting import Fitter


def test_two_dropped_photos_are_judged_and_kept_across_pages(visit, planar, tmp_path):
    a, b, key = planar
    named = {"name": "<b>*Фото* :smile: www.example.com.PNG", "buffer": a.read_bytes()}
    lab = visit()
    other = {"name": b.name, "buffer": b.read_bytes()}
    lab.upload("drop in both", *(each | {"mimeType": "image/png"} for each in (named, other)))
    expect(lab["key-kind"]).to_have_text("Estimated homography key")
    lab.expect_counts(match_pair(a, b))
    lab.upload("drop in both", key)
    expect(lab.page.get_by_text("key.txt is not a readable photo")).to_be_visible()

    lab.go_to("Photos")
    expect(lab.page.get_by_role("combobox", name="Photos")).to_have_value("Your own photos")
    expect(lab.page.locator(".name").first).to_contain_text(named["name"])
    caption = lab["stCaptionContainer"].first
    assert caption.inner_text().replace("\u2060", "") == f"A: {named['name']}"
    assert not caption.locator("a, em, b").count()
    lab.page.get_by_text("Swap A and B").click()
    expect(lab.page.locator(".name").first).to_contain_text("b.png")
    lab.go_to("Matching")
    lab.expect_counts(match_pair(b, a))
    expect(visit("/?sample=own", ready=".intro").page.get_by_text("Add two photos")).to_be_visible()


@pytest.mark.slow
def test_a_key_the_wrong_way_round_can_be_inverted(visit, planar):
    a, b, key = planar
    lab = visit("/photos")
    lab.upload("drop in both", b, a)
    expect(lab["key-kind"]).to_have_text("Estimated homography key")
    lab.choose("Answer key", "A file or pasted text")
    lab.upload("Key file", key)
    lab.page.get_by_role("button", name="Invert the key").click()
    expect(lab.page.get_by_text("Mended: it is inverted")).to_be_visible()
    pasted = lab.page.get_by_label("Or paste a matrix")
    pasted.fill("1 2 3\n2 4 6\n0 0 1")
    pasted.blur()
    expect(lab.page.get_by_text("singular")).to_be_visible()
    pasted.fill("1 0 99\n0 1 99\n0 0 1")
    pasted.blur()
    expect(lab.page.get_by_text("contradicts the photos")).to_be_visible()
    saved = np.loadtxt(lab.download("Download the key"))
    expected = np.linalg.inv(np.loadtxt(key))
    np.testing.assert_allclose(saved, expected / expected[2, 2])
    plain = lab.drawing(0)
    lab.page.get_by_label("Checkerboard").check()
    expect(lab.page.locator(".caption")).to_contain_text("Squares")
    lab.page.wait_for_timeout(300)
    assert lab.drawing(0) != plain


@pytest.mark.slow
def test_clicked_pairs_make_a_key(visit, scene, tmp_path):
    a, b, shift = (
        tmp_path / "a.png",
        tmp_path / "b.png",
        np.array([[1, 0, -40], [0, 1, -20], [0, 0, 1]]),
    )
    Image.fromarray(scene[:-20, :-40]).save(a)
    Image.fromarray(scene[20:, 40:]).save(b)
    lab = visit("/photos")
    lab.upload("drop in both", a, b)
    expect(lab["key-kind"]).to_have_text("Estimated homography key")
    lab.choose("Answer key", "Clicked pairs")
    expect(lab["clicks-verdict"]).to_contain_text("click 4 more")
    xy_a = np.array([[60.0, 40], [380, 40], [380, 280], [60, 280], [200, 150]])
    for here, there in zip(xy_a, project(shift, xy_a), strict=True):
        lab.page.mouse.click(*lab.on_photo(0, here, (400, 300)))
        lab.page.mouse.click(*lab.on_photo(1, there, (400, 300)))
    expect(lab["clicks"].locator("tbody tr")).to_have_count(5)
    lab.page.get_by_role("button", name="Undo").click()
    expect(lab["clicks"].locator("tbody tr")).to_have_count(4)
    np.testing.assert_allclose(np.loadtxt(lab.download("Download the key")), shift, atol=1.5)
    lab.page.reload()
    expect(lab["clicks"].locator("tbody tr")).to_have_count(4)
    lab.go_to("Matching")
    expect(lab["key-kind"]).to_have_text("Given homography key")
    assert float(lab["precision"].inner_text()[:-1]) > 95


@pytest.mark.slow
def test_one_photo_and_a_warp(visit, planar):
    lab = visit("/photos?sample=own", ready=".intro")
    lab.upload("drop in both", planar[0])
    expect(lab.page.get_by_text("Add a second photo")).to_be_visible()
    lab.choose("Answer key", "A warp of one photo")
    expect(lab.page.get_by_text("the key is exact")).to_be_visible()


@pytest.mark.parametrize("model", ["homography", "fundamental"])
def test_the_fit_follows_the_threshold(visit, motorcycle, model):
    evaluation = match_pair(motorcycle.a.pixels, motorcycle.b.pixels, key=motorcycle.key).evaluation
    lab = visit(f"/geometry?model={model}")
    for threshold in (0.75, 0.5):
        lab.type_threshold(threshold)
        inliers = fit_kept(evaluation, threshold, Fitter(model)).fit.inliers
        expect(lab["fit"]).to_contain_text(f"{inliers.sum()} inliers of {len(inliers)}")
        expect(lab.page.locator("[data-drawn]")).to_contain_text(f"{inliers.sum()} matches")
    expect(lab.page.locator(".mosaic img")).to_have_count(int(model == "homography"))
    lab.type_threshold(0.01)
    expect(lab["fit"]).to_have_text("No fit")


@pytest.mark.slow
def test_a_sample_downloads_on_request_but_not_behind_a_proxy(visit, mirror, planar, tmp_path):
    folder, url = mirror
    for number in (1, 2):
        Image.open(planar[number - 1]).save(folder / f"BarcelonaHarbour{number}.jpg")
    with serve(env={"FEATCORE_MIRROR": url, "FEATCORE_CACHE": str(tmp_path / "cache")}) as server:
        options = {"url": server.url, "ready": ".intro"}
        stranger = visit(
            "/?sample=barcelona", extra_http_headers={"X-Forwarded-For": "192.0.2.1"}, **options
        )
        expect(stranger.page.get_by_text("has not allowed downloads")).to_be_visible()
        lab = visit("/?sample=barcelona", **options)
        lab.page.get_by_role("button", name="Download this sample").click()
        expect(lab.page.locator("#verdicts")).to_contain_text("960 × 723")
        lab.page.get_by_text("Keypoints and size").click()
        expect(lab.page.get_by_role("switch", name="Distinct positions")).to_be_checked()


@pytest.mark.slow
def test_without_a_key_pages_say_unknown_and_offer_one(visit):
    lab = visit("/detection?key=none&max_size=400")
    expect(lab["kept-correct"]).to_have_text("–")
    lab.page.get_by_role("button", name="Get a key automatically").click()
    expect(lab["kept-correct"]).not_to_have_text("–")
    lab.go_to("Photos")
    lab.choose("Answer key", "Estimated: it has depth")
    expect(lab["key-kind"]).to_have_text("Estimated epipolar key")
    expect(lab.page.locator(".caption")).to_contain_text("Hatched")
    lab.go_to("Matching")
    expect(lab["trust"]).to_contain_text("fresh spots")
    assert "key='depth'" in lab["recipe"].inner_text()
    lab.go_to("Photos")
    lab.choose("Answer key", "None")
    lab.page.get_by_role("button", name="Click pairs").click()
    expect(lab["clicks-verdict"]).to_contain_text("click 4 more")
