"""What Harris sees at one pixel: the panel that answers a tap on the Detection page."""

import numpy as np

from featcore.base.arrays import Floats
from featcore.features.detectors.harris import HarrisDetector, Tensor
from featcore.images.patches import grid, sample
from featcore.images.photo import Photo
from featcore.lab.live.view import Cut, Mark, Panel, Pick, render
from featcore.plots.detection import degree, on_plane
from featcore.plots.maps import DECADES, corner_and_edge

PATCH = 21
CHANGE = 60  # the ellipse holds the shifts that change the window by this many grey levels


def pixel_panel(
    photo: Photo, harris: HarrisDetector, tensor: Tensor, largest: float, pick: Pick
) -> Panel:
    xy = np.rint([[pick.x, pick.y]]).clip(0, np.array(photo.size) - 1)
    here = tensor.at(xy)
    larger, smaller = (float(each[0].clip(0)) for each in here.eigenvalues)
    corner, edge = (float(each[0]) / largest for each in corner_and_edge(harris, here))

    # The verdict changes exactly where the threshold passes one of the two responses.
    levels = np.array([corner, edge] if corner >= edge else [edge, corner])
    kinds = ["Flat", "Corner" if corner >= edge else "Edge", "Corner"]
    thresholds = np.logspace(0, -DECADES, 50 * DECADES + 1)
    boundary = np.log10(thresholds * largest) / degree(harris)

    html = render(
        "pixel.html",
        harris=harris,
        side="AB"[pick.side],
        xy=xy[0].astype(int),
        patch=sample(photo.pixels, grid(xy, PATCH, 1))[0],
        ellipse=_ellipse(np.array([larger, smaller]), float(here.main_axis[0])),
        m=Tensor(*(entry[0] for entry in here)),
        larger=larger,
        smaller=smaller,
        response=corner * largest,
        fraction=corner,
    )
    place = on_plane(np.array([larger, smaller]))
    cuts = [
        Cut(levels, {"pixel.kind": kinds}),
        Cut(thresholds[:-1], {"pixel.boundary": boundary}),
        Cut(np.empty(0), {"pixel.larger": place[:1], "pixel.smaller": place[1:]}),
    ]
    return Panel(html, cuts, [Mark("crosshair", pick.side, xy[0].tolist())])


def _ellipse(eigenvalues: Floats, angle: float) -> str:
    """Semi-axes of 1 ÷ √λ, cut off at the patch's edge."""
    short, long = (CHANGE / np.sqrt(eigenvalues.clip(1e-9)) / (PATCH / 2)).clip(0.12, 0.95)
    turn = np.linspace(0, 2 * np.pi, 40)
    outline = (short * np.cos(turn) + 1j * long * np.sin(turn)) * np.exp(1j * angle)
    return "M" + " ".join(f"{point.real:.3f},{point.imag:.3f}" for point in outline)
