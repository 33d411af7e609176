"""A visitor's choices, and what they drew on the photos, as the query of a link, and back."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import batched, chain
from urllib.parse import parse_qsl, urlencode

import msgspec

from featcore.base.errors import InputError, refusing
from featcore.base.parameters import spell
from featcore.evaluation.own_methods import OWN_METHODS
from featcore.features.table import PRESETS
from featcore.lab.live.view import slider_name
from featcore.lab.ui.state.catalogue import CONTROLS, OWN
from featcore.lab.ui.state.choices import Choices
from featcore.lab.ui.state.record import PairWork, Record
from featcore.lab.ui.state.uploads import File
from featcore.matching.methods import choose_method
from featcore.samples.table import SAMPLES

THRESHOLD = "threshold"
# Those that set others' defaults come first, and those that depend on others come last.
_ORDER = {"sample": -2, "preset": -1, "method": -1, "methods": 1, "scores": 1, THRESHOLD: 2}
_DRAWN = "region_a", "region_b", "clicks_a", "clicks_b"
PAIR = "pair"
"""The ids of the photos that were drawn on, where those are not a sample's."""


def to_link(choices: Choices) -> str:
    thresholds = {f"{THRESHOLD}.{name}": value for name, value in choices.thresholds.items()}
    query = {name: spell(value) for name, value in (choices.values | thresholds).items()}
    return urlencode(query, safe=",")


def address(record: Record) -> str:
    work = record.pair
    drawn = (*work.regions, *work.clicks * (record.choices["key"] == "clicked"))
    query = {
        name: ",".join(map(spell, chain(*xy)))
        for name, xy in zip(_DRAWN, drawn, strict=False)
        if xy
    }
    if query and record.choices["sample"] not in SAMPLES:
        query[PAIR] = ",".join(each.id if each else "" for each in record.chosen_photos)
    return "&".join(filter(None, (to_link(record.choices), urlencode(query, safe=","))))


def from_address(query: Mapping[str, str]) -> tuple[Record, list[str]]:
    """A new record, and a notice for each part of the link that could not be used."""
    choices, notices = from_link({n: text for n, text in query.items() if n not in (*_DRAWN, PAIR)})
    record = drawn_on = Record(choices)
    if query.keys().isdisjoint(_DRAWN):
        return record, notices
    if choices["sample"] not in SAMPLES:  # it waits for those very photos
        a, b = (
            File("", each) if each else None for each in query.get(PAIR, "").partition(",")[::2]
        )
        own = Choices(choices.values | {"sample": OWN})
        drawn_on = replace(record, choices=own, photos=(a, b))
    try:
        with refusing("A region, or clicks, must be numbers: x,y,x,y and so on."):
            numbers = (map(float, filter(None, query.get(name, "").split(","))) for name in _DRAWN)
            points = [list(batched(each, 2, strict=True)) for each in numbers]
            work = msgspec.convert({"regions": points[:2], "clicks": points[2:]}, PairWork)
        drawn_on.pair = work
        if choices["sample"] == OWN:
            drawn_on.remember()
    except InputError as error:
        notices.append(str(error))
    return record, notices


def read_choices(link: str) -> Choices:
    """From what `to_link` wrote."""
    return from_link(as_query(link))[0]


def as_query(link: str) -> dict[str, str]:
    return dict(parse_qsl(link, keep_blank_values=True))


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
