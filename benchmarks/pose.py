"""Pose from RootSIFT's matches under the ratio, `consistency` and kornia's AdaLAM, on all pairs.

python -m benchmarks.pose SCENE...

Each scene has cameras, as for `featcore benchmark`. It needs the `learned` extra.
"""

import sys
import time
from collections import defaultdict
from functools import cache
from typing import Any

import kornia.feature
import numpy as np
import torch

from featcore.base.arrays import Integers
from featcore.evaluation.benchmark.layouts import find_sequences
from featcore.evaluation.benchmark.sets import View
from featcore.evaluation.pose import error_auc, pose_error
from featcore.features.extractor import Budget
from featcore.features.keypoints import Features
from featcore.images.photo import load_photo
from featcore.matching.matches import Matches
from featcore.matching.methods import METHODS
from featcore.matching.scores import score_matches

ROOTSIFT = METHODS["rootsift"]


@cache
def features(view: View) -> Features:
    return ROOTSIFT.extractor.extract(load_photo(str(view.source), 1280), Budget(4000))


def ours(a: Features, b: Features, score: str) -> tuple[Matches, Integers]:
    scores = score_matches(matches := ROOTSIFT.matcher.match(a, b), score)
    best = np.argsort(scores.values, kind="stable")
    return matches, best[scores.values[best] < scores.scale.default]


def adalam(a: Features, b: Features, _: str) -> tuple[Matches, Integers]:
    def frames(each: Features) -> Any:
        points = each.keypoints
        parts = points.xy, 4 * points.scale[:, None, None], -np.degrees(points.angle)[:, None]
        return kornia.feature.laf_from_center_scale_ori(
            *(torch.tensor(x).float()[None] for x in parts)
        )

    descriptors = (torch.tensor(each.descriptors) for each in (a, b))
    sizes = {"hw1": a.photo.size[::-1], "hw2": b.photo.size[::-1]}
    rows = kornia.feature.match_adalam(*descriptors, frames(a), frames(b), **sizes)[1].numpy()
    partners = np.full(len(a), -1)
    partners[rows[:, 0]] = rows[:, 1]
    return Matches.chosen(a, b, partners), rows[:, 0]


def main() -> None:
    errors, seconds = defaultdict(list), defaultdict(list)
    for case in (
        c for scene in sys.argv[1:] for s in find_sequences(scene, "all") for c in s.cases
    ):
        a, b = features(case.a), features(case.b)
        assert callable(case.key)
        cameras = case.key(a.photo, b.photo).cameras
        assert cameras
        for name, match in {"ratio": ours, "consistency": ours, "AdaLAM": adalam}.items():
            start = time.perf_counter()
            found = match(a, b, name)
            seconds[name].append(time.perf_counter() - start)
            errors[name].append(pose_error(*found, cameras, has_baseline=True).worse)
    for name, each in errors.items():
        cost = f"{1000 * np.mean(seconds[name]):.0f} ms a pair, with the search"
        print(f"{name:<12} AUC at 5° {error_auc(each, 5):.3f} over {len(each)} pairs, {cost}")


if __name__ == "__main__":
    main()
