"""The `featcore` command."""

import io
import logging
import os
import re
import sys
import warnings

import click
import cv2

from featcore.base.allocator import reuse_freed_memory
from featcore.base.errors import InputError
from featcore.base.parameters import spell
from featcore.cli.benchmark import benchmark
from featcore.cli.match import match
from featcore.features import weights
from featcore.features.table import DESCRIPTORS, DETECTORS
from featcore.keys.checking.fit import MismatchError
from featcore.matching.methods import METHODS, PARAMETERS
from featcore.samples import downloads

_OUT_OF_MEMORY = re.compile("Insufficient memory|bad.alloc")


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="featcore")
def cli() -> None:
    """A lab for local image features: detect, describe, match, and choose a threshold."""


@cli.command(context_settings={"ignore_unknown_options": True})
@click.argument("streamlit_options", nargs=-1, type=click.UNPROCESSED)
def app(streamlit_options: tuple[str, ...]) -> None:
    """Open the lab in a browser. Options go to `streamlit run`, such as --server.port 8600."""
    from featcore.lab.ui.launch import launch  # slow to import, and needed only here

    launch(streamlit_options)


cli.add_command(match)
cli.add_command(benchmark)


@cli.command()
@click.argument(
    "name", type=click.Choice([*downloads.DATA_SETS, *(n for n in METHODS if METHODS[n].needs)])
)
def fetch(name: str) -> None:
    """Download a sample data set or a learned method's weights, and print their folder."""
    if name in downloads.DATA_SETS:
        click.echo(downloads.fetch(name, sys.stderr.isatty()))
    elif weights.is_installed():
        click.echo(downloads.fetch_weights(METHODS[name].needs, sys.stderr.isatty()))
    else:
        raise InputError(weights.INSTALL)


@cli.command()
def methods() -> None:
    """List the methods, their parts and their parameters."""
    for name, method in METHODS.items():
        pairing = f": {parts.detector_name}+{parts.name}" if (parts := method.pairing) else ""
        click.echo(f"{name:<18}{method.label}{pairing}. {method.obstacle}".removesuffix(". "))
    click.echo(f"\nDetectors: {', '.join(DETECTORS)}\nDescriptors: {', '.join(DESCRIPTORS)}\n")
    for name, each in PARAMETERS.items():
        click.echo(f"{name}={spell(each.default)} ({each.allowed})\n    {each.help}")


def main() -> None:
    """Run the command. Bad input exits with 2 and one line on stderr."""
    # The decoders' own remarks on odd files would only bury that line.
    warnings.filterwarnings("ignore", module="PIL")
    logging.getLogger("tifffile").disabled = True
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows has no σ
        sys.stdout.reconfigure(errors="replace")
    reuse_freed_memory()
    try:
        cli.main(prog_name="featcore", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.Abort:
        sys.stdout.flush()
        os._exit(130)  # an orderly exit would abort, with other threads still inside OpenCV
    except (MemoryError, cv2.error) as error:
        if not (isinstance(error, MemoryError) or _OUT_OF_MEMORY.search(str(error))):
            raise
        _fail("Out of memory. Lower --max-size, or else --max-keypoints.")
    except MismatchError as error:
        _fail(error.advice("--mismatch {}"))
    except (InputError, OSError, click.ClickException) as error:
        _fail(error.format_message() if isinstance(error, click.ClickException) else str(error))


def _fail(message: str) -> None:
    click.echo(f"featcore: {' '.join(message.splitlines())}", err=True)
    sys.exit(2)
