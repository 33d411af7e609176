"""`featcore benchmark`"""

import json
from pathlib import Path
from typing import Any

import click
import cv2

from featcore.base.allocator import use_one_heap
from featcore.cli.options import METHOD_HELP, options_for, shared_options, take_parameters
from featcore.cli.outputs import check_outputs, write
from featcore.cli.startup import import_ahead
from featcore.evaluation.advice import Goal
from featcore.evaluation.benchmark import folders
from featcore.evaluation.benchmark.report import Report
from featcore.evaluation.benchmark.sets import SWEEPS, is_read
from featcore.evaluation.benchmark.text import readable_report, report_csv
from featcore.evaluation.settings import Settings
from featcore.matching.scores import SCORES


@click.command()
@click.argument("folder")
@click.option(
    "--method",
    "methods",
    multiple=True,
    default=["sift"],
    metavar="NAME",
    help=f"Repeatable. {METHOD_HELP}",
)
@click.option(
    "--score",
    "scores",
    multiple=True,
    default=["ratio"],
    type=click.Choice(list(SCORES)),
    help="Repeatable.",
)
@click.option(
    "--sweep",
    type=click.Choice(list(SWEEPS)),
    help="Take one photo for FOLDER, and change it more and more.",
)
@options_for(Settings, without=["score"])
@click.option(
    "--aim",
    type=click.Choice(["precision", "f1"]),
    default="precision",
    help="Of the recommended threshold.",
)
@options_for(Goal, without=["aim"])
@shared_options
def benchmark(folder: str, as_json: bool, csv: Path | None, **options: Any) -> None:
    """Run methods and scores over a folder of pairs.

    FOLDER is an Oxford or HPatches sequence, a Middlebury ring, any photos (the first is matched
    with each of the others, by estimated keys), or a folder of such folders.
    """
    inside = (path for pattern in ("*", "*/*") for path in Path(folder).glob(pattern))
    check_outputs([csv], [folder, *filter(is_read, inside)] if csv else [])
    goal, parameters = Goal(options.pop("aim"), options.pop("target")), take_parameters(options)
    import_ahead()
    use_one_heap()
    cv2.setNumThreads(1)  # a photo on each core is quicker than each photo on all cores
    try:
        report = folders.benchmark(folder, parameters=parameters, **options)
    except folders.Interrupted as stop:
        click.echo(f"Interrupted, with {len(stop.report.pairs)} rows finished.", err=True)
        if stop.report.pairs:
            _show(stop.report, goal, as_json, csv)
        raise
    _show(report, goal, as_json, csv)


def _show(report: Report, goal: Goal, as_json: bool, csv: Path | None) -> None:
    for failure in report.failures:
        click.echo(f"Left out {failure.sequence} {failure.image or ''}: {failure.reason}", err=True)
    if csv:
        write(csv, report_csv(report))
    click.echo(
        json.dumps(report.summary(goal), indent=2) if as_json else readable_report(report, goal)
    )
