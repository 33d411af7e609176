"""Trained weights: where they lie, and fetching them when asked to."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

from featcore.base.errors import InputError, refusing
from featcore.base.runner import idling, one_at_a_time

INSTALL = 'Learned methods need PyTorch and kornia. In the clone, run: pip install ".[learned]"'


@dataclass(frozen=True)
class Weights:
    method: str
    """The one that needs them."""
    url: str
    sha256: str
    cached_as: str = ""
    """Where kornia gives the file another name in PyTorch's cache."""

    @property
    def path(self) -> Path:
        """Under the authors' own name, if the user has put it there so."""
        original = folder() / self.url.rpartition("/")[2]
        return folder() / self.cached_as if self.cached_as and not original.is_file() else original

    @property
    def obstacle(self) -> str:
        """Why they cannot be used, if they cannot."""
        if not is_installed():
            return INSTALL
        if not self.path.is_file():
            return (
                f"{self.path.name} is not in {folder()}. Download it with `featcore fetch "
                f"{self.method}`, or name the folder that has it in FEATCORE_WEIGHTS."
            )
        return ""

    def network(self, build: Callable[[], Any], renamed: Callable[[str], str] = str) -> Any:
        """Ready to run, and shared. `renamed` gives the network's name for each of the file's."""
        return _network(self.path, self.path.stat().st_mtime_ns, build, renamed)


@lru_cache(8)
def _network(path: Path, _: int, build: Callable[[], Any], renamed: Callable[[str], str]) -> Any:
    import torch

    network = build()
    with refusing(f"{path.name} is damaged, or holds another network."):
        saved = {renamed(name): tensor for name, tensor in read(path).items()}
        missing = network.load_state_dict(saved, strict=False).missing_keys
    if set(missing) & dict(network.named_parameters()).keys():
        raise InputError(f"{path.name} holds another network's weights.")
    for module in list(network.eval().modules()):
        _fold_norms(module)
    return network.to(device(), memory_format=torch.channels_last)


def _fold_norms(module: Any) -> None:
    """A batch norm after a convolution is only a change of its weights."""
    from torch import nn

    for (name, layer), (next_name, norm) in pairwise(list(module.named_children())):
        if isinstance(layer, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
            setattr(module, name, nn.utils.fuse_conv_bn_eval(layer, norm))
            setattr(module, next_name, nn.Identity())


def read(path: Path) -> Any:
    """Tensors only: a pickle of anything else could run code."""
    import torch

    return torch.load(path, map_location="cpu", weights_only=True)


@cache
def is_installed() -> bool:
    return all(map(find_spec, ("torch", "kornia")))


def folder() -> Path:
    """By default PyTorch's own, which other programs that use kornia share."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "torch")
    default = Path(os.environ.get("TORCH_HOME") or cache, "hub", "checkpoints")
    return Path(os.environ.get("FEATCORE_WEIGHTS") or default).expanduser()


def device() -> Any:
    import torch

    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


@contextmanager
def running(weights: Weights) -> Iterator[None]:
    if obstacle := weights.obstacle:
        raise InputError(obstacle)
    with idling():
        import torch

    with one_at_a_time(), torch.inference_mode():
        try:
            yield
        except RuntimeError as error:
            if "memory" in str(error).lower():
                raise MemoryError from error
            raise
