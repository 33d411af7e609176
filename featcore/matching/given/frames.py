"""The size at which a user says that their points were found."""

import re
from contextlib import suppress

import numpy as np

from featcore.base.errors import InputError
from featcore.images.decoding import Size

type SizeSource = int | str | Size | tuple[Size, Size] | None

_SIZE = re.compile(r"([1-9]\d{0,5})(?:x([1-9]\d{0,5}))?")


def spelled(size: SizeSource) -> str:
    """As on the command line: 1024 for the longer side, 640x480, or A's and B's with a comma."""
    if size is None or isinstance(size, str):
        text = re.sub(r"\s", "", size or "").lower().replace("×", "x")
    else:
        text = "?"
        with suppress(TypeError, ValueError):
            text = ",".join("x".join(f"{n:g}" for n in each) for each in np.atleast_2d(size))
    if text and not (text.count(",") < 2 and all(map(_SIZE.fullmatch, text.split(",")))):
        raise InputError(
            "The matched size must be a longer side such as 1024, a size such as 640x480, or one "
            f"for each photo with a comma between, not {str(size)[:40]!r}."
        )
    return text


def matched_size(text: str, side: int, size: Size) -> Size:
    """Of photo 0 or 1, which has this `size`."""
    width, _, height = text.split(",")[-side].partition("x")
    if height:
        return int(width), int(height)
    across, down = (max(round(each * int(width) / max(size)), 1) for each in size)
    return across, down
