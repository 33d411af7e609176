"""Networks within the server's memory."""

from dataclasses import replace
from typing import Any

from featcore.base.runner import Runner
from featcore.evaluation import witnesses
from featcore.features.extractor import Budget
from featcore.images.photo import Photo
from featcore.lab.ui.server import memory
from featcore.lab.ui.server.queue import in_turn
from featcore.matching.matches import Matches
from featcore.matching.method import FeatureMethod, Method
from featcore.matching.methods import choose_method


def fitted(method: FeatureMethod) -> FeatureMethod:
    """With those parameters lowered that must be, for its networks to fit."""
    wanted: dict[str, Any] = {name: each.default for name, each in method.parameters().items()}
    limits = (each for part in method.parts for each in part.limits(memory.heavy_bytes()).items())
    if not (lowered := {name: most for name, most in limits if wanted[name] > most}):
        return method
    changes = " and ".join(f"{name} to {most:g}" for name, most in lowered.items())
    note = f"To fit this server’s memory (FEATCORE_MEMORY_MB), it lowers {changes}."
    return replace(choose_method(method.name, wanted | lowered), note=note)


class _Heavy(FeatureMethod):
    """No visitor chose it, so their turn does not yet allow for its memory."""

    def match(self, run: Runner, a: Photo, b: Photo, budget: Budget) -> Matches:
        with in_turn.changed_to(is_heavy=True):
            return super().match(run, a, b, budget)


def networks() -> tuple[Method, ...]:
    """Those that are asked where SIFT's evidence for a key is thin."""
    return tuple(_Heavy(**vars(fitted(each))) for each in witnesses.networks())
