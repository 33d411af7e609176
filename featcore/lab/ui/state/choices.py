"""What a visitor has chosen. It is kept apart from the widgets, so it survives page changes."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from featcore.base.errors import InputError
from featcore.evaluation.analysis.advice import Goal
from featcore.evaluation.own_methods import OWN_METHODS
from featcore.evaluation.results import Evaluation, check_threshold
from featcore.evaluation.settings import Settings
from featcore.features.pairing import Pairing
from featcore.features.table import DETECTORS, pairing
from featcore.images.warps import Warp
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.lab.live.view import score_slider, slider_name
from featcore.lab.ui.state.catalogue import CONTROLS, SETTINGS, WARP_CONTROLS, scores_of
from featcore.matching.fitting import Fitter
from featcore.matching.method import Method
from featcore.matching.methods import METHODS, PAIRINGS, PARAMETERS, choose_method, pairing_name
from featcore.matching.scores import SCORES
from featcore.samples.table import SAMPLES

_METHODS = METHODS | PAIRINGS
_FAMILIES = {*OWN_METHODS, *(each.family for each in _METHODS.values())}
_SCORE_OF_SLIDER = {slider_name(score, name): score for score in SCORES for name in _FAMILIES}
_PARTS = ("detector", "descriptor")
_DETECTOR_THRESHOLDS = tuple(f"{name}.threshold" for name in DETECTORS)


@dataclass
class Choices:
    values: dict[str, Any] = field(default_factory=dict)
    """Only those that differ from the default."""
    thresholds: dict[str, float] = field(default_factory=dict)
    """By slider name. A slider that was never moved has no entry."""
    revision: str = field(default_factory=secrets.token_hex)
    """Changes when Python sets a threshold, which tells the browser to adopt it."""

    def __getitem__(self, name: str) -> Any:
        if name in _PARTS:
            return getattr(self.pairing, f"{name}_name")
        return self.values.get(name, self._default(name))

    def __setitem__(self, name: str, raw: object) -> None:
        before = self[name]
        self._store(name, raw)
        if name in _DETECTOR_THRESHOLDS and self[name] != before:
            self.revision = secrets.token_hex()

    def _store(self, name: str, raw: object) -> None:
        value = CONTROLS[name].read(name, raw)
        if name in _PARTS:  # they are the two halves of the method
            parts = {part: self[part] for part in _PARTS} | {name: str(value)}
            name, value = "method", pairing_name(**parts)
        if name == "method" and self["score"] not in scores_of(str(value)):
            self.values.pop("score", None)
        self.values[name] = value
        if value == self._default(name):
            del self.values[name]

    @property
    def _sample_settings(self) -> Mapping[str, object]:
        sample = SAMPLES.get(self.values.get("sample", ""))
        return sample.settings if sample else {}

    def _default(self, name: str) -> object:
        default = CONTROLS[name].default
        if name in ("methods", "scores") and isinstance(default, tuple):
            # A comparison includes what the other pages show.
            current = self[name.removesuffix("s")]
            return default if current in default else (current, *default)
        if name == "score":
            return scores_of(self["method"])[0]
        if name == "set" and self["sample"] not in SAMPLES:
            return "uploads"
        return self._sample_settings.get(name, default)

    def update(self, values: Mapping[str, object]) -> None:
        for name, value in values.items():
            self[name] = value

    def adopt(self, other: Choices) -> None:
        """Show what another set of choices shows, thresholds included."""
        self.values, self.thresholds = dict(other.values), dict(other.thresholds)
        self.revision = secrets.token_hex()

    @property
    def sliders(self) -> dict[str, float]:
        """Where each live slider stands. A detector's is one of its parameters."""
        return self.thresholds | {name: self[name] for name in _DETECTOR_THRESHOLDS}

    @property
    def settings(self) -> Settings:
        return Settings(**{name: self[name] for name in SETTINGS})

    @property
    def parameters(self) -> dict[str, Any]:
        return {name: value for name, value in self.values.items() if name in PARAMETERS}

    @property
    def has_parts(self) -> bool:
        """Whether the method is a detector with a descriptor."""
        return self["method"] in _METHODS and _METHODS[self["method"]].pairing is not None

    @property
    def pairing(self) -> Pairing:
        """The method's detector and descriptor. Where it has no such parts, SIFT's stand in."""
        parts = _METHODS[self["method"]].pairing if self.has_parts else None
        return (parts or pairing("sift", "sift")).configured(self.parameters)

    @property
    def paired_method(self) -> Method:
        """`pairing` with nearest neighbours, for the pages that take a method apart."""
        return choose_method(pairing_name(self["detector"], self["descriptor"]), self.parameters)

    @property
    def plain_descriptor(self) -> Method:
        """`paired_method` with the descriptor's parameters at their defaults."""
        own = self.pairing.descriptor.named(self["descriptor"])
        others = {name: value for name, value in self.parameters.items() if name not in own}
        return choose_method(self.paired_method.name, others)

    @property
    def sample(self) -> tuple[str, int]:
        """Its name, and which of its views is B."""
        return self["sample"], self["view"] if SAMPLES[self["sample"]].views else 2

    @property
    def credit(self) -> str:
        return SAMPLES[self["sample"]].credit if self["sample"] in SAMPLES else ""

    @property
    def warp(self) -> Warp:
        return Warp(**{name.removeprefix("warp."): self[name] for name in WARP_CONTROLS})

    def fitter(self, key: AnswerKey) -> Fitter:
        model = key.model if self["model"] == "auto" else self["model"]
        return Fitter(model, self["estimator"], self["inlier_distance"])

    @property
    def goal(self) -> Goal:
        return Goal(self["aim"], self["target"])

    @property
    def batch_goal(self) -> Goal:
        """A set of pairs has no one geometry to aim for."""
        aim = self["aim"] if self["purpose"] == "auto" else self["purpose"]
        return replace(self.goal, aim="f1" if aim == "f1" else "precision")

    def threshold(self, evaluation: Evaluation) -> float:
        slider = score_slider(evaluation)
        return min(max(self.thresholds.get(slider.name, slider.default), slider.low), slider.high)

    def move_threshold(self, slider: str, raw: float | str) -> None:
        if slider in _DETECTOR_THRESHOLDS:
            self._store(slider, raw)
            return
        if slider not in _SCORE_OF_SLIDER:
            raise InputError(f"There is no threshold named {slider[:40]!r}.")
        self.thresholds[slider] = check_threshold(raw, _SCORE_OF_SLIDER[slider])
