"""The `featcore` command."""

import json
import logging
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import cv2

from featcore import downloads
from featcore.errors import InputError
from featcore.exports import matches_csv, readable_summary
from featcore.methods import DESCRIPTORS, DETECTORS, METHODS, PARAMETERS, PRESETS
from featcore.parameters import spell
from featcore.pipeline import match_pair
from featcore.settings import Settings

Command = Callable[..., None]


def settings_options(command: Command) -> Command:
    """An option for each field of `Settings`, which checks the values."""
    for name, each in reversed(Settings.described().items()):
        flag = "--" + name.replace("_", "-")
        if isinstance(each.default, bool):
            option = click.option(flag, is_flag=True, help=each.help)
        else:
            metavar = "|".join(map(spell, each.choices)) or "N"
            default = spell(each.default)
            option = click.option(
                flag, default=default, metavar=metavar, help=each.help, show_default=True
            )
        command = option(command)
    return command


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="featcore")
def cli() -> None:
    """A lab for local image features: detect, describe, match, and choose a threshold."""


@cli.command(context_settings={"ignore_unknown_options": True})
@click.argument("streamlit_options", nargs=-1, type=click.UNPROCESSED)
def app(streamlit_options: tuple[str, ...]) -> None:
    """Open the lab in a browser. Options go to `streamlit run`, such as --server.port 8600."""
    from featcore.ui.launch import launch  # slow to import, and needed only here

    launch(streamlit_options)


@cli.command()
@click.argument("a")
@click.argument("b")
@click.option(
    "--method",
    default="sift",
    show_default=True,
    metavar="NAME",
    help=f"One of {', '.join(METHODS)}, or DETECTOR+DESCRIPTOR.",
)
@click.option(
    "--key",
    metavar="FILE",
    help="The answer key: a matrix from A to B, a disparity map, a camera file, or the word none. "
    "Without it, the key is estimated.",
)
@click.option("--invert-key", is_flag=True, help="The key leads from B to A.")
@click.option("--threshold", type=float, help="Keep matches that score below it. [ratio: 0.75]")
@settings_options
@click.option(
    "--set",
    "changes",
    multiple=True,
    metavar="NAME=VALUE",
    help="Change a parameter of the method. `featcore methods` lists them.",
)
@click.option("--preset", type=click.Choice(list(PRESETS)), help="Start from these parameters.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--csv", type=click.Path(path_type=Path), metavar="FILE", help="Write every match.")
def match(
    a: str,
    b: str,
    changes: tuple[str, ...],
    preset: str | None,
    as_json: bool,
    csv: Path | None,
    **options: Any,
) -> None:
    """Match photo A to photo B, and count the correct and incorrect matches."""
    _refuse_to_overwrite(csv, inputs=(a, b, options["key"]))
    parameters = PRESETS.get(preset or "", {}) | dict(
        change.partition("=")[::2] for change in changes
    )
    result = match_pair(a, b, parameters=parameters, **options)
    if csv:
        _write(csv, matches_csv(result))
    if warning := result.evaluation.warning:
        click.echo(warning + " Add --invert-key." * result.evaluation.key_is_inverted, err=True)
    click.echo(json.dumps(result.summary(), indent=2) if as_json else readable_summary(result))


@cli.command()
@click.argument("name", type=click.Choice(list(downloads.DATA_SETS)))
def fetch(name: str) -> None:
    """Download a sample data set into the cache, and print its folder."""
    click.echo(downloads.fetch(name, progress=sys.stderr.isatty()))


@cli.command()
def methods() -> None:
    """List the methods, their parts and their parameters."""
    for name, (label, detector, descriptor) in METHODS.items():
        click.echo(f"{name:<16}{label}: {detector}+{descriptor}")
    click.echo(f"\nDetectors: {', '.join(DETECTORS)}\nDescriptors: {', '.join(DESCRIPTORS)}\n")
    for name, each in PARAMETERS.items():
        click.echo(f"{name}={spell(each.default)} ({each.allowed})\n    {each.help}")


def _refuse_to_overwrite(output: Path | None, inputs: tuple[str | None, ...]) -> None:
    if output and any(each and Path(each).resolve() == output.resolve() for each in inputs):
        raise InputError(f"{output} is one of the inputs; choose another name for the output.")


def _write(path: Path, text: str) -> None:
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def main() -> None:
    """Run the command. Bad input exits with 2 and one line on stderr."""
    # The decoders' own remarks on odd files would only bury that line.
    warnings.filterwarnings("ignore", module="PIL")
    logging.getLogger("tifffile").disabled = True
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        cli.main(prog_name="featcore", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.Abort:
        sys.exit(130)
    except (InputError, click.ClickException) as error:
        message = error.format_message() if isinstance(error, click.ClickException) else str(error)
        click.echo(f"featcore: {' '.join(message.splitlines())}", err=True)
        sys.exit(2)
