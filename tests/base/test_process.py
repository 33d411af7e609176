"""The library is a guest in its caller's process. Each test runs in a fresh one."""

import subprocess
import sys

import pillow_heif
import pytest


def run(script, *arguments):
    command = [sys.executable, "-W", "ignore", "-c", script, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert not done.stderr
    return done.stdout.split()


def test_importing_and_reading_change_no_setting(scene, tmp_path):
    pillow_heif.from_bytes("RGB", (64, 48), scene[:48, :64].tobytes()).save(tmp_path / "a.heic")
    script = """
import sys
from PIL import Image
Image.init()
before = Image.MAX_IMAGE_PIXELS, set(Image.OPEN)
import featcore
print(featcore.load_photo(sys.argv[1]).size == (64, 48))
print(before == (Image.MAX_IMAGE_PIXELS, set(Image.OPEN)))
print(not {"featcore.base.allocator", "sklearn", "streamlit"} & set(sys.modules))
"""
    assert run(script, tmp_path / "a.heic") == ["True"] * 3


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_children_forked_while_another_thread_matches_can_match(planar):
    script = """
import os, signal, sys, threading, time, featcore
def match():
    return featcore.match_pair(*sys.argv[1:3], key=sys.argv[3], max_size=200).summary()
def keep_matching():
    while not stop.is_set():
        match()
stop = threading.Event()
threading.Thread(target=keep_matching).start()
for _ in range(8):
    time.sleep(0.03)
    if not (child := os.fork()):
        signal.alarm(12)
        os._exit(0 if match()["kept"] else 1)
    print(os.waitpid(child, 0)[1], flush=True)
stop.set()
"""
    assert run(script, *planar) == ["0"] * 8


def test_a_thread_that_outlives_the_main_one(planar):
    script = """
import sys, threading, featcore
def late():
    threading.main_thread().join()
    print(featcore.match_pair(*sys.argv[1:3]).roc_auc > 0.9)
    print(len(featcore.benchmark(sys.argv[1], sweep="blur", methods=["orb"]).pairs))
threading.Thread(target=late).start()
"""
    assert run(script, *planar) == ["True", "8"]


def test_without_poselib_all_else_runs_and_pose_says_what_it_needs(hills):
    script = """
import sys
sys.modules["poselib"] = None
import featcore
from featcore.evaluation.benchmark.text import readable_report
from featcore.lab.live.geometry import fit_panel, geometry_view
from featcore.matching.fitting import Fitter
folder, fitter = sys.argv[1], Fitter("fundamental")
result = featcore.match_pair(f"{folder}/images/a.png", f"{folder}/images/b.png", key=folder)
print(result.precision > 0.95, result.pose is None)
geometry_view(result.evaluation, featcore.advise(result), fitter)
report = readable_report(featcore.benchmark(folder), featcore.Goal())
for text in (result.summary()["warning"], fit_panel(result.evaluation, 0.75, fitter).html, report):
    print("Pose needs PoseLib" in text)
"""
    assert run(script, hills) == ["True"] * 5


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_user_s_own_function_may_fork(planar):
    script = """
import os, sys, featcore
def mine(a, b):
    if not (child := os.fork()):
        os._exit(0)
    os.waitpid(child, 0)
    return [[30, 40]], [[50, 60]]
print(featcore.match_pair(*sys.argv[1:3], key="none", method=mine).kept)
"""
    assert run(script, *planar) == ["1"]


@pytest.mark.slow
def test_the_command_prints_no_traceback_for_a_colmap_folder(data):
    script = "import sys, featcore.cli; featcore.cli.main(); import pandas; print(pandas.__name__)"
    words = run(script, "benchmark", data / "scenes/sceaux", "--max-size", 480)
    assert ("Pose" in words, words[-1]) == (True, "pandas")
