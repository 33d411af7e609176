"""The method table. Controls, CLI options, links and contract tests all derive from it."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import cv2

from featcore.base.errors import InputError
from featcore.base.parameters import Parameter
from featcore.features.custom import FunctionExtractor, OpenCvExtractor
from featcore.features.extractor import Extractor, NoExtractor
from featcore.features.networks import Aliked, UprightAliked, Xfeat
from featcore.features.table import DESCRIPTORS, DETECTORS, pairing
from featcore.features.weights import Weights
from featcore.matching.given.matchers import FunctionMatcher
from featcore.matching.lightglue import LightGlue
from featcore.matching.matcher import Matcher, NearestNeighbourMatcher

type MethodSource = str | cv2.Feature2D | Callable[..., Any]


@dataclass(frozen=True)
class Method:
    """An extractor and a matcher, with their parameters set."""

    label: str
    extractor: Extractor
    matcher: Matcher = field(default_factory=NearestNeighbourMatcher)
    extractor_b: Extractor | None = None
    """For photo B, where it differs from A's."""
    name: str = ""
    arguments: Mapping[str, object] = field(default_factory=dict, compare=False)
    """What `match_pair` takes to run this method."""
    note: str = field(default="", compare=False)
    """For a user's own: what was read from where."""
    warning: str = field(default="", compare=False)

    @property
    def extractors(self) -> tuple[Extractor, Extractor]:
        return self.extractor, self.extractor_b or self.extractor

    @property
    def needs(self) -> tuple[Weights, ...]:
        return *self.extractor.needs, *self.matcher.needs

    @property
    def obstacle(self) -> str:
        """Why it cannot run on this computer, if it cannot."""
        return next((each.obstacle for each in self.needs if each.obstacle), "")

    def swapped(self) -> Self:
        b, a = self.extractors
        return replace(self, extractor=a, extractor_b=b) if self.extractor_b else self

    def parameters(self) -> dict[str, Parameter]:
        return self.extractor.parameters() | self.matcher.named(self.matcher.name)

    def offered(self, score: str) -> str:
        """This score if the matcher offers it, and otherwise the matcher's default."""
        return score if score in self.matcher.scores else self.matcher.scores[0]


METHODS: dict[str, Method] = {
    "sift": Method("SIFT", pairing("sift", "sift")),
    "rootsift": Method("RootSIFT", pairing("sift", "rootsift")),
    "orb": Method("ORB", pairing("orb", "orb")),
    "harris-window": Method("Harris + window", pairing("harris", "window")),
    "harris-mops": Method("Harris + MOPS", pairing("harris", "mops")),
    "mops": Method("Multi-scale MOPS", pairing("multiscale", "mops")),
    "harris-sift": Method("Harris + SIFT", pairing("harris", "sift")),
    "aliked": Method("ALIKED", Aliked()),
    "xfeat": Method("XFeat", Xfeat()),
    "aliked-lightglue": Method("ALIKED + LightGlue", UprightAliked(), LightGlue()),
}

# Any pairing also goes by "detector+descriptor".
PAIRINGS: dict[str, Method] = {
    f"{detector}+{descriptor}": Method(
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
    wanted = PAIRINGS[long_name]
    named = (name for name, each in METHODS.items() if replace(each, label=wanted.label) == wanted)
    return next(named, long_name)


def choose_method(name: str, parameters: Mapping[str, object] | None = None) -> Method:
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
    return replace(
        method,
        extractor=method.extractor.configured(own),
        matcher=method.matcher.changed(method.matcher.name, own),
        name=name,
        arguments={"method": name, "parameters": own},
    )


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
    name = getattr(code, "__name__", type(code).__name__)
    if isinstance(code, cv2.Feature2D):
        return Method("", OpenCvExtractor(code), name=name)
    if callable(code):
        taken = inspect.signature(code).parameters.values()
        needed = [p for p in taken if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD]
        if len(needed) == 1:
            return Method("", FunctionExtractor(code, metric), name=name)
        if len(needed) == 2:
            return Method("", NoExtractor(), FunctionMatcher(code), name=name)
    raise InputError("A method is a name, a cv2.Feature2D, or a function of one photo or of two.")
