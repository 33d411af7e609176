"""A visitor's choices as the query of a link, and back."""

from collections.abc import Mapping
from urllib.parse import urlencode

from featcore.base.errors import InputError
from featcore.base.parameters import spell
from featcore.evaluation.own_methods import OWN_METHODS
from featcore.features.table import PRESETS
from featcore.lab.live.view import slider_name
from featcore.lab.ui.state.catalogue import CONTROLS
from featcore.lab.ui.state.choices import Choices
from featcore.matching.methods import choose_method

THRESHOLD = "threshold"
# Those that set others' defaults come first, and those that depend on others come last.
_ORDER = {"sample": -2, "preset": -1, "method": -1, "methods": 1, "scores": 1, THRESHOLD: 2}


def to_link(choices: Choices) -> str:
    thresholds = {f"{THRESHOLD}.{name}": value for name, value in choices.thresholds.items()}
    query = {name: spell(value) for name, value in (choices.values | thresholds).items()}
    return urlencode(query, safe=",")


def from_link(query: Mapping[str, str]) -> tuple[Choices, list[str]]:
    """The choices, and a notice for each part of the link that could not be used."""
    choices, notices = Choices(), []
    for name, text in sorted(query.items(), key=lambda item: _ORDER.get(item[0], 0)):
        kind, _, slider = name.partition(".")
        try:
            if kind == THRESHOLD:
                slider = slider or _leading_slider(choices)
                choices.move_threshold(slider, text)
            elif name == "preset" and text in PRESETS:
                choices.update(PRESETS[text])
            elif name in CONTROLS:
                choices[name] = text.replace(" ", "+")  # a typed orb+sift arrives with a space
            else:
                raise InputError(f"There is no setting named {name[:40]!r}.")
        except InputError as error:
            notices.append(str(error))
    return choices, notices


def _leading_slider(choices: Choices) -> str:
    """Where a link lists other scores or methods to compare, the slider is the first one's."""
    score, method = (
        choices[name]
        if choices[name] in choices[f"{name}s"]
        else next(iter(choices[f"{name}s"]), choices[name])
        for name in ("score", "method")
    )
    return slider_name(score, (OWN_METHODS.get(method) or choose_method(method)).family)
