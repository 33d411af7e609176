"""The matching lab, or a benchmark's report, as one HTML file that needs no server or network."""

import base64
import html
import json
import re
from pathlib import PurePosixPath

from featcore.evaluation.analysis.advice import Advice, Goal
from featcore.evaluation.benchmark.report import Report
from featcore.evaluation.results import Result
from featcore.lab.live import files
from featcore.lab.live.benchmark import benchmark_view
from featcore.lab.live.matching import matching_view
from featcore.lab.live.view import jpeg_url, render, to_json
from featcore.plots.overlays import dimmed

_RELATIVE_IMPORT = re.compile(r'(?<=from ")\.{1,2}/[\w/]+\.js(?=")')


def offline_lab(result: Result, advice: Advice, credit: str = "") -> str:
    """Photos are encoded anew from their pixels, so none of their metadata comes along."""
    evaluation = result.evaluation
    content = {
        "view": matching_view(evaluation, advice),
        "urls": [jpeg_url(dimmed(photo)) for photo in (evaluation.pair.a, evaluation.pair.b)],
        "threshold": result.threshold,
    }
    return _page("offline.html", content, evaluation=evaluation, credit=credit)


def offline_report(report: Report) -> str:
    view = benchmark_view(report, Goal(), can_open=False)
    return _page("offline_page.html", {"view": view, "urls": []})


def _page(template: str, content: dict[str, object], **values: object) -> str:
    modules = {
        name: _module_url(name)
        for name in files.FILES
        if name.endswith(".js") and name != files.PLOTLY
    }
    return render(
        template,
        **values,
        style=files.text("view.css"),
        plotly=re.sub(r"<(?=/script|!--)", r"\\x3c", files.text(files.PLOTLY), flags=re.IGNORECASE),
        import_map=json.dumps({"imports": modules}),
        content=to_json(content).replace("<", "\\u003c"),
    )


def _module_url(name: str) -> str:
    """A module in a data URL has no folder, so its imports are made absolute for the import map."""

    def absolute(relative: re.Match[str]) -> str:
        folder = PurePosixPath(name).parent
        return str(
            (folder.parent if relative[0].startswith("..") else folder)
            / relative[0].partition("/")[2]
        )

    source = _RELATIVE_IMPORT.sub(absolute, files.text(name))
    return f"data:text/javascript;base64,{base64.b64encode(source.encode()).decode()}"


def notebook_frame(page: str) -> str:
    """In a frame of its own, so that the notebook's styles and scripts leave it alone."""
    return (
        '<div><iframe title="featcore" sandbox="allow-scripts" '
        f'style="width: 100%; height: 760px; border: 0" srcdoc="{html.escape(page)}">'
        "</iframe></div>"
    )
