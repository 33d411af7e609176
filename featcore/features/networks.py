"""ALIKED (Zhao et al., 2023) and XFeat (Potje et al., 2024), which detect and describe at once."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from featcore.base.parameters import parameter
from featcore.features.extractor import BEFORE_MASK, Budget, Extractor
from featcore.features.keypoints import Features, Keypoints
from featcore.features.weights import Weights, device, running
from featcore.images.photo import Photo, rescale

_GITHUB = "https://raw.githubusercontent.com"
_ALIKED = f"{_GITHUB}/Shiaoming/ALIKED/683d7c65197395c0b3f01ebe76e1084a27e73a65/models"
_XFEAT = f"{_GITHUB}/verlab/accelerated_features/e92685f57f8318b18725c5c8c0bd28c7fe188d9a/weights"
_SHA256 = {
    "aliked-n16rot": "ddf3abbf38e86f6a74540d214e1a9712c54b2d8551abc864542199f2347d7332",
    "aliked-n16": "5be8704840ed662d9d8c561bf7279c222092674e7eb05fd0feab94899e9d82f2",
    "xfeat": "0f5187fd7bedd26c7fe6acc9685444493a165a35ecc087b33c2db3627f3ea10b",
}
MIN_SIDE = 32
SCALE = 1.5  # for drawing: the networks give no scale, and see about this much around a point


def megapixels(bytes_each: int) -> float:
    explanation = f"Larger photos are shrunk for the network, which takes {bytes_each} MB for each."
    return parameter(1.7, "Network input (megapixels)", explanation, between=(0.05, 20), step=0.05)


def _in_xfeat(name: str) -> str:
    return f"net.{name}"


class Network(Extractor):
    usual_ratio = 0.9  # trained descriptors lie closer together than SIFT's
    bytes_a_pixel: ClassVar[int]
    megapixels: float

    @abstractmethod
    def infer(self, image: Any, limit: int) -> tuple[Any, Any, Any]:
        """Tensors of keypoints, their scores and their descriptors, from one of (1, 3, H, W)."""

    @property
    def uses_all_cores(self) -> bool:
        return True

    def limits(self, memory: int) -> dict[str, float]:
        return {f"{self.name}.megapixels": max(round(memory / self.bytes_a_pixel / 1e6, 2), 0.05)}

    def extract(self, photo: Photo, budget: Budget) -> Features:
        zoom = math.sqrt(self.megapixels * 1e6 / math.prod(photo.size))
        seen = photo.within(int(zoom * max(photo.size)))
        if min(seen.size) < MIN_SIDE or not np.ptp(seen.grey):
            return Features.none(photo)
        with running(*self.needs):
            import torch

            image = torch.tensor(seen.rgb, device=device()).permute(2, 0, 1)[None] / 255
            limit = budget.max_keypoints if photo.mask is None else BEFORE_MASK
            found = self.infer(image.contiguous(), limit)
            xy, scores, descriptors = (each.cpu().numpy() for each in found)
        xy, scale = rescale(xy, seen.size, photo.size), np.full(len(xy), SCALE)
        return budget.spend(
            photo, Keypoints.at(xy, scale=scale, response=scores, native=descriptors)
        )


@dataclass(frozen=True)
class Aliked(Network):
    """With the weights that were trained on turned photos too."""

    name, bytes_a_pixel = "aliked", 300
    model: ClassVar[str] = "aliked-n16rot"
    needs = (Weights("aliked", f"{_ALIKED}/{model}.pth", _SHA256[model]),)

    threshold: float = parameter(
        0.2, "Minimum score", "Lower finds more keypoints.", between=(0.01, 0.9), step=0.01
    )
    megapixels: float = megapixels(bytes_a_pixel)

    def infer(self, image: Any, limit: int) -> tuple[Any, Any, Any]:
        from featcore.features import lean_aliked

        return lean_aliked.infer(
            self.needs[0].network(lean_aliked.build), image, limit, self.threshold
        )


class UprightAliked(Aliked):
    """With the weights that LightGlue was trained on."""

    model = "aliked-n16"
    needs = (Weights("aliked-lightglue", f"{_ALIKED}/{model}.pth", _SHA256[model]),)


@dataclass(frozen=True)
class Xfeat(Network):
    name, bytes_a_pixel = "xfeat", 160
    needs = (Weights("xfeat", f"{_XFEAT}/xfeat.pt", _SHA256[name]),)

    threshold: float = parameter(
        0.05, "Minimum score", "Lower finds more keypoints.", between=(0.01, 0.9), step=0.01
    )
    megapixels: float = megapixels(bytes_a_pixel)

    def infer(self, image: Any, limit: int) -> tuple[Any, Any, Any]:
        from kornia.feature import XFeat

        network = self.needs[0].network(XFeat, _in_xfeat)
        (found,) = network.detectAndCompute(image, limit, self.threshold)
        return found["keypoints"], found["scores"], found["descriptors"]
