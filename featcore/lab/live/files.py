"""The files that the live view needs in the browser."""

from importlib.util import find_spec
from pathlib import Path

PLOTLY = "plotly.min.js"


def _list_files() -> dict[str, Path]:
    static, plotly = Path(__file__).with_name("static"), find_spec("plotly")
    assert plotly
    assert plotly.origin
    own = {path.relative_to(static).as_posix(): path for path in sorted(static.rglob("*.*"))}
    return own | {PLOTLY: Path(plotly.origin).with_name("package_data") / PLOTLY}


FILES = _list_files()


def text(name: str) -> str:
    return FILES[name].read_text(encoding="utf-8")
