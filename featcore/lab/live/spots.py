"""What SIFT, FAST and ORB see at a tapped spot. `pixel.py` does the same for Harris."""

from dataclasses import dataclass

import cv2
import numpy as np

from featcore.base.arrays import Floats, Mask
from featcore.features.detectors.fast import RING, best_arc
from featcore.features.detectors.scale_space import blurred_at
from featcore.features.keypoints import Keypoints
from featcore.features.opencv import LAYERS, SIFT
from featcore.images.patches import grid, sample
from featcore.images.photo import Photo, rescale
from featcore.lab.live.view import Cut, Mark, Panel, Pick, render

SNAP = 8  # px within which a tap means a keypoint
STEP = 2 ** (1 / LAYERS)
AROUND = np.arange(-4, 6)  # levels shown about a keypoint's own


@dataclass(frozen=True, eq=False)
class _Spot:
    side: str
    xy: Floats
    keypoint: Keypoints | None

    @classmethod
    def of(cls, photo: Photo, keypoints: Keypoints, pick: Pick | None) -> _Spot:
        """At first, the strongest keypoint."""
        start = keypoints.xy[0] if len(keypoints) else np.zeros(2)
        xy = np.clip((pick.x, pick.y) if pick else start, 0, np.subtract(photo.size, 1))
        distance, side = np.hypot(*(keypoints.xy - xy).T), "AB"[pick.side if pick else 0]
        if distance.min(initial=np.inf) > SNAP:
            return cls(side, np.rint(xy), None)
        nearest = keypoints[distance.argmin(keepdims=True)]
        return cls(side, nearest.xy[0], nearest)

    @property
    def scale(self) -> float:
        return float(self.keypoint.scale[0]) if self.keypoint else 1.0

    def panel(self, template: str, **context: object) -> Panel:
        response = self.keypoint.response if self.keypoint else np.empty(0)
        kinds = ["Rejected", "Kept"] if self.keypoint else ["No keypoint"]
        mark = Mark("crosshair", "AB".index(self.side), self.xy.tolist())
        html = render(template, spot=self, **context)
        return Panel(html, [Cut(response, {"pixel.kind": kinds})], [mark])


def blob_panel(photo: Photo, keypoints: Keypoints, pick: Pick | None) -> Panel:
    spot = _Spot.of(photo, keypoints, pick)
    sigma = spot.scale * SIFT.unit_size / 2
    sigmas = sigma * STEP ** np.append(AROUND, AROUND[-1] + 1)
    blurred = np.array([blurred_at(photo, spot.xy, each) for each in sigmas])
    own = int(-AROUND[0])
    turn = np.linspace(0, 2 * np.pi, 40) + (spot.keypoint.angle[0] if spot.keypoint else 0)
    circle = " ".join(f"{0.4 * np.cos(each):.3f},{0.4 * np.sin(each):.3f}" for each in turn)
    return spot.panel(
        "blob.html",
        patch=sample(photo.pixels, grid(spot.xy[None], 48, 7 * sigma / 48))[0],
        path=f"M0,0 {circle}" if spot.keypoint else "",
        sigma=sigma,
        sharper=blurred[own],
        blurrier=blurred[own + 1],
        layers=LAYERS,
        bars=_bars(np.diff(blurred), AROUND == 0, [f"{each:.2g}" for each in sigmas[:-1]]),
    )


def ring_panel(
    photo: Photo, keypoints: Keypoints, pick: Pick | None, needed: float | None
) -> Panel:
    """`needed` is the ring's least contrast where the slider cuts something else, as ORB's does."""
    spot = _Spot.of(photo, keypoints, pick)
    width, height = np.rint(np.divide(photo.size, spot.scale)).clip(1).astype(int).tolist()
    level = cv2.resize(photo.grey, (width, height))
    xy = np.rint(rescale(spot.xy[None], photo.size, (width, height)))
    patch = sample(level, grid(xy, 9, 1))[0]
    centre = int(patch[4, 4])
    differences = patch[4 + RING[:, 1], 4 + RING[:, 0]].astype(int) - centre
    contrast, arc = best_arc(differences)
    return spot.panel(
        "ring.html",
        patch=patch,
        path="".join(f"M{x:.3f},{y:.3f}h.222v.222h-.222z" for x, y in (2 * RING[arc] - 1) / 9),
        centre=centre,
        arc=differences[arc].tolist(),
        contrast=contrast,
        needed=needed,
        bars=_bars(differences, np.isin(np.arange(len(RING)), arc), list(map(str, range(1, 17)))),
    )


def _bars(values: Floats, is_marked: Mask, labels: list[str]) -> list[tuple[float, bool, str]]:
    heights = values / (np.abs(values).max() or 1)
    return list(zip(heights.tolist(), is_marked.tolist(), labels, strict=True))
