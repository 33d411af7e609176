"""Whatever a visitor does, a new session shows the same, and each pair keeps what is its own."""

import json
from contextlib import suppress
from functools import cache

import cv2
import numpy as np
import pytest
import streamlit
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from PIL import Image

from featcore import InputError, match_pair
from featcore.evaluation.own_methods import OwnFeatures
from featcore.lab.exercises.answers import answers_csv
from featcore.lab.ui import detours, exercises
from featcore.lab.ui.benchmark import runs
from featcore.lab.ui.benchmark.uploading import take_set
from featcore.lab.ui.state import session
from featcore.lab.ui.state.catalogue import CONTROLS
from featcore.lab.ui.widgets import uploaders

SHIFTS = (0, 8, 20, 33)
PAIRS = st.permutations(range(len(SHIFTS))).map(lambda order: tuple(order[:2]))
REGIONS = ("10,10,150,12,140,110,15,100", "60,5,170,5,170,125")
SHEET = """[[exercise]]
kind = "turn"
[[exercise]]
kind = "question"
prompt = "Why?"
"""
COUNTS = ("keypoints_a", "keypoints_b", "correct", "kept", "kept_correct")


@pytest.fixture(scope="module")
def folder(scene, tmp_path_factory):
    """Four photos, and for each two a key and features. Keys are 2 px off, unlike estimates."""
    folder, found = tmp_path_factory.mktemp("work"), []
    for n, shift in enumerate(SHIFTS):
        pixels = cv2.resize(scene[60:260, 40 + 2 * shift :][:, :270], (180, 133))
        Image.fromarray(pixels).save(folder / f"{n}.png")
        points, rows = cv2.SIFT.create(60).detectAndCompute(pixels, None)
        found.append((cv2.KeyPoint.convert(points), rows))
    for a, b in np.ndindex(4, 4):
        shift = (SHIFTS[a] - SHIFTS[b]) * 4 / 3
        np.savetxt(folder / f"{a}{b}.txt", [[1, 0, shift + 2], [0, 1, 0], [0, 0, 1]])
        names = ("keypoints_a", "descriptors_a", "keypoints_b", "descriptors_b")
        np.savez(folder / f"{a}{b}.npz", **dict(zip(names, found[a] + found[b], strict=True)))
    (folder / "sheet.toml").write_text(SHEET)
    return folder


def counts(result):
    return [result.summary()[name] for name in COUNTS]


def shown_counts():
    evaluation = session.evaluation()
    return counts(evaluation.at(session.choices().threshold(evaluation)))


def draw(region, side=0):
    corners = np.array(region.split(","), float).reshape(-1, 2)
    session.set_region(np.insert(corners, 0, side, axis=1))


def answer(number, given):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(exercises, "_prediction", lambda question, _: given)
        sheet = exercises.worksheet()
        exercises.ask(sheet, number, exercises.answers_here(sheet).get(number))


def run_benchmark():
    runs.ask_to_start()
    runs.start_if_asked()
    return runs.shown()


def screen():
    record, sheet = session.record(), exercises.worksheet()
    run = runs.shown() if record.results else None
    return {
        "choices": {name: record.choices[name] for name in CONTROLS},
        "drawn": record.pair,
        "counts": shown_counts(),
        "code": session.code(session.pair().key),
        "answers": exercises.answers_here(sheet),
        "file": answers_csv(record.student, record.answers),
        "results": run and (run.report().pairs, run.description, run.asked == runs.question()),
    }


