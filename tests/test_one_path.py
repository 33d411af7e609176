"""One request gives the same counts, or the same refusal, through every interface."""

import io
import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
import streamlit as st
from PIL import Image

from featcore import InputError, benchmark, match_pair
from featcore.evaluation.benchmark.measuring import reason_of
from featcore.evaluation.own_methods import OwnFeatures, OwnMatches
from featcore.lab.ui.state import session
from featcore.lab.ui.widgets import uploaders
from tests.scenes import (
    DENSE,
    SHIFTED,
    as_by_another_sensor,
    dense_matches,
    pinhole_rays,
    true_matches,
    write_model,
)

COUNTS = ("keypoints_a", "keypoints_b", "correct", "incorrect", "kept", "kept_correct")
REGION = "60,30,400,40,380,290,90,280"
POSTER = "0,0,120,0,120,319,0,319"
PHOTOS = "img1.png", "img2.png"


@pytest.fixture(scope="module")
def files(scene, hills, tmp_path_factory):
    """Folders with a pair each, and beside them what a user may bring for those."""
    root = tmp_path_factory.mktemp("requests")
    keys = SHIFTED | {
        "estimated": None,
        "clicked": b"30 9 6 9\n400 20 376 20\n380 300 356 300\n50 280 26 280",
        "inverted": b"1 0 24\n0 1 0\n0 0 1",
        "damaged": b"1 0 -24\n0 x 0\n0 0 1",
    }
    for name, content in keys.items():
        (root / name).mkdir()
        Image.fromarray(scene).save(root / name / PHOTOS[0], compress_level=0)
        Image.fromarray(scene[:, 24:]).save(root / name / PHOTOS[1], compress_level=0)
        if content:
            (root / name / "H1to2p").write_bytes(content)
    shutil.copytree(root / "homography", root / "poster")  # whose key fits its left part only
    Image.fromarray(np.hstack([scene[:, 24:110], np.roll(scene[:, 110:], 40, axis=0)])).save(
        root / "poster" / PHOTOS[1]
    )
    for name, easy in (("hard", "estimated"), ("hard with lines", "epipolar")):
        shutil.copytree(root / easy, root / name)
        Image.fromarray(as_by_another_sensor(scene[:, 24:])).save(root / name / PHOTOS[1])
    xy_a, xy_b = true_matches(scene, lambda xy: xy - (24, 0), (416, 320))
    np.savez(root / "learned.npz", keypoints0=xy_a, keypoints1=xy_b)
    for name, order in (("cameras", -1), ("wrong cameras", 1)):
        write_model(root / name, names=PHOTOS[::order])
        for source, photo in zip(("b.png", "a.png"), PHOTOS, strict=True):
            shutil.copy(hills / "images" / source, root / name / photo)
    for name in ("depth", "masks", "black"):
        (root / name).mkdir()
    np.save(root / "depth/img1.npy", np.asarray(Image.open(hills / "depth/b.png")) / 1000)
    Image.fromarray(np.tri(320, 440, 100, bool)).save(root / "masks/img1.png")
    Image.new("L", (440, 320)).save(root / "black/img1.png")

    found = (cv2.SIFT.create(300).detectAndCompute(x, None) for x in (scene, scene[:, 24:]))
    (xy_a, a), (xy_b, b) = ((cv2.KeyPoint.convert(points), rows) for points, rows in found)
    nearest = [each.trainIdx for each in cv2.BFMatcher().match(a, b)]
    for name, scale, shift in (("", 1, 0), ("halved ", 0.5, -0.25), ("outside ", 1, 500)):
        own = {"keypoints0": scale * xy_a + shift, "keypoints1": scale * xy_b + shift}
        np.savez(root / f"{name}features.npz", **own, descriptors0=a, descriptors1=b)
        np.savez(root / f"{name}matches.npz", **own, matches0=nearest)
    dense = dense_matches(lambda xy: xy - (24, 0), (440, 320), (416, 320))
    for name, slip in DENSE.items():
        np.savez(root / f"{name}.npz", **slip(*dense, (440, 320), (416, 320)))
    shutil.copytree(root / "cameras", root / "OpenGL")
    write_model(root / "OpenGL", names=PHOTOS[::-1], axes=[1, -1, -1])
    (root / "along rays").mkdir()
    np.save(root / "along rays/img1.npy", np.load(root / "depth/img1.npy") / pinhole_rays()[..., 2])
    (root / "damaged features.npz").write_bytes(b"PK cut short")
    (root / "damaged matches.npz").write_bytes(b"PK cut short")
    return root


