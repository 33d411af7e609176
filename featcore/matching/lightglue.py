"""LightGlue (Lindenberger et al., 2023) on ALIKED's features, from kornia."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from featcore.base.parameters import parameter
from featcore.features.keypoints import Features
from featcore.features.weights import Weights, device, running
from featcore.matching.matcher import Matcher
from featcore.matching.matches import Matches
from featcore.matching.neighbours import NONE

BYTES_A_PAIR = 25
"""Of memory, for each keypoint of A with each of B."""


@dataclass(frozen=True)
class LightGlue(Matcher):
    name, scores = "lightglue", ("confidence", "consistency")
    needs = (
        Weights(
            "aliked-lightglue",
            "https://github.com/cvg/LightGlue/releases/download/v0.1_arxiv/aliked_lightglue.pth",
            "d975e965b105311a6143194852297dff4f02aea5cc2e10cecfed966ca0e22503",
            "aliked_lightglue_v0-1_arxiv-pth",
        ),
    )

    keypoints: int = parameter(
        4096,
        "Keypoints to match",
        "The strongest of each photo. Time and memory grow with the square of this.",
        between=(64, 10_000),
        step=256,
    )
    floor: float = parameter(
        0.1,
        "Minimum confidence",
        "LightGlue gives no match below this. Lower it to see more of its doubtful ones.",
        between=(0, 0.5),
        step=0.01,
    )

    def limits(self, memory: int) -> dict[str, float]:
        return {f"{self.name}.keypoints": math.isqrt(memory // BYTES_A_PAIR)}

    def match(self, a: Features, b: Features) -> Matches:
        partners, confidence = np.full(len(a), NONE), np.zeros(len(a))
        if len(a) and len(b):
            rows_a, rows_b = (each.keypoints.strongest_rows(self.keypoints) for each in (a, b))
            with running(*self.needs):
                found = self.needs[0].network(_build, _renamed)(
                    {"image0": _input(a, rows_a), "image1": _input(b, rows_b)}
                )
            partners[rows_a] = np.append(rows_b, NONE)[found["matches0"][0].cpu().numpy()]
            confidence[rows_a] = found["matching_scores0"][0].cpu().numpy()
        partners[confidence <= np.float32(self.floor)] = NONE
        return Matches.chosen(a, b, partners, confidence)


def _build() -> Any:
    from kornia.feature import LightGlue

    return LightGlue(None, input_dim=128, filter_threshold=0)


def _renamed(name: str) -> str:
    """The published file names its layers as the authors' first release did."""
    return re.sub(r"^((?:self|cross)_attn)\.(\d+)", r"transformers.\2.\1", name)


def _input(features: Features, rows: Any) -> dict[str, Any]:
    import torch

    arrays = {
        "keypoints": features.keypoints.xy[rows],
        "descriptors": features.descriptors[rows],
        "image_size": features.photo.size,
    }
    return {
        name: torch.tensor(values, dtype=torch.float32, device=device())[None]
        for name, values in arrays.items()
    }
