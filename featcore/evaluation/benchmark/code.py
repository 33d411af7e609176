"""Code that gives a recommendation's matches: with OpenCV or kornia alone, or else featcore."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2

from featcore.base.files import as_files
from featcore.base.names import Folder
from featcore.evaluation.own_methods import OwnMethod
from featcore.evaluation.settings import Settings
from featcore.features.detectors.orb import OrbDetector
from featcore.features.detectors.sift import SiftDetector
from featcore.features.networks import Aliked, Xfeat
from featcore.images.masks import MaskSource
from featcore.matching.lightglue import LightGlue
from featcore.matching.matcher import NearestNeighbourMatcher
from featcore.matching.method import Method


def plain_code(method: Method, settings: Settings, threshold: float) -> str | None:
    """None where only featcore has the method, the score or a filter."""
    from jinja2 import Environment, PackageLoader  # slow to import

    if (
        not method.parts
        or method.code
        or settings.distinct
        or settings.overlap_only
        or settings.ratio_cut < 1
    ):
        return None
    extractor, matcher = method.parts
    finder, family = method.pairing.detector if method.pairing else extractor, method.family
    if not (_finds_alike(finder, family) and _matches_alike(matcher, settings)):
        return None
    folder = Environment(loader=PackageLoader(__name__, "."), trim_blocks=True, lstrip_blocks=True)
    return folder.get_template("plain_code.jinja").render(
        finder=finder, family=family, matcher=matcher, settings=settings, threshold=threshold
    )


def _finds_alike(finder: object, family: str) -> bool:
    if isinstance(finder, OrbDetector):  # OpenCV's has no threshold on the response
        return family == "orb" and finder.threshold == OrbDetector.threshold
    is_sift = isinstance(finder, SiftDetector) and family in ("sift", "rootsift")
    return is_sift or isinstance(finder, Aliked | Xfeat)


def _matches_alike(matcher: object, settings: Settings) -> bool:
    if isinstance(matcher, LightGlue):
        return settings.score == "confidence" and matcher.keypoints >= settings.max_keypoints
    return isinstance(matcher, NearestNeighbourMatcher) and settings.score in ("ratio", "distance")


def featcore_code(
    method: Method, settings: Settings, threshold: float, mask: MaskSource, photos: Sequence[str]
) -> str:
    """For any method. `photos` are a pair's paths, for files that go by the photos' names."""
    setup, options = [], dict(method.arguments)
    if isinstance(method, OwnMethod):
        paths = [str(f.absolute()) for f in as_files(method.source) if isinstance(f, Path)]
        options = method.keywords | {method.keyword: paths or method.files}
    if isinstance(mask, str | os.PathLike):
        options |= dict.fromkeys(("mask_a", "mask_b"), os.fspath(mask))
    if not (settings.overlap_only or "mismatch" in options):  # which alone need a key
        options["key"] = "none"
    plain = vars(Settings()) | {"metric": "auto", "parameters": {}}
    options = {
        n: v for n, v in (options | vars(settings)).items() if n not in plain or v != plain[n]
    }
    arguments = [f"{name}={value!r}" for name, value in options.items()]
    if method.code is not None:
        setup += _setup(method.code)
        arguments.append("method=method")
    if not isinstance(mask, str | os.PathLike | None):
        setup.append("# mask is the one that the benchmark was given.")
        arguments += ["mask_a=mask", "mask_b=mask"]
    goes_by_name = isinstance(method, OwnMethod) or isinstance(mask, Folder)
    a, b = photos if goes_by_name else ("a.jpg", "b.jpg")
    lines = (f"    {each}," for each in (repr(a), repr(b), *arguments, f"threshold={threshold!r}"))
    call = ["result = featcore.match_pair(", *lines, ")", "points_a, points_b = result.kept_points"]
    return "\n".join(["import featcore", *setup, "", *call, ""])


def _setup(code: Any) -> list[str]:
    """Lines that leave a user's own code in `method`."""
    if isinstance(code, cv2.Feature2D):
        names = [each[3:] for each in dir(code) if each.startswith("set")]
        values = {
            name: getattr(code, f"get{name}")() for name in names if hasattr(code, f"get{name}")
        }
        made = f"method = {type(code).__module__}.{type(code).__name__}.create()"
        return ["import cv2", "", made, *(f"method.set{n}({v!r})" for n, v in values.items())]
    name, module = getattr(code, "__name__", ""), getattr(code, "__module__", "")
    if getattr(sys.modules.get(module), name, None) is code:
        return [f"from {module} import {name} as method"]
    return ["", "# method is the function that the benchmark was given."]