def key_files(folder):
    return [*folder.glob("H1to2p"), *folder.glob("cameras.txt"), *folder.glob("images.txt")]


def by_library(folder, mask=None, **options):
    key, photos = next(iter(key_files(folder)), None), [folder / each for each in PHOTOS]
    return match_pair(*photos, key=key, mask_a=mask, mask_b=mask, **options).summary()


def by_command(run, folder, mask=None, **options):
    options |= {"key": next(iter(key_files(folder)), None), "mask-a": mask, "mask-b": mask}
    flags = [
        word
        for name, value in options.items()
        if value
        for word in (f"--{name.replace('_', '-')}", value)
    ]
    code, out, error = run("match", *(folder / each for each in PHOTOS), *flags, "--json")
    if code:
        raise InputError(error)
    return json.loads(out)


def by_benchmark(folder, **options):
    return benchmark(folder, pairs="first", jobs=1, **options).pairs[0]


def by_app(
    folder, mask=None, depth=None, mismatch="refuse", features=None, matches=None, matched_size=""
):
    """Through the functions that the pages' uploaders and buttons call."""

    def uploads(*paths):
        opened = [io.BytesIO(path.read_bytes()) for path in paths]
        for file, path in zip(opened, paths, strict=True):
            file.name = path.name
        return opened

    st.session_state.clear()
    session.begin()
    record = session.record()
    uploaders.take_photos(uploads(*(folder / each for each in PHOTOS)), 0)
    if mask:
        corners = np.array(mask.split(","), float).reshape(-1, 2)
        session.set_region(np.vstack([np.insert(corners, 0, side, axis=1) for side in (0, 1)]))
    if key := key_files(folder):
        session.choices()["key"] = "file"
        uploaders.take_key(uploads(*key, *(depth.iterdir() if depth else ())))
    if doubt := session.key_doubt():
        if mismatch == "refuse":
            raise doubt
        record.give("key", replace(session.given_keys()[0], mismatch=mismatch))
    for kind, path in ((OwnFeatures, features), (OwnMatches, matches)):
        if path:
            uploaders.take_own(kind, uploads(path))
            given = record.pair.given[kind.keyword]
            record.give(kind.keyword, replace(given, mismatch=mismatch, matched_size=matched_size))
    return session.evaluation().at().summary()


@pytest.fixture
def outcomes(files, featcore):
    """Of each interface: the key's kind and the counts, or the words of its refusal."""

    def outcome(interface, *arguments, **options):
        try:
            summary = interface(*arguments, **options)
        except InputError as error:
            return reason_of(error)
        return summary["key"]["kind"], *(summary[name] for name in COUNTS)

    def ask(pair, **given):
        options = {n: files / v if (files / v).exists() else v for n, v in given.items()}
        found = [outcome(each, files / pair, **options) for each in (by_library, by_benchmark)]
        found.append(outcome(by_command, featcore, files / pair, **options))
        if isinstance(options.get("mask", ""), str):  # the app draws regions, and takes no pictures
            found.append(outcome(by_app, files / pair, **options))
        return found

    return ask


