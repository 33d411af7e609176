"""What a visitor has chosen. It survives page changes, and a link carries it."""

import math
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlencode

from featcore.advice import Goal
from featcore.batch.sets import SWEEPS
from featcore.errors import InputError
from featcore.evaluation import Evaluation, check_threshold
from featcore.exercises.worksheets import MOST_EXERCISES
from featcore.fitting import Fitter
from featcore.given import LABEL, METRICS
from featcore.keys.files import FILE_NAMES
from featcore.live.answer_key import ALL_CHECKS
from featcore.live.detection import KEYPOINTS, STAGES
from featcore.live.view import score_slider, slider_name
from featcore.methods import (
    DESCRIPTORS,
    DETECTORS,
    PARAMETERS,
    Method,
    choose_method,
    method_name,
    parameters_of,
)
from featcore.parameters import Parameter, spell
from featcore.recipes import Recipe, write_recipe
from featcore.samples import SAMPLES
from featcore.scores import SCORES
from featcore.settings import Settings
from featcore.warps import Warp

ALL_METHODS = tuple(method_name(each, other) for each in DETECTORS for other in DESCRIPTORS)
_SETTINGS = Settings.described()

OWN = "own"
KEY_SOURCES = {
    "auto": "Automatic",
    "estimated": "Estimated",
    "file": "A file or pasted text",
    "clicked": "Clicked pairs",
    "warp": "A warp of one photo",
    "none": "None",
}
SETS = {"samples": "Samples", "uploads": "Several of your photos", "sweep": "A sweep of one photo"}
WARP_CONTROLS = parameters_of("warp", Warp(rotation=20, noise=2))

CONTROLS: dict[str, Parameter] = {
    "sample": Parameter("motorcycle", "Photos", "", choices=(*SAMPLES, OWN)),
    "view": Parameter(
        2, "Photo B", "Later photos differ more from the first.", choices=(2, 3, 4, 5, 6)
    ),
    "swap": Parameter(False, "Swap A and B", ""),
    "key": Parameter(
        "auto",
        "Answer key",
        "Automatic is a sample's own key, or else an estimated one.",
        choices=tuple(KEY_SOURCES),
    ),
    "check": Parameter("outline", "Check", "", choices=ALL_CHECKS),
    **WARP_CONTROLS,
    "exercise": Parameter(1, "Exercise", "", between=(1, MOST_EXERCISES)),
    "projector": Parameter(False, "Projector", ""),
    **Fitter.described(),
    **Goal.described(),
    "metric": Parameter("auto", "Metric", "How to compare your descriptors.", choices=METRICS),
    "set": Parameter("samples", "Pairs", "", choices=tuple(SETS)),
    "samples": Parameter(
        ("motorcycle", "turned", "slanted", "overlap"), "Samples", "", choices=tuple(SAMPLES)
    ),
    "change": Parameter("rotation", "Change", "", choices=tuple(SWEEPS)),
    "method": Parameter("sift", "Method", "", choices=(*ALL_METHODS, OWN)),
    "detector": Parameter("sift", "Detector", "", choices=tuple(DETECTORS)),
    "descriptor": Parameter("sift", "Descriptor", "", choices=tuple(DESCRIPTORS)),
    "stage": Parameter(KEYPOINTS, "Stage", "", choices=STAGES),
    "level": Parameter(3, "Level", "", between=(0, 30)),
    **_SETTINGS,
    # Tighter than on the command line: here the server is shared.
    "max_keypoints": replace(_SETTINGS["max_keypoints"], between=(1, 10_000)),
    "tolerance": replace(_SETTINGS["tolerance"], between=(0.5, 20)),
    "max_size": replace(_SETTINGS["max_size"], between=(160, 1600)),
    **PARAMETERS,
    "methods": Parameter(("sift", "rootsift", "orb"), "Methods", "", choices=(*ALL_METHODS, OWN)),
    "scores": Parameter(("ratio", "distance"), "Scores", "", choices=tuple(SCORES)),
}

