"""`featcore benchmark`"""

import json
from pathlib import Path
from typing import Any

import click
import cv2

from featcore.base.errors import InputError
from featcore.cli.options import METHOD_HELP, options_for, shared_options, take_parameters
from featcore.cli.outputs import check_database, check_outputs, write
from featcore.evaluation.analysis.advice import Goal
from featcore.evaluation.benchmark import folders
from featcore.evaluation.benchmark.layouts import is_read
from featcore.evaluation.benchmark.report import NO_SWEEPS, Report
from featcore.evaluation.benchmark.sets import SWEEPS
from featcore.evaluation.benchmark.text import readable_report, report_csv
from featcore.evaluation.benchmark.trials import AIMS
from featcore.evaluation.settings import Settings
from featcore.matching.scores import SCORES


@click.command()
@click.argument("folder")
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    help=f"Repeatable. {METHOD_HELP} [default: sift]",
)
@click.option(
    "--pairs",
    metavar="first|consecutive|all|FILE",
    help="Which photos to match. A file has two names a line, and any pose. [default: first]",
)
@click.option(
    "--key", multiple=True, metavar="PATH", help="The cameras, if they are not beside the photos."
)
@click.option("--depth", metavar="FOLDER", help="Depth maps, named after their photos.")
@click.option(
    "--features",
    multiple=True,
    metavar="PATH",
    help="Your own: hloc's .h5, or a file for each photo.",
)
@click.option(
    "--matches",
    multiple=True,
    metavar="PATH",
    help="Your own: hloc's .h5 files, or a folder with an A_B.npz or .csv for each pair.",
)
@click.option("--mask", metavar="PATH", help="For every photo, or a folder with one for each.")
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
    type=click.Choice(list(AIMS)),
    help="Of the recommendation. [default: pose with cameras, else precision]",
)
@options_for(Goal, without=["aim"])
@shared_options
def benchmark(
    folder: str, as_json: bool, csv: Path | None, colmap: Path | None, **options: Any
) -> None:
    """Run methods and scores over a folder of pairs.

    FOLDER is an Oxford or HPatches sequence, photos with cameras (COLMAP, NeRF, TUM, KITTI,
    Middlebury), any photos (whose keys are estimated), or a folder of such folders.
    """
    inside = (path for pattern in ("*", "*/*", "*/*/*") for path in Path(folder).glob(pattern))
    named = [options["pairs"], options["mask"]]
    for several in ("key", "features", "matches"):
        named += options[several]
        options[several] = list(options[several]) or None
    check_outputs(
        [csv, colmap], [folder, *named, *filter(is_read, inside)] if csv or colmap else []
    )
    check_database(colmap)
    if colmap and options["sweep"]:
        raise InputError(NO_SWEEPS)
    goal = Goal("f1" if options["aim"] == "f1" else "precision", options.pop("target"))
    parameters, options["methods"] = take_parameters(options), options["methods"] or None
    cv2.setNumThreads(1)  # a photo on each core is quicker than each photo on all cores
    try:
        report = folders.benchmark(folder, parameters=parameters, **options)
    except folders.Interrupted as stop:
        click.echo(f"Interrupted, with {len(stop.report.pairs)} rows finished.", err=True)
        if stop.report.pairs:
            _show(stop.report, goal, as_json, csv)
        raise
    _show(report, goal, as_json, csv)
    if colmap:
        write(colmap, report.colmap_database(goal.target))


def _show(report: Report, goal: Goal, as_json: bool, csv: Path | None) -> None:
    for failure in report.failures:
        click.echo(f"Left out {failure.sequence} {failure.image or ''}: {failure.reason}", err=True)
    for each in report.pairs:
        if each["warning"] and not each["keypoints_a"]:
            click.echo(f"Failed {each['sequence']} {each['image']}: {each['warning']}", err=True)
    if csv:
        write(csv, report_csv(report))
    click.echo(
        json.dumps(report.summary(goal), indent=2) if as_json else readable_report(report, goal)
    )