def visitor(folder, new_tab):
    @cache
    def expected(pair, has_key, region, method, mutual):
        a, b = pair
        options = {"features": folder / f"{a}{b}.npz"} if method == "own" else {"method": method}
        key = folder / f"{a}{b}.txt" if has_key else None
        photos = folder / f"{a}.png", folder / f"{b}.png"
        return counts(match_pair(*photos, key=key, mask_a=region, mutual=mutual, **options))

    class Visitor(RuleBasedStateMachine):
        """Beside the lab it keeps plain notes of what each pair was given, for the library."""

        @initialize(pair=PAIRS)
        def arrive(self, pair):
            self.tab, self.keys, self.regions = (
                new_tab("set=uploads&methods=orb&scores=ratio"),
                set(),
                {},
            )
            exercises._take_worksheet(self.tab.add(folder / "sheet.toml"))
            self.add_photos(pair)

        def is_at_pair(self):
            chosen = session.choices()
            return chosen["sample"] == "own" and not (chosen["swap"] or session.record().detour)

        @rule(pair=PAIRS)
        def add_photos(self, pair):
            self.pair = tuple(sorted(pair))
            uploaders.take_photos(self.tab.add(*(folder / f"{n}.png" for n in self.pair)), 0)
            self.go_to_exercises()

        @precondition(is_at_pair)
        @rule(is_pasted=st.booleans())
        def give_key(self, is_pasted):
            path = folder / "{}{}.txt".format(*self.pair)
            session.record().choose({"key": "file"})
            if is_pasted:
                uploaders.take_pasted_key(path.read_text())
            else:
                uploaders.take_key(self.tab.add(path))
            self.keys.add(self.pair)

        @precondition(is_at_pair)
        @rule(region=st.sampled_from(REGIONS))
        def draw_region(self, region):
            draw(region)
            self.regions[self.pair] = region

        @precondition(is_at_pair)
        @rule()
        def give_features(self):
            uploaders.take_own(OwnFeatures, self.tab.add(folder / "{}{}.npz".format(*self.pair)))

        @rule(
            change=st.sampled_from(
                [
                    *({name: value} for name in ("mutual", "swap") for value in (True, False)),
                    *({"method": name} for name in ("sift", "orb")),
                    {"sample": "own", "swap": False},
                    {"sample": "turned"},
                ]
            )
        )
        def choose(self, change):
            self.go_to_exercises()
            session.record().choose(change)

        @rule()
        def go_to_exercises(self):
            detours.come_back()

        @rule(number=st.integers(1, 2))
        def hand_in(self, number):
            self.go_to_exercises()
            self.tab.rerun()
            with suppress(InputError):  # these photos cannot carry the question
                answer(number, 1.0 if number == 1 else "Because")

        @rule()
        def see_for_yourself(self):
            self.hand_in(1)
            sheet, before = exercises.worksheet(), screen()
            with suppress(InputError, KeyError):  # a region has left too few keypoints to ask
                detours.set_out(before["answers"][1], lambda: exercises._question(sheet.tasks[0]))
            if session.record().detour:
                assert session.choices()["key"] == "warp"
                self.reload()
                self.go_to_exercises()
                self.tab.rerun()
                assert screen() == before

        @rule(photos=st.just(()) | PAIRS)
        def run_the_benchmark(self, photos):
            take_set(self.tab.add(*(folder / f"{n}.png" for n in photos)))
            self.tab.rerun()
            run_benchmark()

        @precondition(lambda _: session.record().results)
        @rule()
        def open_a_row(self):
            run = runs.shown()
            streamlit.session_state.notices = []
            with suppress(InputError):  # its photos have been replaced
                runs.open_row(run, 0)
                self.tab.rerun()
                has_other_region = streamlit.session_state.notices
                assert has_other_region or shown_counts() == [
                    run.report().pairs[0][n] for n in COUNTS
                ]

        @precondition(lambda self: self.is_at_pair() and not session.record().pair.given)
        @rule()
        def share_the_link_and_the_photos(self):
            link, sent = self.tab.address, shown_counts()
            other = new_tab(link)
            uploaders.take_photos(other.add(*(folder / f"{n}.png" for n in self.pair)), 0)
            assert shown_counts() == sent
            self.tab.open(link)

        @rule()
        def reload(self):
            self.tab.rerun()
            before = screen()
            self.tab.reload()
            assert screen() == before

        @invariant()
        def the_pair_has_its_own_counts(self):
            self.tab.rerun()
            assert self.tab.files.keys() == session.record().file_ids
            if self.is_at_pair():
                chosen, pair = session.choices(), self.pair
                notes = pair in self.keys, self.regions.get(pair)
                assert shown_counts() == expected(pair, *notes, chosen["method"], chosen["mutual"])

        def teardown(self):
            if hasattr(self, "tab"):
                self.reload()

    return Visitor


def test_any_sequence_of_actions(folder, new_tab):
    quick = settings(max_examples=10, stateful_step_count=20, phases=["generate"])
    run_state_machine_as_test(visitor(folder, new_tab), settings=quick)


