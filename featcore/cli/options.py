"""What the commands share: options that derive from parameters."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from featcore.base.parameters import Parameters, spell
from featcore.features.metrics import METRICS
from featcore.features.table import PRESETS
from featcore.keys.checking.mismatches import CHOICES
from featcore.matching.methods import METHODS

type Command = Callable[..., None]
type Decorator = Callable[[Command], Command]

METHOD_HELP = f"One of {', '.join(METHODS)}, or DETECTOR+DESCRIPTOR."
OUTPUT = click.Path(path_type=Path, dir_okay=False)


def options_for(kind: type[Parameters], without: Iterable[str] = ()) -> Decorator:
    """An option for each field. The dataclass checks the values."""

    def decorate(command: Command) -> Command:
        for name, each in reversed(kind.described().items()):
            flag = "--" + name.replace("_", "-")
            if isinstance(each.default, bool):
                command = click.option(flag, is_flag=True, help=each.help)(command)
            elif name not in without:
                metavar, default = "|".join(map(spell, each.choices)) or "N", spell(each.default)
                option = click.option(
                    flag, default=default, metavar=metavar, help=each.help, show_default=True
                )
                command = option(command)
        return command

    return decorate


def shared_options(command: Command) -> Command:
    options = [
        click.option(
            "--threshold",
            type=float,
            help="Keep matches that score below it, or above by a confidence. [ratio: 0.75]",
        ),
        click.option(
            "--set",
            "changes",
            multiple=True,
            metavar="NAME=VALUE",
            help="Change a parameter of the method. `featcore methods` lists them.",
        ),
        click.option(
            "--preset", type=click.Choice(list(PRESETS)), help="Start from these parameters."
        ),
        click.option(
            "--mismatch",
            type=click.Choice(CHOICES),
            default="refuse",
            show_default=True,
            help="If a key or features contradict the photos: stop, mend the slip, or go on.",
        ),
        click.option("--metric", type=click.Choice(METRICS), default="auto", help="Of --features."),
        click.option(
            "--matched-size",
            metavar="SIZE",
            help="If your features or matches are from resized copies: their size as 640x480, or "
            "their longer side.",
        ),
        click.option(
            "--colmap", type=OUTPUT, metavar="FILE", help="Write the matches as a COLMAP database."
        ),
        click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
        click.option("--csv", type=OUTPUT, metavar="FILE", help="Write every row as CSV."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def take_parameters(options: dict[str, Any]) -> dict[str, object]:
    changes = dict(change.partition("=")[::2] for change in options.pop("changes"))
    return PRESETS.get(options.pop("preset"), {}) | changes