THRESHOLD = "threshold."
_SLIDERS = {
    slider_name(name, descriptor): score.scale.top if score.scale else math.inf
    for name, score in SCORES.items()
    for descriptor in (*DESCRIPTORS, OWN)
}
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
            return getattr(self.method, f"{name}_name")
        return self.values.get(name, self._default(name))

    def __setitem__(self, name: str, given: object) -> None:
        self._store(name, given)
        if name in _DETECTOR_THRESHOLDS:
            self.revision = secrets.token_hex()

    def _store(self, name: str, given: object) -> None:
        value = CONTROLS[name].read(name, given)
        if name in _PARTS:  # they are the two halves of the method
            parts = {part: self[part] for part in _PARTS} | {name: str(value)}
            name, value = "method", method_name(**parts)
        self.values[name] = value
        if value == self._default(name):
            del self.values[name]
        if name == "sample" and self._sample_settings:
            self.values = {k: v for k, v in self.values.items() if k not in self._sample_settings}
            self.thresholds, self.revision = {}, secrets.token_hex()

    @property
    def _sample_settings(self) -> Mapping[str, object]:
        sample = SAMPLES.get(self.values.get("sample", ""))
        return sample.settings if sample else {}

    def _default(self, name: str) -> object:
        return self._sample_settings.get(name, CONTROLS[name].default)

    def update(self, values: Mapping[str, object]) -> None:
        for name, value in values.items():
            self[name] = value

    @property
    def sliders(self) -> dict[str, float]:
        """Where each live slider stands. A detector's is one of its parameters."""
        return self.thresholds | {name: self[name] for name in _DETECTOR_THRESHOLDS}

    @property
    def settings(self) -> Settings:
        return Settings(**{name: self[name] for name in _SETTINGS})

    @property
    def parameters(self) -> dict[str, Any]:
        return {name: value for name, value in self.values.items() if name in PARAMETERS}

    @property
    def method(self) -> Method:
        """A visitor's own features have no parts to show, so SIFT's stand in."""
        return choose_method("sift" if self["method"] == OWN else self["method"], self.parameters)

    @property
    def credit(self) -> str:
        return "" if self["sample"] == OWN else SAMPLES[self["sample"]].credit

    @property
    def warp(self) -> Warp:
        return Warp(**{name.removeprefix("warp."): self[name] for name in WARP_CONTROLS})

    @property
    def fitter(self) -> Fitter:
        return Fitter(**{name: self[name] for name in Fitter.described()})

    @property
    def goal(self) -> Goal:
        return Goal(self["aim"], self["target"])

    @property
    def batch_goal(self) -> Goal:
        """A set of pairs has no one geometry to aim for."""
        return replace(self.goal, aim="precision") if self["aim"] == "geometry" else self.goal

    def threshold(self, evaluation: Evaluation) -> float:
        slider = score_slider(evaluation)
        return min(self.thresholds.get(slider.name, slider.default), slider.high)

    def move_threshold(self, slider: str, given: float | str) -> None:
        if slider in _DETECTOR_THRESHOLDS:
            self._store(slider, given)
            return
        if slider not in _SLIDERS:
            raise InputError(f"There is no threshold named {slider[:40]!r}.")
        threshold = check_threshold(given)
        if threshold > _SLIDERS[slider]:
            raise InputError(
                f"The threshold must be at most {_SLIDERS[slider]:g}, not {threshold:g}."
            )
        self.thresholds[slider] = threshold

    def recipe(
        self,
        photos: tuple[str, str] | None = None,
        key_kind: str = "",
        features: tuple[str, ...] = (),
    ) -> Recipe:
        """Code for these choices. A given key is named as the Photos page downloads it."""
        method, is_own = self.method, self["method"] == OWN
        options = {
            name: self[name]
            for name in ("method", *_SETTINGS)
            if self[name] != CONTROLS[name].default
        }
        parts = () if is_own else (method.detector_name, method.descriptor_name)
        parameters = {
            name: value
            for name, value in self.parameters.items()
            if name.partition(".")[0] in parts
        }
        if is_own:
            del options["method"]
            options |= {"features": list(features), "metric": self["metric"]}
        keys = {"auto": "" if photos else None, "estimated": "", "warp": None}
        key = keys.get(self["key"], FILE_NAMES.get(key_kind, "none"))
        sample = f"{self['sample']!r}" + (f", {self['view']}" if self["view"] != 2 else "")
        warp = self.warp if self["key"] == "warp" else None
        return write_recipe(photos, sample, warp, self["swap"], key, options, parameters)

    def to_link(self) -> str:
        thresholds = {THRESHOLD + name: value for name, value in self.thresholds.items()}
        query = {name: spell(value) for name, value in (self.values | thresholds).items()}
        return urlencode(query, safe=",")

    def follow_link(self, query: Mapping[str, str]) -> list[str]:
        """Adopt a link's choices. Returns a notice for each one that could not be used."""
        notices, order = [], {"sample": -1, "threshold": 1}
        for name, text in sorted(query.items(), key=lambda item: order.get(item[0], 0)):
            try:
                if name == "threshold":  # as one would type it: the chosen score's
                    self.move_threshold(slider_name(self["score"], self["descriptor"]), text)
                elif name.startswith(THRESHOLD):
                    self.move_threshold(name.removeprefix(THRESHOLD), text)
                elif name in CONTROLS:
                    self[name] = text
                else:
                    raise InputError(f"There is no setting named {name[:40]!r}.")
            except InputError as error:
                notices.append(str(error))
        return notices


def method_label(name: str) -> str:
    return LABEL if name == OWN else choose_method(name).label
