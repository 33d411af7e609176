import csv

import numpy as np
import pytest

from featcore import InputError, load_photo, load_sample, match_pair
from featcore.evaluation.settings import Settings
from featcore.keys.answer_key import NoKey
from featcore.keys.pairs import Pair
from featcore.lab.exercises.answers import Answer, answers_csv
from featcore.lab.exercises.questions import Lab
from featcore.lab.exercises.worksheets import KINDS, STANDARD, read_worksheet
from featcore.lab.ui import stages

FORMAT_1 = """\
format = 1
title = "Übung 3"
[[exercise]]
kind = "loosen"
threshold = 0.7
note = "Think first."
[[exercise]]
kind = "question"
prompt = "Which is larger?"
options = ["d1", "d2"]
answer = "d2"
"""


def lab_for(pair):
    return Lab(pair, Settings(), stages.evaluation, stages.warped_pair)


@pytest.fixture(scope="module")
def pair():
    return load_sample("overlap")


def test_the_standard_worksheet_has_every_kind_and_all_can_be_posed(pair):
    tasks = read_worksheet(STANDARD.read_bytes(), "standard").tasks
    assert {task.kind for task in tasks} > set(KINDS)
    for question in (task.pose(lab_for(pair)) for task in tasks if task.kind in KINDS):
        assert question.is_right(question.answer)
        assert not question.is_right(
            "no" if question.options else question.answer + question.margin + 0.01
        )
        assert question.explanation


def test_answers_equal_counting_by_hand(pair):
    evaluation = match_pair(pair.a, pair.b, key=pair.key).evaluation
    ratio, correct = evaluation.scores, evaluation.judgement.verdict == 0
    nearest = np.argsort(evaluation.matches.neighbours.d1, kind="stable")[: (ratio < 0.75).sum()]
    gains = [np.histogram(ratio[each], np.arange(21) / 20)[0] for each in (correct, ~correct)]
    expected = {
        "first-incorrect": round(ratio[~correct].min(), 3),
        "loosen": (correct & (ratio >= 0.75) & (ratio < 0.8)).sum(),
        "distance-cut": (~correct[nearest]).sum(),
        "crossover": (np.flatnonzero(gains[0] > gains[1])[-1] + 1) / 20,
        "cross-check": round(100 * correct[evaluation.matches.neighbours.mutual].mean()),
        "operating-point": round(100 * (ratio[~correct] < 0.75).mean(), 1),
        "apply-the-test": "Rejects it",
        "corner-or-edge": "An edge",
    }
    assert {kind: KINDS[kind]().pose(lab_for(pair)).answer for kind in expected} == expected


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("side", [1, 90])
def test_unsuitable_photos_get_a_question_or_a_reason(scene, kind, side):
    photo = load_photo(scene[:side, :side])
    try:
        text = KINDS[kind]().pose(lab_for(Pair(photo, photo, NoKey()))).prompt
    except InputError as error:
        text = str(error)
    assert text.endswith((".", "?"))
    assert "nan" not in text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_format_1_worksheet_as_editors_save_it(encoding):
    sheet = read_worksheet(FORMAT_1.replace("\n", "\r\n").encode(encoding), "sheet")
    assert (sheet.title, sheet.tasks[0].content.threshold) == ("Übung 3", 0.7)
    assert sheet.tasks[1].content.is_right("d2")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("format = 1", "format = 2", "reads format 1"),
        ('"loosen"', '"losen"', "Exercise 1: kind must be one of"),
        ('"loosen"', "“loosen”", "straight quotes"),
        ("threshold", "treshold", "'treshold' is not one of"),
        ("0.7", "7", "from 0.3 to 0.95"),
        ("0.7", "[1, 2]", "must be one number"),
        ("0.7", "0x" + "f" * 5000, "must be one number"),
        ("threshold", "a." * 40_000 + "a", "full stops"),
        ("0.7", "0,7", "line 5"),
        ('answer = "d2"', 'answer = "d3"', "Exercise 2: answer must be one of"),
        ("[[exercise]]", "[[exercises]]", "'exercises' is not one of"),
    ],
    ids=lambda text: text[:20],
)
def test_mistakes_in_a_worksheet_are_named(old, new, cause):
    with pytest.raises(InputError, match=cause):
        read_worksheet(FORMAT_1.replace(old, new).encode(), "sheet")


def test_the_answers_file_keeps_text_as_text():
    task = read_worksheet(FORMAT_1.encode(), "sheet").tasks[1]
    answer = Answer("@sheet", 2, task, "+a.jpg and b.jpg", task.content, "d1")
    (row,) = csv.DictReader(answers_csv("=1+1", [answer]).lstrip("\ufeff").splitlines())
    assert (row["student"], row["worksheet"], row["photos"][:2]) == ("'=1+1", "'@sheet", "'+")
    assert (row["given"], row["answer"], row["mark"]) == ("d1", "d2", "wrong")
