"""What docs/architecture.md says to do works."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
ADDITION = re.compile(
    r"`([\w/]+)\.py`, and `([^`]+)` in `(\w+)` of\s`([\w/.]+)`.*?```python\n(.*?)```", re.DOTALL
)


def test_each_addition_is_one_file_and_one_line_and_keeps_the_contract(tmp_path):
    package = shutil.copytree(ROOT / "featcore", tmp_path / "featcore")
    shutil.copytree(ROOT / "tests", tmp_path / "tests")
    additions = ADDITION.findall((ROOT / "docs" / "architecture.md").read_text("utf-8"))
    assert len(additions) == 4
    for module, line, table, table_file, code in additions:
        (package / f"{module}.py").write_text(code)
        added = re.search(r"class (\w+)", code)[1]
        imports = f"from featcore.{module.replace('/', '.')} import {added}"
        before = (package / table_file).read_text("utf-8")
        after = re.sub(rf"(?m)^{table}: .* = [({{]", rf"{imports}\n\g<0>{line}", before)
        (package / table_file).write_text(after, "utf-8")

    contracts = [f"tests/{each}/test_contract.py" for each in ("features", "keys")]
    chosen = "(harris and columns) or columns.size or [red] or [city] or [shift]"
    command = [sys.executable, "-m", "pytest", "--import-mode=importlib", "-v", "-k", chosen]
    done = subprocess.run([*command, *contracts], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    for name in ("harris+columns", "columns.size", "red", "city", "shift"):
        assert f"[{name}] PASSED" in done.stdout
