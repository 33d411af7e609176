"""Files and links that the releases made or took. They open in every later one."""

import csv
import json
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
import skimage

from featcore import load_photo, match_pair
from featcore.evaluation.export.text import matches_csv
from featcore.lab.exercises.answers import Answer, answers_csv, read_answers
from featcore.lab.exercises.filing import as_of
from featcore.lab.exercises.worksheets import read_worksheet
from featcore.lab.ui.state.links import address, from_address
from featcore.lab.ui.state.record import Given, Record
from featcore.lab.ui.state.saved import restore, to_text
from featcore.lab.ui.state.uploads import File, Uploads

FOLDER = Path(__file__).with_name("released")


@pytest.fixture(scope="module")
def photos():
    photo = load_photo(skimage.data.coffee()[100:220, 200:360])
    return photo, load_photo(photo.pixels[:, 8:])


@pytest.mark.parametrize(
    ("name", "kind"),
    [("a_to_b.txt", "homography"), ("key.json", "epipolar"), ("disparity.npy", "disparity")],
)
def test_key_downloads(photos, name, kind):
    result = match_pair(*photos, key=FOLDER / name, line_only=True)
    assert result.key.kind == kind
    assert result.kept_correct == result.kept == 10


@pytest.mark.parametrize("name", ["features.npz", "features.csv"])
def test_feature_files(photos, name):
    result = match_pair(*photos, key=FOLDER / "a_to_b.txt", features=FOLDER / name)
    assert (result.keypoints_a, result.kept_correct) == (3, 3)


def test_match_csvs_keep_their_columns(photos):
    old, new = (
        list(csv.DictReader(text.splitlines()))
        for text in (
            (FOLDER / "matches.csv").read_text(),
            matches_csv(match_pair(*photos, key=FOLDER / "a_to_b.txt", max_keypoints=10)),
        )
    )
    assert list(new[0])[: len(old[0])] == list(old[0])
    assert [row["verdict"] for row in new] == [row["verdict"] for row in old]


def test_a_key_with_anchors_and_a_match_csv_with_indices():
    left, right, _ = skimage.data.stereo_motorcycle()
    photos, key = (left[150:310, 250:490], right[150:310, 210:450]), FOLDER / "key-2.json"
    result = match_pair(*photos, key=key, matches=FOLDER / "matches-indexed.csv")
    old, new = (
        [(row["x_a"], row["y_b"], row["verdict"]) for row in csv.DictReader(text.splitlines())]
        for text in ((FOLDER / "matches-indexed.csv").read_text(), matches_csv(result))
    )
    assert (len(new), new) == (12, old)
    written, saved = json.loads(result.key.write()), json.loads(key.read_text())
    assert all(written[part] == saved[part] for part in ("curves", "anchors", "exceptions"))


def test_the_browser_s_record_of_a_tab():
    record, uploads, text = Record(), Uploads(), (FOLDER / "tab.json").read_text()
    assert restore(record, uploads, text) == []
    record.choices["sample"] = "own"
    a, b = File("a.jpg", "1-3904355907"), File("Zoë.jpg", "2-3048086446")
    assert (record.photos, record.photo_set, record.student) == ((a, b), (b, a), "Zoë")
    assert (record.worksheet.name, record.set_files["cameras"][0].name) == ("w.toml", "pairs.txt")
    key, features = record.pair.given["key"], record.pair.given["features"]
    assert (uploads.content(key.files[0]), key.mismatch) == (b"1 0 -8\n0 1 0\n0 0 1", "mend")
    assert features == Given((File("f.npz", "1-1993550816"),), "ignore", is_reversed=True)
    assert (record.pair.clicks, record.pair.regions) == ((((1, 2),), ((3, 4),)), (((5, 6),), ()))
    assert record.answers == [Answer(**each) for each in json.loads(text)["answers"]]
    assert restore(again := Record(record.choices), Uploads(), to_text(record)) == []
    assert again == record


def test_worksheets_and_answers():
    sheet = read_worksheet((FOLDER / "worksheet.toml").read_bytes(), "worksheet.toml")
    student, (answer,) = read_answers((FOLDER / "answers.csv").read_bytes())
    assert (student, answer.prompt, answer.is_right) == (
        "Zoë",
        sheet.tasks[1].content.prompt,
        False,
    )
    written = answers_csv(student, as_of([answer], sheet)).splitlines()
    for new, old in zip(
        written, (FOLDER / "answers.csv").read_text("utf-8").splitlines(), strict=True
    ):
        assert new.startswith(f"{old},")
    assert sheet.tasks[1].content.explanation in written[1]


def test_links():
    for link in (FOLDER / "links.txt").read_text().split():
        query = dict(parse_qsl(link))
        record, notices = from_address(query)
        assert (notices, dict(parse_qsl(address(record)))) == ([], query)