def test_a_link_has_a_sample_s_region_and_clicks(new_tab):
    tab = new_tab("sample=turned&swap=on&key=clicked")
    draw("100,100,400,120,300,400", side=1)
    session.set_clicks(np.array([[9, 9], [400, 9], [400, 400], [9, 400]]).repeat(2, axis=0) / 1.01)
    sent, work = shown_counts(), session.record().pair
    new_tab(tab.address)
    assert (shown_counts(), session.record().pair) == (sent, work)


@pytest.mark.parametrize(
    "drawn", ["region_a=1,2,3", "region_b=x,y", "clicks_a=1,2", "region_a=nan,1"]
)
def test_a_damaged_region_in_a_link_is_named(new_tab, drawn):
    assert new_tab(f"method=orb&{drawn}").address == "method=orb"
    assert "A region, or clicks" in streamlit.session_state.notices[0]


def test_a_region_in_a_link_waits_for_its_own_photos(folder, new_tab):
    tab = new_tab()
    uploaders.take_photos(tab.add(folder / "0.png", folder / "1.png"), 0)
    draw(REGIONS[0])
    other = new_tab(tab.address)
    uploaders.take_photos(other.add(folder / "0.png", folder / "2.png"), 0)
    assert session.regions() == (None, None)


def test_coming_back_keeps_what_the_student_changed(folder, new_tab):
    tab = new_tab("sample=turned&method=orb&key=flat")
    exercises._take_worksheet(tab.add(folder / "sheet.toml"))
    answer(1, 1.0)
    task = exercises.worksheet().tasks[0]
    detours.set_out(session.record().answers[0], lambda: exercises._question(task))
    session.record().choose({"sample": "slanted", "projector": True})
    tab.reload()
    detours.come_back()
    assert set(tab.address.split("&")) == {"sample=slanted", "method=orb", "projector=on"}
    session.record().choose({"sample": "turned"})
    assert session.choices()["key"] == "flat"


def test_the_record_is_sent_when_it_changes(folder, new_tab):
    tab = new_tab()
    uploaders.take_photos(tab.add(folder / "0.png", folder / "1.png"), 0)
    before = tab.texts_sent
    for change in ({}, {"mutual": True}, {"method": "orb"}):
        session.record().choose(change)
        tab.rerun()
    assert tab.texts_sent == before + 1


def test_what_can_be_read_is_restored_and_the_rest_is_named(folder, new_tab):
    tab = new_tab()
    uploaders.take_photos(tab.add(folder / "0.png", folder / "1.png"), 0)
    exercises._take_worksheet(tab.add(folder / "sheet.toml"))
    answer(1, 1.0)
    answer(2, "Because")
    tab.rerun()
    whole, link, photos = tab.text, tab.address, session.record().photos
    damaged = json.loads(whole) | {"student": 7, "pairs": {"a|b": {"regions": 1}}}
    damaged["answers"][0]["given"] = "many"
    tab.text = json.dumps(damaged)
    tab.open(link)
    assert ([each.given for each in session.record().answers], session.record().photos) == (
        ["Because"],
        photos,
    )
    (notice,) = streamlit.session_state.notices
    assert all(each in notice for each in ("an answer", "your name", "of a pair"))
    tab.text = whole[:-9]
    tab.open(link)
    assert "any of it" in streamlit.session_state.notices[0]


def test_a_key_that_fits_a_region_only_is_doubted_without_it(scene, tmp_path, new_tab):
    Image.fromarray(scene).save(tmp_path / "a.png")
    moved = np.hstack([scene[:, 24:110], np.roll(scene[:, 110:], 40, axis=0)])
    Image.fromarray(moved).save(tmp_path / "b.png")
    uploaders.take_photos(new_tab().add(tmp_path / "a.png", tmp_path / "b.png"), 0)
    session.record().choose({"key": "file"})
    draw("0,0,120,0,120,319,0,319")
    uploaders.take_pasted_key("1 0 -24\n0 1 0\n0 0 1")
    assert (session.pair().key.exists, session.key_doubt()) == (True, None)
    session.set_region(np.empty((0, 3)))
    assert "contradicts" in session.key_doubt().finding
    assert not session.pair().key.exists
