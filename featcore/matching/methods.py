"""The method table. Controls, CLI options, links and contract tests all derive from it."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import cv2

from featcore.base.errors import InputError
from featcore.base.parameters import Parameter
from featcore.features.custom import FunctionExtractor, OpenCvExtractor
from featcore.features.networks import Aliked, UprightAliked, Xfeat
from featcore.features.table import DESCRIPTORS, DETECTORS, pairing
from featcore.matching.given.function import FunctionMethod
from featcore.matching.lightglue import LightGlue
from featcore.matching.method import FeatureMethod, Method

type MethodSource = str | cv2.Feature2D | Callable[..., Any]


METHODS: dict[str, FeatureMethod] = {
    "sift": FeatureMethod("SIFT", pairing("sift", "sift")),
    "rootsift": FeatureMethod("RootSIFT", pairing("sift", "rootsift")),
    "orb": FeatureMethod("ORB", pairing("orb", "orb")),
    "harris-window": FeatureMethod("Harris + window", pairing("harris", "window")),
    "harris-mops": FeatureMethod("Harris + MOPS", pairing("harris", "mops")),
    "mops": FeatureMethod("Multi-scale MOPS", pairing("multiscale", "mops")),
    "harris-sift": FeatureMethod("Harris + SIFT", pairing("harris", "sift")),
    "aliked": FeatureMethod("ALIKED", Aliked()),
    "xfeat": FeatureMethod("XFeat", Xfeat()),
    "aliked-lightglue": FeatureMethod("ALIKED + LightGlue", UprightAliked(), LightGlue()),
}

# Any pairing also goes by "detector+descriptor".
PAIRINGS: dict[str, FeatureMethod] = {
    f"{detector}+{descriptor}": FeatureMethod(
        f"{DETECTORS[detector].label} + {DESCRIPTORS[descriptor].label}",
        pairing(detector, descriptor),
    )
    for detector in DETECTORS
    for descriptor in DESCRIPTORS
}

PARAMETERS: dict[str, Parameter] = {
    name: description
    for method in (METHODS | PAIRINGS).values()
    for name, description in method.parameters().items()
}


def pairing_name(detector: str, descriptor: str) -> str:
    """Its short name, if it has one."""
    long_name = f"{detector}+{descriptor}"
    named = (name for name, each in METHODS.items() if each.parts == PAIRINGS[long_name].parts)
    return next(named, long_name)


def choose_method(name: str, parameters: Mapping[str, object] | None = None) -> FeatureMethod:
    """The method called `name`, with those of the `parameters` that are its own."""
    name, parameters = name.strip().lower(), parameters or {}
    if (method := METHODS.get(name) or PAIRINGS.get(name)) is None:
        raise InputError(
            f"Unknown method {name[:40]!r}: choose from {', '.join(METHODS)}, "
            "or join a detector and a descriptor, as in orb+sift."
        )
    for each in parameters:
        if each not in PARAMETERS:
            raise InputError(f"Unknown parameter {each!r}: `featcore methods` lists them.")
    own = {each: parameters[each] for each in method.parameters() if each in parameters}
    return replace(method.configured(own), name=name, arguments={"method": name, "parameters": own})


def choose_methods(
    wanted: Iterable[MethodSource] | Mapping[str, MethodSource],
    parameters: Mapping[str, object],
    metric: str = "auto",
) -> tuple[Method, ...]:
    """Ready to run, under distinct names. A parameter that none of them has is an error."""
    sources = wanted.items() if isinstance(wanted, Mapping) else [("", each) for each in wanted]
    methods: dict[str, Method] = {}
    for name, source in dict.fromkeys(sources):
        is_ours = isinstance(source, str)
        method = choose_method(str(source), parameters) if is_ours else _custom(source, metric)
        if method.obstacle:
            raise InputError(method.obstacle)
        name = name or method.name
        name += f" {len(methods) + 1}" * (name in methods and not is_ours)
        methods[name] = replace(method, name=name, label=method.label or name)
    for name in parameters:
        if not any(name in method.parameters() for method in methods.values()):
            raise InputError(f"The chosen method has no parameter {name}.")
    return tuple(methods.values())


def _custom(code: object, metric: str) -> Method:
    known: Any = {"name": getattr(code, "__name__", type(code).__name__), "code": code}
    if isinstance(code, cv2.Feature2D):
        return FeatureMethod("", OpenCvExtractor(code), **known)
    if callable(code):
        taken = inspect.signature(code).parameters.values()
        needed = [p for p in taken if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD]
        if len(needed) == 1:
            return FeatureMethod(
                "", FunctionExtractor(code, metric), arguments={"metric": metric}, **known
            )
        if len(needed) == 2:
            return FunctionMethod("", code, **known)
    raise InputError("A method is a name, a cv2.Feature2D, or a function of one photo or of two.")
