"""What a live view consists of, and its form on the wire.

The browser computes no metric. It finds where the threshold cuts a sorted array, and reads every
number it shows from a *series*: an array with one entry for each possible cut.
"""

import base64
import inspect
import io
import json
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass
from functools import cache
from typing import Any, Literal

import jinja2
import numpy as np
from PIL import Image

from featcore.base import formats
from featcore.base.arrays import Array, Floats, defined
from featcore.evaluation.ranking import Ranking
from featcore.evaluation.results import Evaluation
from featcore.matching.scores import SCORES
from featcore.plots.style import Figure

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("featcore.lab.live"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {"percent": formats.percent, "decimal": formats.decimal, "defined": defined}
_templates.globals["SCORES"] = SCORES

_JUDGED = ("kept_correct", "kept_incorrect", "lost")
_RATES = ("precision", "recall", "false_positive_rate")
_SERIES = ("kept", *_JUDGED, "kept_unjudged", *_RATES, "unfair_cuts")


@dataclass(frozen=True)
class Slider:
    name: str
    """Views whose sliders have the same name share one threshold."""
    default: float
    high: float
    step: float
    low: float = 0.0
    keeps: Literal["below", "above"] = "below"
    logarithmic: bool = False
    """If so, `step` is in powers of ten."""


@dataclass(frozen=True, eq=False)
class Cut:
    """Values in the order in which the threshold lets them in, and the series that follow."""

    values: Floats
    series: Mapping[str, Array | Sequence[str]]


@dataclass(frozen=True)
class Point:
    """A marker whose coordinates are two series."""

    x: str
    y: str
    colour: str
    hollow: bool = False


@dataclass(frozen=True)
class Boundary:
    """Shaded regions in the chart's coordinates, which a series slides along the diagonal."""

    paths: Mapping[str, str]
    """In SVG, by class."""
    shift: str


@dataclass(frozen=True, eq=False)
class Chart:
    figure: Figure
    points: Sequence[Point] = ()
    boundary: Boundary | None = None
    shows_threshold: bool = False
    """Whether the x axis is the threshold's, so that it gets a cursor and can be dragged."""


@dataclass(frozen=True, eq=False)
class View:
    html: str
    slider: Slider | None = None
    cuts: Sequence[Cut] = ()
    charts: Mapping[str, Chart] = field(default_factory=dict)
    layer: Mapping[str, Any] | None = None
    """What is painted over the photos. Its `kind` names a module in `static/layers`."""
    marks: Sequence[Mark] = ()


@dataclass(frozen=True)
class Pick:
    """A tap on photo A (side 0) or B (side 1), in pixels of its working copy."""

    side: int
    x: float
    y: float


@dataclass(frozen=True)
class Mark:
    shape: Literal["ring", "crosshair", "polyline"]
    side: int
    xy: Sequence[float]
    label: str = ""
    verdict: int | None = None


@dataclass(frozen=True, eq=False)
class Panel:
    """Python's answer to a tap or a release. It fills the view's `data-panel` element.

    A `<template data-for>` in it fills the view's `data-slot` of that name.
    """

    html: str
    cuts: Sequence[Cut] = ()
    marks: Sequence[Mark] = ()
    layer: Mapping[str, Any] = field(default_factory=dict)
    """Joins the data of the view's layer."""
    threshold: float | None = None
    """If the panel holds for one threshold only, it fades while the slider is elsewhere."""


def render(template: str, **context: Any) -> str:
    return _templates.get_template(template).render(context)


def slider_name(score: str, family: str) -> str:
    """One method's distances mean nothing to another, so each has its own slider."""
    return score if SCORES[score].scale else f"{score}.{family}"


def score_slider(evaluation: Evaluation) -> Slider:
    name, scale = slider_name(evaluation.settings.score, evaluation.method.family), evaluation.scale
    return Slider(name, scale.default, scale.top, scale.step, scale.bottom, scale.keeps)


def series_of(
    ranking: Ranking, prefix: str = "", names: Sequence[str] = _SERIES, cuts: Any = ...
) -> dict[str, Array]:
    """Where no match is judged, how many are correct is unknown, not 0."""
    unknown = () if ranking.correct or ranking.incorrect else _JUDGED
    return {
        prefix + name: getattr(ranking, name)[cuts] * (np.nan if name in unknown else 1)
        for name in names
    }


def jpeg_url(pixels: Array) -> str:
    return data_url(pixels, "JPEG", quality=88, subsampling=0)


def data_url(pixels: Array, file_format: str = "PNG", **options: Any) -> str:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, file_format, **options)
    return f"data:image/{file_format.lower()};base64,{base64.b64encode(file.getbuffer()).decode()}"


def source(function: Callable[..., Any]) -> tuple[str, str]:
    """A function's file, and its lines as they run."""
    path = function.__module__.replace(".", "/") + ".py"
    return path, textwrap.dedent(inspect.getsource(function)).strip()


_templates.filters |= {"data_url": data_url, "source": cache(source)}


def to_json(content: Any) -> str:
    """JSON in which arrays are base64, as `static/wire.js` reads them."""
    return json.dumps(content, default=_encode, separators=(",", ":"))


def _encode(value: Any) -> Any:
    if isinstance(value, Cut):  # full precision, so that both sides cut at the same place
        return {"values": _typed(value.values, "<f8"), "series": value.series}
    if is_dataclass(value) and not isinstance(value, type):
        return vars(value)
    if isinstance(value, np.generic):
        return value.item()
    if value.dtype.kind == "f":
        return _typed(value, "<f4")
    return _typed(value, "<i2" if np.abs(value).max(initial=0) < 2**15 else "<i4")


def _typed(array: Array, dtype: str) -> dict[str, str]:
    with np.errstate(over="ignore"):  # a point on the horizon may become infinite
        content = array.astype(dtype).tobytes()
    return {"dtype": dtype[1:], "base64": base64.b64encode(content).decode()}
