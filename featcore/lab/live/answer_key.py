"""The Photos page's view: an answer key checked by eye, and pairs of points clicked to make one."""

from collections.abc import Sequence

import numpy as np

from featcore.base.arrays import Floats
from featcore.base.errors import InputError
from featcore.features.detectors.harris import HarrisDetector
from featcore.images.photo import Photo
from featcore.keys.kinds.clicked import MAX_PAIRS, key_from_clicks
from featcore.keys.pairs import Pair
from featcore.lab.live.points import points_layer
from featcore.lab.live.view import Mark, Panel, View, jpeg_url, render
from featcore.matching.models import Fundamental
from featcore.plots import overlays

CHECKS = {
    "outline": "Overlap",
    "blend": "Blend",
    "checkerboard": "Checkerboard",
    "lines": "Epipolar lines",
    "photos": "Photos",
    "region": "Region",
}
LINES = 7


def check_view(pair: Pair, check: str) -> View:
    checks = _checks(pair)
    check = check if check in checks else next(iter(checks))
    sides: list[dict[str, str]] = [{}, {}]
    marks = []
    if check in ("blend", "checkerboard"):
        pictures = (
            overlays.blend(each, check == "checkerboard") for each in (pair, pair.swapped())
        )
        sides = [{"backdrop": jpeg_url(picture)} for picture in pictures]
    elif check == "outline":
        marks = outline_marks(pair)
    elif check == "lines" and isinstance(lines := pair.geometry, Fundamental):
        marks = epipolar_marks(pair.b, lines, HarrisDetector(distance=20).detect(pair.a, 150).xy)
    html = render("answer_key.html", pair=pair, checks=checks, check=check)
    return View(html, layer=points_layer(sides), marks=marks)


def region_view(pair: Pair, corners: Sequence[Sequence[tuple[float, float]]]) -> View:
    """`corners` holds A's and B's so far, in original pixels."""
    sides = enumerate(zip((pair.a, pair.b), corners, strict=True))
    rows = [
        [side, *xy]
        for side, (photo, own) in sides
        for xy in photo.to_working(np.reshape(own, (-1, 2))).tolist()
    ]
    layer = {"kind": "outline", "corners": rows, "limit": MAX_PAIRS}
    return View(render("region.html", checks=_checks(pair)), layer=layer)


def _checks(pair: Pair) -> dict[str, str]:
    return {name: CHECKS[name] for name in (*pair.key.checks, "region")}


def photos_view() -> View:
    return View(render("photos.html"), layer=points_layer([{}, {}]))


def clicking_view(pair: Pair, clicks: Floats) -> View:
    """`clicks` holds a row (xa, ya, xb, yb) for each pair so far, in working pixels."""
    return View(
        render("clicking.html"),
        layer={"kind": "pairs", "points": clicks.reshape(-1, 2).tolist(), "limit": MAX_PAIRS},
    )


def clicks_panel(pair: Pair, clicks: Floats) -> Panel:
    xy_a, xy_b = pair.a.to_original(clicks[:, :2]), pair.b.to_original(clicks[:, 2:])
    try:
        key = key_from_clicks(xy_a, xy_b, pair.b)
    except InputError as error:
        rows = zip(xy_a, xy_b, np.full(len(clicks), None), strict=True)
        return Panel(render("clicks.html", rows=list(rows), problem=str(error)))
    rows = zip(xy_a, xy_b, key.errors(xy_a, xy_b), strict=True)
    html = render("clicks.html", rows=list(rows), problem=None)
    is_flat = "outline" in key.checks
    return Panel(html, marks=outline_marks(Pair(pair.a, pair.b, key)) if is_flat else ())


def outline_marks(pair: Pair) -> list[Mark]:
    outlines = (overlays.overlap_outline(each) for each in (pair, pair.swapped()))
    return [Mark("polyline", side, each.ravel().tolist()) for side, each in enumerate(outlines)]


def epipolar_marks(b: Photo, lines: Fundamental, xy_a: Floats) -> list[Mark]:
    """A few of the points, numbered in A, with their lines spread evenly over B."""
    segments = overlays.epipolar_segments(b, lines, xy_a)
    feet = segments.mean(axis=1)
    usable = np.flatnonzero(b.contains(feet))
    if not len(usable):
        return []
    across = feet[usable, np.ptp(feet[usable], axis=0).argmax()]
    wanted = np.linspace(np.percentile(across, 3), np.percentile(across, 97), LINES)
    rows = dict.fromkeys(usable[np.abs(across - wanted[:, None]).argmin(axis=1)])
    marks = []
    for number, row in enumerate(rows, 1):
        marks.append(Mark("ring", 0, xy_a[row].tolist(), str(number)))
        marks.append(Mark("polyline", 1, segments[row].ravel().tolist(), str(number)))
    return marks
