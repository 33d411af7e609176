"""The Benchmark page's set: its files, its caption, its results, and the way to a row's pair."""

import shutil

import numpy as np
import pytest
from PIL import Image

from featcore import InputError, benchmark, load_photo
from featcore.evaluation.analysis.advice import Goal
from featcore.lab.ui.benchmark import pairs, runs, uploading
from featcore.lab.ui.benchmark.results import Run
from featcore.lab.ui.state import session
from featcore.lab.ui.widgets import uploaders
from tests.scenes import write_model

LINK = "set=uploads&methods=orb&scores=ratio"
COUNTS = ("correct", "kept", "kept_correct")


def counts(rows):
    return [[row[name] for name in COUNTS] for row in rows]


def run():
    runs.ask_to_start()
    runs.start_if_asked()
    return runs.shown()


def opened(results, row):
    runs.open_row(results, row)
    return session.evaluation().at().summary()


def write_set(folder, scene, photo="img{}.ppm", matrix="H1to{}p", sign=-1):
    folder.mkdir(exist_ok=True)
    for number, shift in enumerate((0, 24, 50), 1):
        Image.fromarray(scene[:200, shift : shift + 300]).save(folder / photo.format(number))
        if shift:
            np.savetxt(folder / matrix.format(number), [[1, 0, sign * shift], [0, 1, 0], [0, 0, 1]])
    return sorted(folder.iterdir(), reverse=True)


@pytest.mark.parametrize("names", [("img{}.ppm", "H1to{}p"), ("{}.ppm", "H_1_{}")])
def test_a_data_set_s_files_give_the_command_s_rows(scene, tmp_path, new_tab, names):
    tab = new_tab(f"{LINK}&pairs=all")
    uploading.take_set(tab.add(*write_set(tmp_path, scene, *names)))
    expected = counts(benchmark(tmp_path, pairs="all", method="orb").pairs)
    results = run()
    assert counts(results.report().pairs) == expected
    assert counts([opened(results, 2)]) == expected[2:]
    tab.reload()
    assert counts([session.evaluation().at().summary()]) == expected[2:]
    assert session.pair().key.source == "given"
    assert (runs.shown(), results.asked) == (results, runs.question())


def test_inverted_matrices_are_mended_for_the_set_and_for_a_row(scene, tmp_path, new_tab):
    write_set(tmp_path / "true", scene)
    expected = counts(benchmark(tmp_path / "true", method="orb").pairs)
    uploading.take_set(new_tab(LINK).add(*write_set(tmp_path / "inverted", scene, sign=1)))
    assert "inverted" in session.own_set().doubt.finding
    runs.ask_to_start()
    runs.start_if_asked()
    assert session.record().results is None
    session.record().set_mismatch = "mend"
    assert counts((results := run()).report().pairs) == expected
    assert counts([opened(results, 1)]) == expected[1:]
    session.record().choose({"swap": True})
    assert np.allclose(session.pair().key.locate(np.array([[9.0, 9]])), [59, 9])


def for_half_size(matrix):
    half = np.array([[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]])
    return half @ matrix @ np.linalg.inv(half)


@pytest.mark.parametrize("choice", ["first", "all"])
@pytest.mark.parametrize("slip", [np.linalg.inv, np.transpose, for_half_size])
def test_a_pair_too_hard_to_check_follows_its_set(scene, tmp_path, slip, choice):
    write_set(tmp_path, scene)
    Image.new("RGB", (300, 200), "grey").save(tmp_path / "img4.ppm")
    np.savetxt(tmp_path / "H1to4p", truth := np.array([[1.1, 0.1, 5], [0, 0.9, -7], [1e-4, 0, 1]]))
    expected = benchmark(tmp_path, pairs=choice, method="orb")
    for path in tmp_path.glob("H*"):
        np.savetxt(path, slip(np.loadtxt(path)))
    with pytest.raises(InputError, match="contradicts the photos"):
        benchmark(tmp_path, pairs=choice, method="orb")
    report = benchmark(tmp_path, pairs=choice, method="orb", mismatch="mend")
    assert counts(report.pairs) == counts(expected.pairs)
    hard, grey = report.sequences[0].cases[2], load_photo(tmp_path / "img4.ppm")
    assert np.allclose(hard.key(grey, grey).a_to_b, truth, atol=0.01)


def test_old_results_open_only_their_own_photos(scene, tmp_path, new_tab):
    tab, photos = new_tab(LINK), write_set(tmp_path, scene)[:3]
    uploading.take_set(tab.add(*photos[:2]))
    results = run()
    uploading.take_set(tab.add(*photos[1:]))
    tab.reload()
    assert runs.shown() == results
    with pytest.raises(InputError, match="have changed since"):
        runs.open_row(results, 0)
    uploading.take_set(tab.add(*photos[:2]))
    assert counts([opened(results, 0)]) == counts(results.report().pairs)


def test_a_run_goes_on_in_a_new_session(scene, tmp_path, new_tab):
    tab = new_tab(LINK)
    uploading.take_set(tab.add(*write_set(tmp_path, scene)))
    whole = run()
    runs._keep(Run(**vars(whole) | {"outcomes": whole.outcomes[:1]}))
    session.choices()["methods"] = ["sift"]
    tab.reload()
    resumed = runs.shown()
    assert resumed.outcomes[0] == whole.outcomes[0]
    assert counts(resumed.report().pairs) == counts(whole.report().pairs)
    assert "Recommendation" in runs.view(resumed, Goal()).html


def test_cameras_and_a_list_stand_side_by_side(hills, tmp_path, new_tab):
    photos = [shutil.copy(hills / "images" / name, tmp_path) for name in ("a.png", "b.png")]
    Image.open(photos[0]).rotate(3).save(tmp_path / "c.png")
    write_model(tmp_path / "model")
    (tmp_path / "pairs.txt").write_text("b.png a.png\n")
    tab = new_tab(LINK)
    uploading.take_set(tab.add(*sorted(tmp_path.glob("*.png")), *sorted(tmp_path.glob("model/*"))))
    assert (
        pairs.describe() == "a.png against b.png, with cameras.txt and images.txt. Not used: c.png."
    )
    uploading.take_set(tab.add(tmp_path / "pairs.txt"))
    assert "with pairs.txt, cameras.txt and images.txt. Not used: c.png." in pairs.describe()
    uploading._put("cameras", ())
    assert "with pairs.txt and estimated keys." in pairs.describe()
    session.choices()["pairs"] = "first"
    assert pairs.describe().endswith("b.png, c.png, with estimated keys. Not used: pairs.txt.")


def test_the_caption_names_a_region(planar, new_tab):
    uploaders.take_photos(new_tab(LINK).add(*planar[:2]), 0)
    session.set_region(np.array([[1, 9, 9], [1, 300, 9], [1, 300, 250]]))
    assert pairs.describe().endswith("inside the region drawn on B.")
