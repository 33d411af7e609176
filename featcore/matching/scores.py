"""The score table: ways to rank matches.

`score < threshold` is kept, except by a confidence, which keeps `score > threshold`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from featcore.base.arrays import Floats, Mask, ReadOnly
from featcore.matching.consistency import inconsistency
from featcore.matching.matches import Matches
from featcore.matching.neighbours import nearest_distances

RATIO_THRESHOLD = 0.75
FGINN_RADIUS = 10.0


@dataclass(frozen=True)
class Scale:
    """The thresholds that a score offers, from `bottom` to `top`."""

    top: float
    step: float
    default: float
    bottom: float = 0.0
    keeps: Literal["below", "above"] = "below"

    @property
    def sign(self) -> int:
        """Times this, lower is better."""
        return 1 if self.keeps == "below" else -1

    @property
    def loosest(self) -> float:
        """The end that keeps every match."""
        return self.top if self.keeps == "below" else self.bottom

    @property
    def thresholds(self) -> Floats:
        """Every step that can keep a match, strictest first."""
        steps = np.arange(round(self.bottom / self.step), round(self.top / self.step) + 1)
        return np.asarray((steps * self.step).round(12)[:: self.sign][1:])


@dataclass(frozen=True)
class Score:
    label: str
    axis: str
    """What the score is, short enough for an axis title."""
    compute: Callable[[Matches], Floats]
    scale: Scale | None
    """None where the useful range depends on the method, and so comes from the matches."""
    keeps: Literal["below", "above"] = "below"

    @property
    def noun(self) -> str:
        """The label within a sentence."""
        return self.label if self.label.isupper() else self.label.lower()


@dataclass(frozen=True, eq=False)
class Scores(ReadOnly):
    values: Floats
    """One for each keypoint of A."""
    scale: Scale


def ratio(matches: Matches) -> Floats:
    """Lowe's ratio, of unsquared distances."""
    return _divide(matches.neighbours.d1, matches.neighbours.d2)


def distance(matches: Matches) -> Floats:
    return matches.neighbours.d1


def relative(matches: Matches) -> Floats:
    return _divide(matches.neighbours.d1, matches.farthest).clip(max=1)


def fginn(matches: Matches) -> Floats:
    """The ratio to the first geometrically inconsistent neighbour (Mishkin et al., 2015).

    A second neighbour that is the same spot, detected twice, is no rival.
    """
    from scipy.spatial.distance import cdist  # slow to import

    found, xy = matches.neighbours, matches.b.keypoints.xy
    if len(xy) < 2:
        return ratio(matches)
    rival = found.d2.copy()
    twins = np.flatnonzero(np.hypot(*(xy[found.second] - xy[found.nearest]).T) < FGINN_RADIUS)
    spots = matches.xy_b[twins]

    def too_near(rows: slice) -> Mask:
        return np.asarray(cdist(spots[rows], xy, "sqeuclidean") < FGINN_RADIUS**2)

    rival[twins] = nearest_distances(matches.a.descriptors[twins], matches.b.descriptors, too_near)
    return _divide(found.d1, rival).clip(max=1)


def confidence(matches: Matches) -> Floats:
    return np.ones(len(matches)) if matches.confidence is None else matches.confidence


def consistency(matches: Matches) -> Floats:
    """r ÷ (1 + r), where r is the disagreement in pixels plus the ratio.

    Failing that, the ratio.
    """
    scores, rows = np.ones(len(matches)), np.flatnonzero(matches.exists)
    found = matches if len(rows) == len(matches) else matches.only(rows)
    ratios = ratio_or_rank(found)
    pixels = inconsistency(found, ratios)
    scores[rows] = ratios if pixels is None else (pixels + ratios) / (1 + pixels + ratios)
    return scores


def ratio_or_rank(matches: Matches) -> Floats:
    """A matcher's own choices all count as confident, in the order that it gives them."""
    if matches.has_rivals:
        return ratio(matches)
    doubt = matches.neighbours.d1 if matches.confidence is None else -matches.confidence
    return np.asarray(RATIO_THRESHOLD * np.sort(doubt).searchsorted(doubt) / max(len(doubt), 1))


SCORES = {
    "ratio": Score(
        "Ratio", "Ratio (nearest ÷ second nearest)", ratio, Scale(1, 0.005, RATIO_THRESHOLD)
    ),
    "distance": Score("Distance", "Distance d1 to the nearest descriptor", distance, None),
    "relative": Score("Relative", "Relative distance (nearest ÷ farthest)", relative, None),
    "fginn": Score(
        "FGINN",
        "FGINN (nearest ÷ nearest that lies 10 px away)",
        fginn,
        Scale(1, 0.005, RATIO_THRESHOLD),
    ),
    "consistency": Score(
        "Consistency", "Disagreement with neighbouring matches", consistency, Scale(1, 0.005, 0.8)
    ),
    "confidence": Score("Confidence", "The matcher’s confidence", confidence, None, "above"),
}


def score_matches(matches: Matches, name: str) -> Scores:
    values = SCORES[name].compute(matches)
    return Scores(values, SCORES[name].scale or _scale_of(SCORES[name], values, matches))


def _scale_of(score: Score, values: Floats, matches: Matches) -> Scale:
    """A scale that spans the values.

    No fixed distance suits every descriptor, so the default is the step nearest to the cut that
    keeps as many matches as the default ratio does. A matcher's own choices start all kept.
    """
    ordered = np.sort(values[matches.exists])
    lowest, highest = float(ordered.min(initial=0)), float(ordered.max(initial=0))
    if score.keeps == "above" and lowest >= 0 and highest <= 1:
        return Scale(1, 0.005, 0, keeps="above")
    highest = highest if highest > lowest else 1.0
    step = round_step((highest - lowest) / 200)
    top = round((highest // (10 * step) + 1) * 10 * step, 12)
    scale = Scale(top, step, top, round(lowest // (10 * step) * 10 * step, 12), score.keeps)
    if not matches.has_rivals:
        return replace(scale, default=scale.loosest)
    cut = np.append(ordered, top)[np.count_nonzero(ratio(matches) < RATIO_THRESHOLD)]
    return replace(scale, default=round(max(round(cut / step), 1) * step, 12))


def round_step(roughly: float) -> float:
    """The largest of 1, 2 or 5 times a power of ten that is at most `roughly`."""
    exponent = math.floor(math.log10(roughly))
    steps = (float(f"{digit}e{exponent}") for digit in (5, 2, 1))
    return next((step for step in steps if step <= roughly), roughly)


def _divide(nearest: Floats, other: Floats) -> Floats:
    """1 where there is nothing to compare with, or where both are perfect: no evidence."""
    return np.divide(
        nearest, other, out=np.ones(len(nearest)), where=(other > 0) & (other < np.inf)
    )
