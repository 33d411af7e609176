import subprocess
import sys
import zipfile
from pathlib import Path

from playwright.sync_api import expect

from benchmarks.lab import serve


def test_the_wheel_runs_from_any_folder_with_its_theme(visit, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=Path(__file__).parents[3], check=True, capture_output=True)
    site = tmp_path / "site"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    assert [each.name for each in site.iterdir() if each.suffix != ".dist-info"] == ["featcore"]

    with serve(env={"PYTHONPATH": str(site)}) as server:
        lab = visit(url=server.url, color_scheme="dark")
        expect(lab["kept"]).not_to_be_empty()
        expect(lab["stApp"]).to_have_css("background-color", "rgb(18, 21, 29)")
        expect(lab.page.get_by_text("Deploy")).to_have_count(0)
