"""Files in another tool's conventions: the page names the slip, and a click mends it."""

import numpy as np
import pytest
from playwright.sync_api import expect

from featcore import benchmark, match_pair
from featcore.images.coordinates import project
from tests.scenes import DENSE, dense_matches, write_model

pytestmark = pytest.mark.slow


def test_matches_from_stretched_copies(visit, planar, tmp_path):
    sizes, path = ((440, 320), (380, 290)), tmp_path / "day and night.npz"
    dense = dense_matches(lambda xy: project(np.loadtxt(planar[2]), xy), *sizes)
    np.savez(path, **DENSE["stretched"](*dense, *sizes))
    lab = visit(user_agent="Mozilla/5.0 (Windows NT 10.0; Win64; x64) Chrome/140.0")
    lab.upload("drop in both", *planar[:2])
    expect(lab["recipe"].first).to_contain_text("a.png")
    lab.page.get_by_text("Your own features or matches").click()
    lab.upload("Matched points", path)
    expect(lab.page.get_by_text("resized to 640 × 480")).to_be_visible()
    lab.page.get_by_role("button", name="Rescale it").click()
    expect(lab["kept-correct"]).to_have_text("300")
    expect(lab["recipe"].first).to_contain_text('--matches "day and night.npz" --mismatch mend')
    (size := lab.page.get_by_label("Matched at this size", exact=True)).fill("640 x 480")
    size.press("Enter")
    expect(lab["recipe"].first).to_contain_text('night.npz" --matched-size 640x480 ')
    expect(lab["kept-correct"]).to_have_text("300")

    lab.go_to("Benchmark")
    lab.choose("Pairs", "Several of your photos")
    lab.wait_until_idle()
    lab.page.get_by_role("button", name="Run the benchmark").click()
    expect(lab["rivals"]).to_contain_text("matches with the confidence above", timeout=60_000)
    lab.go_to("Matching")
    lab.page.get_by_text("Your own features or matches").click()
    lab.page.get_by_role("button", name="Remove day and night").click()
    lab.expect_counts(match_pair(*planar[:2]))


def test_a_set_in_opengls_axes(visit, hills, tmp_path):
    pytest.importorskip("poselib")
    write_model(tmp_path, axes=[1, -1, -1])
    lab = visit("/benchmark?set=uploads&methods=sift&scores=ratio")
    lab.upload("any cameras", *sorted(hills.glob("images/*")), *tmp_path.iterdir())
    expect(lab.page.get_by_text("a.png against b.png")).to_be_visible()
    lab.page.get_by_role("button", name="Run the benchmark").click()
    lab.page.get_by_role("button", name="Negate the axes").click()
    expect(lab["answer"]).to_contain_text("pose AUC at 5° of 0.9", timeout=60_000)
    assert lab.download("Matches for COLMAP").read_bytes().startswith(b"SQLite")


def test_a_report_shows_its_table_and_chart_in_a_notebook(visit, planar):
    report, lab = (
        benchmark(planar[0], sweep="blur", method="orb"),
        visit("about:blank", url=" ", ready="html"),
    )
    lab.page.set_content(report._repr_html_())
    frame = lab.page.frame_locator("iframe")
    expect(frame.get_by_test_id("overall")).to_contain_text(f"{report.overall()[0]['correct']:.0f}")
    expect(frame.locator("[data-chart=time] .point").first).to_be_attached()
