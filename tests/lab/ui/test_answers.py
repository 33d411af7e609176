"""Answers stay with their photos and their exercise, through files and edits of the worksheet."""

import csv
import io
from dataclasses import replace

import pytest
from PIL import Image

from featcore.lab.exercises.answers import Answer, answers_csv
from featcore.lab.exercises.filing import as_of, file_answers, new_among
from featcore.lab.exercises.worksheets import read_worksheet
from featcore.lab.ui import exercises
from featcore.lab.ui.state import session
from featcore.lab.ui.widgets import uploaders

SHEET = """title = "Week 3: teh ratio test"
[[exercise]]
kind = "harris-threshold"
[[exercise]]
kind = "question"
prompt = "Which is nevr the smaller?"
options = ["the nearest", "the secnod nearest"]
answer = "the secnod nearest"
explanation = "By defnition."
"""
INSERTED = '[[exercise]]\nkind = "turn"\n[[exercise]]\nkind = "harris'


def sheet(old="", new=""):
    return read_worksheet(SHEET.replace(old, new).encode(), "sheet")


def answers():
    (computed, written), title, ids = sheet().tasks, sheet().title, ("1-1", "2-2")
    right, prompt = written.content.answer, written.content.prompt
    return [
        Answer(title, 1, computed.kind, "a and b", "?", 3.0, 4, 1, "", ids, computed.parameters),
        Answer(title, 2, written.kind, "a and b", prompt, right, right, 0, "By defnition.", ids),
    ]


@pytest.mark.parametrize(
    ("old", "new", "numbers"),
    [
        ("teh", "the", [1, 2]),
        ("teh ratio test", "The ratio-test!", [1, 2]),
        ("3: teh", "3:", [1, 2]),
        ("nevr", "never", [1, 2]),
        ("secnod", "second", [1, 2]),
        ("defnition", "definition", [1, 2]),
        ('[[exercise]]\nkind = "harris', INSERTED, [2, 3]),
    ],
)
def test_an_edit_keeps_the_answers_and_their_rows(old, new, numbers):
    edited = sheet(old, new)
    assert list(file_answers(answers(), edited).values()) == numbers
    now = as_of(answers(), edited)
    assert [(each.number, each.is_right) for each in now] == [(n, True) for n in numbers]
    assert old not in answers_csv("", now)
    assert new_among(answers(), now, edited) == new_among(now, answers(), edited) == []


@pytest.mark.parametrize(
    ("old", "new", "numbers"),
    [
        ("Week 3", "Week 4", []),
        ("ratio test", "ratio plot", []),
        ("Which is nevr the smaller?", "Which do you like?", [1]),
        ('"harris-threshold"', '"harris-threshold"\nthreshold = 0.002', [2]),
    ],
)
def test_another_question_is_asked_anew_and_no_answer_is_lost(old, new, numbers):
    assert list(file_answers(answers(), sheet(old, new)).values()) == numbers
    assert as_of(answers(), sheet(old, new)) == answers()


def test_a_mended_solution_marks_anew():
    edited = sheet('answer = "the secnod nearest"', 'answer = "the nearest"')
    assert as_of(answers(), edited)[1].is_right is False


@pytest.mark.parametrize("columns", [None, 11], ids=["with digests", "as released"])
def test_a_file_s_answers_land_on_their_own_photos(scene, tmp_path, new_tab, monkeypatch, columns):
    def visit(shift):
        for name, left in (("a.png", shift), ("b.png", shift + 20)):
            Image.fromarray(scene[:200, left : left + 200]).save(tmp_path / name)
        uploaders.take_photos(tab.add(tmp_path / "a.png", tmp_path / "b.png"), 0)
        return exercises.answers_here(sheet())

    tab = new_tab()
    visit(0)
    for number, given in enumerate((3.0, "the nearest"), 1):
        monkeypatch.setattr(exercises, "_prediction", lambda *_, given=given: given)
        exercises.ask(sheet(), number, None)
    handed_in = exercises.answers_here(sheet())
    rows = csv.reader(io.StringIO(answers_csv("Zoë", session.record().answers)))
    with (tmp_path / "answers.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(row[:columns] for row in rows)

    tab = new_tab()
    for _ in range(2):
        exercises._take_answers(sheet(), tab.add(tmp_path / "answers.csv"))
        assert visit(200) == {}
        assert visit(0) == {
            n: replace(a, link="" if columns else a.link) for n, a in handed_in.items()
        }
    assert (len(session.record().answers), session.record().student) == (2, "Zoë")
    assert all(each.explanation for each in handed_in.values())
