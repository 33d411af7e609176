"""Starting the server."""

from pathlib import Path

from streamlit.web.cli import main as streamlit


def launch(options: tuple[str, ...]) -> None:
    package = Path(__file__).parents[2]
    home = package / "_app" if (package / "_app").is_dir() else package.parent  # wheel or clone
    streamlit(["run", str(home / "app.py"), *options], prog_name="streamlit")
