"""Starting the server."""

from pathlib import Path

from featcore.lab.ui.exercises import hosts_worksheet
from featcore.lab.ui.server.runtime import run_server


def launch(options: tuple[str, ...]) -> None:
    hosts_worksheet()  # so that a fault in it is one line, before the server starts
    package = Path(__file__).parents[2]
    home = package / "_app" if (package / "_app").is_dir() else package.parent  # wheel or clone
    run_server(home / "app.py", options)
