"""Code that reproduces what the lab shows."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from featcore.base.parameters import spell
from featcore.images.warps import Warp
from featcore.keys.estimation.estimate import SHAPES

THRESHOLD = "\0"
"""Stands where the threshold goes, so that the live view can fill it in."""


@dataclass(frozen=True)
class Snippet:
    python: str
    command: str | None


def write_snippet(
    photos: tuple[str, str] | None,
    sample: str,
    warp: Warp | None,
    swap: bool,
    key: str | None,
    options: Mapping[str, object],
    parameters: Mapping[str, object],
) -> Snippet:
    """`photos` are file names; without them, `sample` holds the arguments of `load_sample`.

    `key` is as for `match_pair`; "" estimates one, and None is the one that the pair comes with.
    """
    arguments = [f"{name}={value!r}" for name, value in options.items()]
    arguments += [f"parameters={dict(parameters)!r}"] * bool(parameters) + [
        f"threshold={THRESHOLD}"
    ]
    lines = [] if photos else [f"pair = featcore.load_sample({sample})"]
    if warp:
        photo = (
            f"featcore.load_photo({photos[0]!r}, {options.get('max_size', 1280)})"
            if photos
            else "pair.a"
        )
        lines.append(f"pair = featcore.warped_pair({photo}, featcore.{warp!r})")
    if lines and swap:
        lines.append("pair = pair.swapped()")
    inputs = (
        ["pair.a", "pair.b"] if lines else list(map(repr, (photos or ())[:: -1 if swap else 1]))
    )
    inputs += ["key=pair.key"] if key is None else [f"key={key!r}"] * bool(key)
    call = f"result = featcore.match_pair({', '.join(inputs + arguments)})"
    note = f"# Download {key} from the Photos page, with the photos in this order.\n"
    note *= key not in (None, "", "none", *SHAPES)
    python = note + "\n".join(
        ["import featcore\n", *lines, call, "print(result.kept, result.precision)"]
    )
    if not photos or warp:
        return Snippet(python, None)

    words = [*photos[:: -1 if swap else 1], *(["--key", key] if key else [])]
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        for each in value if isinstance(value, list) else [value]:
            words += [flag] if each is True else [flag, spell(each)]
    for name, value in parameters.items():
        words += ["--set", f"{name}={spell(value)}"]
    return Snippet(python, f"{note}featcore match {shlex.join(words)} --threshold {THRESHOLD}")
