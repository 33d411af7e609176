import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

NOISE = np.random.default_rng(0).integers(0, 256, (2, 200, 200), np.uint8)
BOARD = np.kron(np.indices((12, 12)).sum(axis=0) % 2, np.full((16, 16), 255)).astype(np.uint8)
PAIRS = {
    "one pixel and blank": (NOISE[0, :1, :1], 0 * NOISE[0]),
    "noise and a strip": (NOISE[0], np.tile(NOISE[1, :30], 3)),
    "identical checkerboards": (BOARD, BOARD),
}


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.slow
def test_every_page_shows_a_view_or_says_why_not(visit, tmp_path, name):
    paths = [tmp_path / "a.png", tmp_path / "b.png"]
    for pixels, path in zip(PAIRS[name], paths, strict=True):
        Image.fromarray(pixels).save(path)
    lab = visit("/?method=harris-mops&score=consistency&aim=geometry")
    lab.upload("drop in both", *paths)
    expect(lab.page.get_by_text("B: b.png")).to_be_visible()
    for title in ("Photos", "Detection", "Descriptors", "ROC", "Geometry", "Exercises", "Matching"):
        lab.go_to(title)
        lab.wait_until_idle(".featcore, [data-testid=stAlertContentWarning]")
        text = lab["stMain"].inner_text()
        assert not {"nan", "NaN", "inf", "undefined"} & set(text.split()), title
        expect(lab["stAlertContentError"]).to_have_count(0)