KINDS = [
    *((name, {}, name) for name in ("homography", "epipolar", "disparity", "flow")),
    ("estimated", {}, "homography"),
    ("clicked", {}, "homography"),
    ("inverted", {"mismatch": "mend"}, "homography"),
    ("cameras", {}, "epipolar"),
    ("cameras", {"depth": "depth"}, "depth"),
]
BROUGHT = [
    {"mask": REGION},
    {"mask": "masks"},
    {"features": "features.npz"},
    {"matches": "matches.npz"},
    {"features": "features.npz", "mask": REGION},
    {"matches": "matches.npz", "mask": "masks"},
    {"features": "halved features.npz", "mismatch": "mend"},
    {"matches": "halved matches.npz", "mismatch": "mend"},
]


@pytest.mark.parametrize(
    ("pair", "options", "kind"),
    [
        *KINDS,
        *(("homography", each, "homography") for each in BROUGHT),
        *(
            pytest.param(pair, options | each, kind, marks=pytest.mark.slow)
            for pair, options, kind in KINDS[1:7]
            for each in BROUGHT
        ),
        *((pair, options | BROUGHT[0], kind) for pair, options, kind in KINDS[7:]),
        *(
            pytest.param(pair, {"matches": "learned.npz"}, kind, marks=pytest.mark.slow)
            for pair, kind in (("hard", "homography"), ("hard with lines", "epipolar"))
        ),
    ],
    ids=str,
)
def test_the_counts_are_the_same(outcomes, pair, options, kind):
    first, *others = outcomes(pair, **options)
    assert others == [first] * len(others)
    assert first[0] == kind
    assert first[-1] > 0.7 * first[-2] > 30


@pytest.mark.parametrize(
    ("pair", "options", "cause"),
    [
        ("inverted", {}, "it is inverted"),
        ("damaged", {}, "'x' is not a number"),
        ("wrong cameras", {}, "contradicts the photos"),
        ("homography", {"depth": "depth"}, "Depth needs cameras"),
        ("homography", {"mask": "black"}, "all black"),
        *(
            (pair, {own: f"{fault} {own}.npz"}, cause)
            for own in ("features", "matches")
            for pair, fault, cause in (
                ("homography", "halved", "at 0.5 times the present size"),
                ("estimated", "halved", "at 0.5 times the present size"),
                ("cameras", "outside", "Are they from other photos"),
                ("flow", "damaged", "The archive is damaged"),
            )
        ),
    ],
    ids=str,
)
def test_the_refusal_is_the_same(outcomes, pair, options, cause):
    first, *others = outcomes(pair, **options)
    assert cause in first
    assert [each for each in others if first not in each] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pair", "options", "clean", "cause"),
    [
        *(
            (
                "homography",
                {"matches": f"{name}.npz"},
                ("homography", {"matches": "dense.npz"}),
                cause,
            )
            for name, cause in (("stretched", "640 × 480"), ("dists", "runs backwards"))
        ),
        ("OpenGL", {}, ("cameras", {}), "OpenGL"),
        (
            "cameras",
            {"depth": "along rays"},
            ("cameras", {"depth": "depth"}),
            "along each pixel's ray",
        ),
    ],
    ids=["stretched", "backwards", "OpenGL", "along rays"],
)
def test_another_tools_convention_is_named_and_mended(outcomes, files, pair, options, clean, cause):
    assert [each for each in outcomes(pair, **options) if cause not in each] == []
    wanted = by_library(files / clean[0], **{name: files / each for name, each in clean[1].items()})
    counts = (wanted["key"]["kind"], *(wanted[name] for name in COUNTS))
    assert outcomes(pair, **options, mismatch="mend") == [counts] * 4


def test_the_matched_size_can_be_stated(outcomes):
    stated = outcomes("homography", matches="stretched.npz", matched_size="640x480")
    assert [each[3:5] for each in stated] == [(300, 900)] * 4


def test_a_key_need_only_fit_inside_the_masks(outcomes):
    (refusal, *_), (first, *others) = outcomes("poster"), outcomes("poster", mask=POSTER)
    assert "contradicts the photos" in refusal
    assert others == [first] * 3
    assert first[-1] > 0.9 * first[-2] > 30
