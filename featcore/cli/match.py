"""`featcore match`"""

import json
from typing import Any

import click

from featcore.base.errors import InputError
from featcore.cli.options import METHOD_HELP, OUTPUT, options_for, shared_options, take_parameters
from featcore.cli.outputs import check_database, check_outputs, write
from featcore.evaluation.analysis.advice import Goal, advise
from featcore.evaluation.analysis.diagnosis import diagnose
from featcore.evaluation.export.colmap import colmap_database
from featcore.evaluation.export.text import matches_csv, readable_diagnosis, readable_summary
from featcore.evaluation.match_pair import match_pair
from featcore.evaluation.settings import Settings
from featcore.matching.scores import SCORES


@click.command()
@click.argument("a")
@click.argument("b")
@click.option("--method", default="sift", show_default=True, metavar="NAME", help=METHOD_HELP)
@click.option(
    "--key",
    multiple=True,
    metavar="PATH",
    help="The answer key: a matrix, point pairs, cameras or their folder, a disparity or flow map, "
    "or none. Give it twice for a trajectory and its intrinsics. "
    "Without it, the key is estimated; the words flat and depth say which kind of scene it is.",
)
@click.option("--invert-key", is_flag=True, help="The key leads from B to A.")
@click.option("--depth", metavar="PATH", help="With cameras: A's depth map, or a folder of maps.")
@click.option(
    "--features",
    multiple=True,
    metavar="FILE",
    help="Your own keypoints and descriptors: .npz, CSV, .h5 or COLMAP text, in one file or two.",
)
@click.option(
    "--matches",
    multiple=True,
    metavar="FILE",
    help="Your own matches: .npz or CSV; or, repeated, hloc's matches and features.",
)
@click.option("--swap-features", is_flag=True, help="Your features or matches have B's part first.")
@click.option(
    "--mask-a", metavar="FILE", help="Black where A may have no keypoints; or x,y,x,y,..."
)
@click.option("--mask-b", metavar="FILE", help="The same for B.")
@click.option(
    "--score",
    type=click.Choice(list(SCORES), case_sensitive=False),
    help="What the threshold cuts. [default: ratio, or a matcher's confidence]",
)
@options_for(Settings, without=["score"])
@options_for(Goal)
@click.option(
    "--why", is_flag=True, help="Add the funnel, and the causes of the incorrect matches."
)
@shared_options
@click.option("--html", type=OUTPUT, metavar="FILE", help="Write the lab as one offline page.")
def match(a: str, b: str, why: bool, as_json: bool, **options: Any) -> None:
    """Match photo A to photo B, and count the correct and incorrect matches."""
    csv, html, colmap = map(options.pop, ("csv", "html", "colmap"))
    inputs = [options[each] for each in ("depth", "mask_a", "mask_b")]
    inputs += (*options["key"], *options["features"], *options["matches"])
    check_outputs([csv, html, colmap], (a, b, *inputs))
    check_database(colmap)
    options["key"] = options["key"] if options["key"][1:] else next(iter(options["key"]), None)
    options["matches"] = options["matches"] or None
    goal = Goal(options.pop("aim"), options.pop("target"))
    result = match_pair(a, b, parameters=take_parameters(options), **options)
    evaluation = result.evaluation
    advice = advise(evaluation, goal)
    if html and evaluation.problem:
        raise InputError(evaluation.problem)
    if csv:
        write(csv, matches_csv(result))
    if colmap:
        write(colmap, colmap_database(result))
    if html:
        from featcore.lab.live.offline import offline_lab  # slow to import

        write(html, offline_lab(result, advice))
    if evaluation.warning:
        click.echo(evaluation.warning, err=True)
    reasons = diagnose(evaluation).summary(result) if why else {}
    if as_json:
        click.echo(json.dumps(result.summary() | {"advice": advice.summary()} | reasons, indent=2))
    else:
        click.echo(f"{readable_summary(result)}\n\n{advice}{readable_diagnosis(reasons)}")
