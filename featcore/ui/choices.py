"""What a visitor has chosen. It survives page changes, and a link carries it."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlencode

from featcore.errors import InputError
from featcore.evaluation import check_threshold
from featcore.live.detection import KEYPOINTS, STAGES
from featcore.methods import (
    DESCRIPTORS,
    DETECTORS,
    PARAMETERS,
    Method,
    choose_method,
    method_name,
)
from featcore.parameters import Parameter, spell
from featcore.samples import SAMPLES
from featcore.scores import SCORES
from featcore.settings import Settings

ALL_METHODS = tuple(method_name(each, other) for each in DETECTORS for other in DESCRIPTORS)
_SETTINGS = Settings.described()

CONTROLS: dict[str, Parameter] = {
    "sample": Parameter("motorcycle", "Photos", "", choices=tuple(SAMPLES)),
    "method": Parameter("sift", "Method", "", choices=ALL_METHODS),
    "detector": Parameter("sift", "Detector", "", choices=tuple(DETECTORS)),
    "descriptor": Parameter("sift", "Descriptor", "", choices=tuple(DESCRIPTORS)),
    "stage": Parameter(KEYPOINTS, "Stage", "", choices=STAGES),
    "level": Parameter(3, "Level", "", between=(0, 30)),
    **_SETTINGS,
    # Tighter than on the command line: here the server is shared.
    "max_keypoints": replace(_SETTINGS["max_keypoints"], between=(1, 10_000)),
    "max_size": replace(_SETTINGS["max_size"], between=(160, 2000)),
    **PARAMETERS,
    "methods": Parameter(("sift", "rootsift", "orb"), "Methods", "", choices=ALL_METHODS),
    "scores": Parameter(("ratio", "distance"), "Scores", "", choices=tuple(SCORES)),
}

THRESHOLD = "threshold."
_SLIDER_NAME = re.compile(r"[a-z]{1,20}(\.[a-z]{1,20})?")
_MOST_SLIDERS = 40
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
            return getattr(choose_method(self["method"]), f"{name}_name")
        return self.values.get(name, CONTROLS[name].default)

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
        if value == CONTROLS[name].default:
            del self.values[name]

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
        return choose_method(self["method"], self.parameters)

    def move_threshold(self, slider: str, given: float | str) -> None:
        if slider in _DETECTOR_THRESHOLDS:
            self._store(slider, given)
            return
        is_known = slider in self.thresholds or len(self.thresholds) < _MOST_SLIDERS
        if not (is_known and _SLIDER_NAME.fullmatch(slider)):
            raise InputError(f"There is no threshold named {slider[:40]!r}.")
        self.thresholds[slider] = check_threshold(given)

    def to_link(self) -> str:
        thresholds = {THRESHOLD + name: value for name, value in self.thresholds.items()}
        query = {name: spell(value) for name, value in (self.values | thresholds).items()}
        return urlencode(query, safe=",")

    def follow_link(self, query: Mapping[str, str]) -> list[str]:
        """Adopt a link's choices. Returns a notice for each one that could not be used."""
        notices = []
        for name, text in query.items():
            try:
                if name.startswith(THRESHOLD):
                    self.move_threshold(name.removeprefix(THRESHOLD), text)
                elif name in CONTROLS:
                    self[name] = text
                else:
                    raise InputError(f"There is no setting named {name[:40]!r}.")
            except InputError as error:
                notices.append(str(error))
        return notices


def method_label(name: str) -> str:
    return choose_method(name).label
