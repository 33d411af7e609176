"""How a descriptor copes as a photo is turned, scaled or lit differently."""

import math
from dataclasses import dataclass

from featcore.evaluation.analysis.repeatability import redetect
from featcore.features.extractor import Budget
from featcore.features.keypoints import Features, Keypoints
from featcore.features.pairing import Descriptor, Detector, describe, shortlist
from featcore.images.photo import Photo
from featcore.images.warps import Warp
from featcore.keys.kinds.verdicts import Verdict
from featcore.keys.pairs import Pair, warped_pair
from featcore.matching.matcher import NearestNeighbourMatcher

SIZE = 400
BUDGET = 300
TOLERANCE = 3.0
MIN_KEYPOINTS = 5  # a fraction of fewer keypoints is noise

CHANGES: dict[str, tuple[float, ...]] = {
    "rotation": (0, 10, 20, 30, 45, 90, 180),
    "scale": (0.5, 0.7, 0.85, 1, 1.2, 1.5, 2),
    "brightness": (-80, -40, -20, 0, 20, 40, 80),
    "contrast": (0.3, 0.5, 0.75, 1, 1.3, 1.7, 2.2),
}


@dataclass(frozen=True, eq=False)
class Trial:
    """One photo and its warps, with keypoints that every descriptor then shares."""

    photo: Photo
    keypoints: Keypoints
    warped: dict[Warp, tuple[Pair, Keypoints]]


def prepare_trial(photo: Photo, detector: Detector) -> Trial:
    small = photo.within(SIZE)
    warps = {Warp.only(name, amount) for name, amounts in CHANGES.items() for amount in amounts}
    pairs = {warp: warped_pair(small, warp) for warp in warps}
    warped = {warp: (pair, shortlist(pair.b, detector, BUDGET)) for warp, pair in pairs.items()}
    return Trial(small, shortlist(small, detector, BUDGET), warped)


def match_rates(trial: Trial, descriptor: Descriptor) -> dict[str, list[float]]:
    """For each of `CHANGES`, how often a re-detected keypoint has the right nearest neighbour.

    Counting only re-detected keypoints keeps the detector's failures out of the descriptor's mark.
    """
    a = describe(trial.photo, trial.keypoints, descriptor, Budget(BUDGET))
    rates = {warp: _match_rate(a, *each, descriptor) for warp, each in trial.warped.items()}
    return {
        name: [rates[Warp.only(name, each)] for each in amounts]
        for name, amounts in CHANGES.items()
    }


def _match_rate(a: Features, pair: Pair, keypoints: Keypoints, descriptor: Descriptor) -> float:
    b = describe(pair.b, keypoints, descriptor, Budget(BUDGET))
    redetected = redetect(pair, a.keypoints, b.keypoints, TOLERANCE)
    if redetected.with_partner < MIN_KEYPOINTS:
        return math.nan
    verdicts = pair.key.judge(NearestNeighbourMatcher().match(a, b), TOLERANCE).verdict
    return int((verdicts[redetected.shared] == Verdict.CORRECT).sum()) / redetected.with_partner
