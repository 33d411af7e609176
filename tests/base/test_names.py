import numpy as np
import pytest

from featcore import InputError, match_pair
from featcore.base.names import NamedFiles, Names, natural_order
from featcore.evaluation.benchmark.layouts import find_sequences
from tests.scenes import write_model


@pytest.mark.parametrize(
    ("entries", "path", "wanted"),
    [
        (["day/1.jpg", "night/1.jpg"], "/set/night/1.jpg", "night/1.jpg"),
        (["day/1.jpg", "night/2.jpg"], "/set/night/1.jpg", None),
        (["db/1.jpg"], "/moved/since/1.PNG", "db/1.jpg"),
        (["./images/1"], "/set/images_4/1.png", "./images/1"),
        (["a/images/1.jpg", "b/images/1.jpg"], "/b/images/1.jpg", "b/images/1.jpg"),
        (["a/rgb/1.jpg", "b/rgb/2.jpg", "1.jpg"], "/b/rgb/1.jpg", "1.jpg"),
        (["1.5.png", "11.png"], "1.png", None),
    ],
)
def test_a_photo_finds_its_own_entry(entries, path, wanted):
    assert Names(entries).find(path) == wanted


def test_files_are_told_apart_by_their_whole_names():
    names = ["1.5.npy", "1.bak", "1.png.photometric.bin", "1.png.geometric.bin", "x.left.npy"]
    files = NamedFiles({name: name for name in names}, (".bin", ".npy"))
    found = map(files.file_for, ["1.png", "1.5.png", "x.left.png", "x.right.png"])
    assert list(found) == ["1.png.geometric.bin", "1.5.npy", "x.left.npy", None]


def test_a_photo_never_gets_another_folders_entry(hills, tmp_path):
    photos = [tmp_path / folder / "1.png" for folder in ("day", "night")]
    for photo, source in zip(photos, ("a.png", "b.png"), strict=True):
        photo.parent.mkdir()
        photo.write_bytes((hills / "images" / source).read_bytes())
    assert (
        match_pair(
            *photos, key=write_model(tmp_path, names=("day/1.png", "night/1.png"))
        ).pose.worse
        < 1
    )
    with pytest.raises(InputError, match=r"day/1\.png is another folder"):
        match_pair(*photos, key=write_model(tmp_path, names=("day/1.png", "day/2.png")))
    with pytest.raises(InputError, match="could be either photo"):
        match_pair(*photos, key=write_model(tmp_path, names=("1.png", "2.png")))
    np.savez(tmp_path / "day/1.npz", keypoints=np.ones((3, 2)), descriptors=np.eye(3))
    with pytest.raises(InputError, match="another folder"):
        match_pair(*photos, key="none", features=tmp_path)


def test_numbers_sort_by_their_values():
    names = ["1.png", "1.05.png", "1.25.png", "1.5.png", "2.png", "10.png"]
    assert sorted({*names}, key=natural_order) == names


def test_a_stray_copy_replaces_no_matrix(tmp_path):
    for name in ("1.png", "2.png", "H_1_2.bak", "H_1_2.txt"):
        (tmp_path / name).touch()
    assert find_sequences(tmp_path)[0].cases[0].key.to_b.name == "H_1_2.txt"
    (tmp_path / "H_1_2.csv").touch()
    assert "could both be the key" in find_sequences(tmp_path)[0].problem
    (tmp_path / "H_1_2").touch()
    assert find_sequences(tmp_path)[0].cases[0].key.to_b.name == "H_1_2"
