import re

import pytest
from playwright.sync_api import expect

from benchmarks.lab import serve
from featcore import InputError
from featcore.lab.ui import exercises


def answer_and_look(lab):
    """The question and its explanation."""
    if lab["stRadio"].count():
        lab["stRadio"].locator("label:has(input)").first.click()
    else:
        lab.page.get_by_label("Your prediction").fill("1")
    lab.page.get_by_role("button", name="Check").click()
    expect(lab.page.get_by_text("You said")).to_be_visible()
    lab.wait_until_idle()
    text = lab["stMain"].inner_text()
    lab.page.get_by_role("button", name="See for yourself").click()
    return text


@pytest.mark.slow
def test_see_for_yourself_shows_the_question_s_numbers(visit, tmp_path):
    kinds = ("corner-or-edge", "harris-threshold", "apply-the-test", "operating-point", "turn")
    sheet = tmp_path / "sheet.toml"
    sheet.write_text("".join(f'[[exercise]]\nkind = "{kind}"\n' for kind in kinds))
    with serve(env={"FEATCORE_WORKSHEET": str(sheet)}) as server:
        lab = visit("/exercises?method=orb&mutual=on", url=server.url)

        def see(pattern):
            lab.wait_until_idle()
            return re.search(pattern, answer_and_look(lab)).groups()

        def go_on():
            lab.go_to("Exercises")
            lab.wait_until_idle()
            lab.page.get_by_role("button", name="Next exercise").click()

        expected = ", ".join(see(r"eigenvalues (\S+) and (\d+\.\d)"))
        expect(lab["eigenvalues"]).to_have_text(expected)
        go_on()
        (corners,) = see(r"The answer:\W+(\d+)")
        expect(lab["kept"]).to_have_text(corners)
        go_on()
        (ratio,) = see(r"d1 ÷ d2 = (\d\.\d+)")
        expect(lab.page.locator(".featcore").first).to_contain_text(ratio)
        expect(lab["verdict"]).to_be_visible()
        go_on()
        correct, incorrect = see(r"keeps (\d+) and (\d+)")
        expect(lab["kept-correct"]).to_have_text(correct)
        expect(lab["kept-incorrect"]).to_have_text(incorrect)
        go_on()
        see("turned by")
        expect(lab.page).to_have_url(re.compile("key=warp"))
        lab.go_to("Exercises")
        expect(lab.page.get_by_text("You said")).to_be_visible()

        sheet.write_text('title = "Edited"\n[[exercise]]\nkind = "loosen"\n')
        expect(visit("/exercises", url=server.url).page.get_by_text("Edited")).to_be_visible()


def test_a_faulty_hosted_worksheet_stops_the_start(tmp_path, monkeypatch):
    (tmp_path / "sheet.toml").write_text('[[exercise]]\nkind = "nonsense"\n')
    monkeypatch.setenv("FEATCORE_WORKSHEET", str(tmp_path / "sheet.toml"))
    monkeypatch.setattr(exercises, "_last_good", [])
    with pytest.raises(InputError, match="kind must be"):
        exercises.hosts_worksheet()
