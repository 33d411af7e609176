import re

import pytest
from playwright.sync_api import expect

from benchmarks.lab import serve
from featcore import InputError
from featcore.lab.exercises.answers import read_answers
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
        lab.wait_until_idle()
        lab.page.reload()
        lab.wait_until_idle()
        lab.go_to("Exercises")
        expect(lab.page.get_by_text("You said")).to_be_visible()
        expect(lab.page).not_to_have_url(re.compile("key=warp"))

        sheet.write_text(f'{sheet.read_text()}note = "A later note"\n')
        lab.page.reload()
        expect(lab.page.get_by_text("A later note")).to_be_visible()
        expect(lab.page.get_by_text("You said")).to_be_visible()

        sheet.write_text('title = "Edited"\n[[exercise]]\nkind = "loosen"\n')
        expect(visit("/exercises", url=server.url).page.get_by_text("Edited")).to_be_visible()


def test_a_faulty_hosted_worksheet_stops_the_start(tmp_path, monkeypatch):
    (tmp_path / "sheet.toml").write_text('[[exercise]]\nkind = "nonsense"\n')
    monkeypatch.setenv("FEATCORE_WORKSHEET", str(tmp_path / "sheet.toml"))
    monkeypatch.setattr(exercises, "_last_good", [])
    with pytest.raises(InputError, match="kind must be"):
        exercises.hosts_worksheet()


@pytest.mark.slow
def test_the_keyboard_alone_does_the_whole_worksheet(visit):
    lab = visit("/exercises?sample=turned&max_size=400")
    keyboard, focused = lab.page.keyboard, lab.page.locator(":focus")
    question = lab.page.locator(".st-key-question")

    def tab_to(target):
        for _ in range(80):
            if focused.and_(target).count():
                return
            keyboard.press("Tab")
        pytest.fail("Tab does not reach it")

    count = len(exercises.hosts_worksheet().tasks)
    for number in range(1, count + 1):
        expect(question).to_contain_text(re.compile(rf"^{number}\..*(Check|Hand in)", re.DOTALL))
        if number == 1:
            lab.wait_until_idle()
            tab_to(question.locator("input"))
        expect(question.locator(":is(input, textarea):focus")).to_be_attached()
        is_choice = lab["stRadio"].count()
        keyboard.press("ArrowDown" if is_choice else "1")
        if is_choice and number == 1:  # an option that is chosen outlasts a reload
            chosen = question.locator(":checked").get_attribute("value")
            lab.page.reload()
            expect(question.locator(":checked")).to_have_attribute("value", chosen)
            tab_to(question.locator("input"))
        keyboard.press("Tab")
        keyboard.press("Enter")
        expect(question).to_contain_text(re.compile("You said|Your answer:"))
        if number < count:
            expect(focused).to_contain_text("Next exercise")
            keyboard.press("Enter")
    tab_to(lab.page.get_by_role("button", name="Download my answers"))
    with lab.page.expect_download() as download:
        keyboard.press("Enter")
    assert len(read_answers(download.value.path().read_bytes())[1]) == count
