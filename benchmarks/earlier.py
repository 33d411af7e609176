"""A benchmark on this tree and on an earlier commit, in turns. Each runs its own copy of it.

python -m benchmarks.earlier COMMIT keys FOLDER
python -m benchmarks.earlier COMMIT load uploads
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import report

HERE = Path(__file__).parents[1]
ROUNDS = 3
SECONDS = {"keys": r"median time ([\d.]+) s", "load": r"results in [\d.]+ to ([\d.]+) s"}


def milliseconds(tree: Path, name: str, arguments: list[str]) -> float:
    # With -P, featcore comes from PYTHONPATH, and paths among the arguments keep their meaning.
    command = [sys.executable, "-P", "-m", f"benchmarks.{name}", *arguments]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(tree)}, text=True)
    return 1000 * float(re.findall(SECONDS[name], output)[0])


def main() -> None:
    commit, name, *arguments = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit], cwd=HERE)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        trees = {"this tree": HERE, commit: Path(folder)}
        times: dict[str, list[float]] = {label: [] for label in trees}
        for _ in range(ROUNDS):
            for label, tree in trees.items():
                times[label].append(milliseconds(tree, name, arguments))
                print(f"{label}: {times[label][-1]:.0f} ms", flush=True)
    report(name, {label: statistics.median(each) for label, each in times.items()})


if __name__ == "__main__":
    main()
