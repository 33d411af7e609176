import csv

import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from featcore import InputError, load_photo, load_sample, match_pair
from featcore.evaluation.analysis.repeatability import redetect
from featcore.evaluation.settings import Settings
from featcore.images.warps import Warp
from featcore.keys.estimation.estimate import estimate_key
from featcore.keys.kinds.answer_key import NoKey
from featcore.keys.pairs import Pair, warped_pair
from featcore.lab.exercises.answers import Answer, answers_csv, read_answers
from featcore.lab.exercises.questions import Lab, Question
from featcore.lab.exercises.worksheets import KINDS, STANDARD, read_worksheet
from featcore.lab.ui.state import stages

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


def test_the_standard_worksheet_has_every_kind():
    tasks = read_worksheet(STANDARD.read_bytes(), "standard").tasks
    assert {task.kind for task in tasks} > set(KINDS)


def test_a_number_counts_within_its_margin():
    marks = [Question("?", 0.75, margin=0.05).is_right(each) for each in (0.69, 0.7, 0.8, 0.81)]
    assert marks == [False, True, True, False]


def redetected(result):
    """How many of A's keypoints land on one of B."""
    a, b = result.evaluation.matches.a, result.evaluation.matches.b
    landed = cv2.perspectiveTransform(a.keypoints.xy[None], result.key.a_to_b)[0]
    landed = landed[((landed >= -0.5) & (landed <= np.array(b.photo.size) - 0.5)).all(axis=1)]
    return (cdist(landed, b.keypoints.xy).min(axis=1) <= 3).sum()


def test_answers_on_features_equal_counting_by_hand(pair):
    def run(method, on=pair, **options):
        return match_pair(on.a, on.b, key=on.key, method=method, **options)

    turned = run("harris+ncc", warped_pair(pair.a, Warp(30)))
    dimmed = run("harris-window", warped_pair(pair.a, Warp(contrast=0.5, brightness=-20)))
    sift = run("sift").evaluation.matches
    expected = {
        "harris-threshold": run("harris-window", parameters={"harris.threshold": 0.01}).keypoints_a,
        "repeatability": round(
            100 * redetect(pair, sift.a.keypoints, sift.b.keypoints, 3).repeatability
        ),
        "turn": round(100 * turned.correct / redetected(turned)),
        "light": round(100 * dimmed.correct / redetected(dimmed)),
        "auc-alone": "ORB" if run("orb").correct > run("harris-mops").correct else "Harris + MOPS",
    }
    assert {kind: KINDS[kind]().pose(lab_for(pair)).answer for kind in expected} == expected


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


@pytest.mark.parametrize("kind", sorted(set(KINDS) - {"corner-or-edge"}))
def test_a_single_pixel_is_refused_for_its_lack_of_keypoints(scene, kind):
    photo = load_photo(scene[:1, :1])
    with pytest.raises(InputError, match="finds no usable keypoints in photo A"):
        KINDS[kind]().pose(lab_for(Pair(photo, photo, NoKey())))


def test_without_a_key_only_the_exercises_that_need_none_are_posed(pair):
    posed, refusals = set(), []
    for kind, exercise in KINDS.items():
        try:
            exercise().pose(lab_for(Pair(pair.a, pair.b, NoKey())))
            posed.add(kind)
        except InputError as error:
            refusals.append(str(error))
    assert posed == {"corner-or-edge", "harris-threshold", "turn", "light", "apply-the-test"}
    assert all("key" in each.replace("keypoints", "") for each in refusals)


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
    answer = Answer("@sheet", 2, task.kind, "+a.jpg and b.jpg", task.content.prompt, "d1", "d2")
    (row,) = csv.DictReader(answers_csv("=1+1", [answer]).lstrip("\ufeff").splitlines())
    assert (row["student"], row["worksheet"], row["photos"][:2]) == ("'=1+1", "'@sheet", "'+")
    assert (row["given"], row["answer"], row["mark"]) == ("d1", "d2", "wrong")
    assert read_answers(answers_csv("=1+1", [answer]).encode()) == ("=1+1", [answer])


def test_every_exercise_works_under_an_estimated_key_with_depth(motorcycle):
    a, b = motorcycle.a, motorcycle.b
    estimated = lab_for(Pair(a, b, estimate_key(a, b)))
    answers = {kind: exercise().pose(estimated).answer for kind, exercise in KINDS.items()}
    measured = KINDS["repeatability"]().pose(lab_for(motorcycle)).answer
    assert answers["repeatability"] == pytest.approx(measured, abs=5)
