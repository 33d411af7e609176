"""kornia's ALIKED, without its dense map of 128 channels, which is most of its time and memory.

That map joins four levels, each upsampled to the photo's size. The score head begins with a 1 × 1
convolution, which can come before the upsampling. The descriptor head reads under a hundred pixels
around each keypoint, which can be worked out from the levels. The results are the same.

Importing this imports PyTorch.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from kornia.feature.aliked.aliked import ALIKED, DKD, InputPadder
from torch import Tensor
from torch.nn import functional

BAND = 16_384  # pixels whose 32 channels stay in the processor's cache
BATCH = 256  # keypoints, likewise
COARSEST = 32  # pixels of the photo to one of the last level


def build() -> Any:
    network = ALIKED()
    for block in (network.block3, network.block4):
        for layer in (block.conv1, block.conv2):
            layer.forward = partial(_deformable, layer)
    return network


def infer(
    network: Any, image: Tensor, limit: int, threshold: float
) -> tuple[Tensor, Tensor, Tensor]:
    """Keypoints, their scores and their descriptors. `network` is from `build`."""
    height, width = image.shape[2:]
    padder = InputPadder(height, width, COARSEST)
    levels = _levels(network, padder.pad(image).contiguous(memory_format=torch.channels_last))
    scores = padder.unpad(_score_map(network, levels)).contiguous()
    xy, strengths = _peaks(scores, limit, threshold)
    dense = _DenseMap(network, levels, width, height)
    batches = xy.split(BATCH if image.is_cpu else 64 * BATCH)
    return xy, strengths, torch.cat([_describe(network.desc_head, dense, each) for each in batches])


def _levels(network: Any, image: Tensor) -> list[Tensor]:
    """The first is left at 16 channels: `_widened` gives its 32 where they are needed."""
    x1 = network.block1(image)
    x2 = network.block2(network.pool2(x1))
    x3 = network.block3(network.pool4(x2))
    x4 = network.block4(network.pool4(x3))
    coarse = network.conv2(x2), network.conv3(x3), network.conv4(x4)
    return [
        each.contiguous(memory_format=torch.channels_last)
        for each in (x1, *map(network.gate, coarse))
    ]


def _rows(level: Tensor) -> Tensor:
    """A row of channels for each pixel. It is no copy."""
    return level[0].permute(1, 2, 0).flatten(0, 1)


def _widened(network: Any, rows: Tensor) -> Tensor:
    return functional.selu_(functional.linear(rows, network.conv1.weight.flatten(1)))


def _score_map(network: Any, levels: list[Tensor]) -> Tensor:
    (first, *coarse), size = levels, levels[0].shape[2:]
    for_first, *for_coarse = network.score_head[0].weight.chunk(len(levels), dim=1)
    total = _upsampled_sum(list(map(functional.conv2d, coarse, for_coarse, strict=True)), *size)
    band = BAND if first.is_cpu else 64 * BAND
    for sums, rows in zip(_rows(total).split(band), _rows(first).split(band), strict=True):
        sums.addmm_(_widened(network, rows), for_first.flatten(1).T)
    return torch.sigmoid(network.score_head[1:](total))


def _upsampled_sum(levels: list[Tensor], height: int, width: int) -> Tensor:
    """Each is stretched sideways, and then a row of the sum is a blend of two rows from each."""
    lines, places, weights, start = [], [], [], 0
    for level in levels:
        rows = level.shape[2]
        wide = functional.interpolate(level, (rows, width), mode="bilinear", align_corners=True)
        pairs, shares = _neighbours(torch.linspace(0, rows - 1, height, device=level.device), rows)
        places.append(start + pairs.T)
        weights.append(shares.T)
        lines.append(_rows(wide).reshape(rows, -1))
        start += rows
    total = _blend(torch.cat(lines), torch.cat(places, dim=1), torch.cat(weights, dim=1))
    return total.view(1, height, width, -1).permute(0, 3, 1, 2)


def _neighbours(x: Tensor, length: int) -> tuple[Tensor, Tensor]:
    """The whole numbers on either side, and their weights, as (2, n). Outside there are zeros."""
    low = x.floor()
    both = torch.stack([low, low + 1])
    inside = both.clamp(0, length - 1)
    return inside.long(), (1 - (both - x).abs()) * (inside == both)


def _corners(x: Tensor, y: Tensor, width: int, height: int) -> tuple[Tensor, Tensor]:
    """The places of the four pixels around each point, and their weights, as (n, 4)."""
    (columns, across), (rows, down) = _neighbours(x, width), _neighbours(y, height)
    places, weights = width * rows[:, None] + columns, down[:, None] * across
    return places.flatten(0, 1).T, weights.flatten(0, 1).T


def _blend(rows: Tensor, places: Tensor, weights: Tensor) -> Tensor:
    return functional.embedding_bag(places, rows, mode="sum", per_sample_weights=weights)


def _sample(level: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """As `grid_sample`, which is slow on a CPU, since it goes channel by channel."""
    return _blend(_rows(level), *_corners(x, y, level.shape[3], level.shape[2]))


def _deformable(layer: Any, level: Tensor) -> Tensor:
    """A 3 × 3 convolution, whose nine places are moved by offsets of their own at each pixel."""
    height, width = level.shape[2:]
    reach = max(height, width) / 4
    offsets = _rows(layer.offset_conv(level)).clamp(-reach, reach)
    pixel, tap = (torch.arange(count, device=level.device) for count in (height * width, 9))
    y = (pixel // width)[:, None] + (tap // 3 - 1) + offsets[:, 0::2]
    x = (pixel % width)[:, None] + (tap % 3 - 1) + offsets[:, 1::2]
    samples = _sample(level, x.flatten(), y.flatten()).view(height * width, -1)
    result = functional.linear(samples, layer.regular_conv.weight.permute(0, 2, 3, 1).flatten(1))
    return result.view(1, height, width, -1).permute(0, 3, 1, 2)


def _peaks(scores: Tensor, limit: int, threshold: float) -> tuple[Tensor, Tensor]:
    """In pixels. kornia would copy the 5 × 5 surroundings of every pixel to refine these few."""
    with scores.device:
        detector = DKD(scores_th=threshold, n_limit=limit)
    ((found,), *_), last = (
        detector(scores, sub_pixel=False),
        scores.new_tensor(scores.shape[:1:-1]) - 1,
    )
    peaks = ((found + 1) / 2 * last).round()
    around = (peaks[:, None] + detector.hw_grid).long()
    weights = (scores[0, 0, around[..., 1], around[..., 0]] / detector.temperature).softmax(dim=1)
    xy = peaks + (weights[..., None] * detector.hw_grid).sum(dim=1)
    grid = (2 * xy / last - 1)[None, None]
    return xy, functional.grid_sample(scores, grid, align_corners=True).flatten()


@dataclass(frozen=True)
class _DenseMap:
    network: Any
    levels: list[Tensor]
    width: int
    height: int

    def at(self, places: Tensor) -> Tensor:
        """A row of unit length for each pixel of the photo, which are counted row by row."""
        first, *coarse = self.levels
        height, width = first.shape[2:]  # with the padding
        x = places % self.width + (width - self.width) // 2
        y = places // self.width + (height - self.height) // 2
        parts = [_widened(self.network, _rows(first).index_select(0, y * width + x))]
        for level in coarse:
            rows, columns = level.shape[2:]
            zoom_x, zoom_y = (columns - 1) / (width - 1), (rows - 1) / (height - 1)
            parts.append(_sample(level, x * zoom_x, y * zoom_y))
        return functional.normalize(torch.cat(parts, dim=1))

    def between(self, x: Tensor, y: Tensor) -> Tensor:
        places, weights = _corners(x, y, self.width, self.height)
        needed, rows = places.unique(return_inverse=True)
        return _blend(self.at(needed), rows, weights)


def _describe(head: Any, dense: _DenseMap, xy: Tensor) -> Tensor:
    """A keypoint's 3 × 3 patch says where to sample, and the samples make its descriptor."""
    if not len(xy):
        return xy.new_empty(0, head.agg_weights.shape[2])
    side, reach = head.kernel_size, max(dense.width, dense.height) / 4
    left = (xy[:, 0].long() - side // 2).clamp(0, dense.width - 1 - side)
    top = (xy[:, 1].long() - side // 2).clamp(0, dense.height - 1 - side)
    steps = torch.arange(side, device=xy.device)
    patch = (dense.width * steps[:, None] + steps).flatten()
    patches = dense.at(((dense.width * top + left)[:, None] + patch).flatten())
    offsets = head.offset_conv(patches.view(len(xy), side, side, -1).permute(0, 3, 1, 2))
    x, y = (xy[..., None] + offsets.reshape(len(xy), 2, -1).clamp(-reach, reach)).unbind(dim=1)
    samples = dense.between(x.flatten(), y.flatten()) @ head.sf_conv.weight.flatten(1).T
    joined = functional.selu_(samples).view(len(xy), -1)
    return functional.normalize(joined @ head.agg_weights.flatten(0, 1))
