import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import pytest

from featcore.evaluation.export.text import as_csv
from featcore.features.detectors.sift import SiftDetector

COMMAND = [sys.executable, "-m", "featcore"]


def test_an_input_is_not_overwritten_through_a_hard_link(featcore, planar, tmp_path):
    key = shutil.copy(planar[2], tmp_path / "key.txt")
    (tmp_path / "out.csv").hardlink_to(key)
    code, _, error = featcore("match", *planar[:2], "--key", key, "--csv", tmp_path / "out.csv")
    assert (code, "one of the inputs" in error) == (2, True)
    assert key.read_bytes() == planar[2].read_bytes()


def test_a_write_that_fails_leaves_the_old_file(featcore, planar, tmp_path, monkeypatch):
    def fill_the_disk(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    (tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    code, _, error = featcore("match", *planar[:2], "--key", "none", "--csv", tmp_path / "out.csv")
    assert (code, "No space left" in error) == (2, True)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_an_output_is_checked_before_the_photos_are_read(featcore, tmp_path):
    assert "Cannot write" in featcore("match", "a", "b", "--csv", tmp_path / "no" / "out.csv")[2]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_ctrl_c_keeps_the_finished_rows(planar, tmp_path):
    script = """
import os, signal
from featcore.cli import main
from featcore.evaluation.benchmark.report import Report
def add_then_interrupt(report, outcome, add=Report.add):
    add(report, outcome)
    if len(report.pairs) == 2:
        os.kill(os.getpid(), signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
Report.add = add_then_interrupt
main()
"""
    arguments = ["benchmark", planar[0], "--sweep", "noise", "--csv", tmp_path / "rows.csv"]
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    assert (done.returncode, "Means over 2 pairs" in done.stdout) == (130, True)
    assert len((tmp_path / "rows.csv").read_text().splitlines()) == 3


@pytest.mark.parametrize("error", [MemoryError(), cv2.error("(-4:Insufficient memory)")])
def test_running_out_of_memory_names_the_option(featcore, planar, monkeypatch, error):
    def detect(*_):
        raise error

    monkeypatch.setattr(SiftDetector, "detect", detect)
    code, _, message = featcore("match", *planar[:2])
    assert (code, message.count("\n"), "--max-size" in message) == (2, 1, True)


@pytest.mark.parametrize("separator", ",;\t")
def test_no_cell_is_a_formula_whatever_the_separator(separator):
    text = as_csv([["a", "see;=1+1", "b\t@x", " =2", -3.5]])
    cells = next(csv.reader([text], delimiter=separator))
    assert [cell for cell in cells if cell.strip().startswith(("=", "@"))] == []
    assert text.rstrip().endswith(",-3.5")


def test_methods_survives_a_windows_pipe():
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*COMMAND, "methods"], capture_output=True, env=environment, check=True)
    assert b"harris.sigma" in done.stdout
