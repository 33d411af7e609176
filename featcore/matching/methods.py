"""The method table. Controls, CLI options, links and contract tests all derive from it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from featcore.base.errors import InputError
from featcore.base.parameters import Parameter, Parameters
from featcore.features.descriptors.mops import MopsDescriptor
from featcore.features.descriptors.orb import OrbDescriptor
from featcore.features.descriptors.rootsift import RootSiftDescriptor
from featcore.features.descriptors.sift import SiftDescriptor
from featcore.features.descriptors.window import NormalisedWindowDescriptor, WindowDescriptor
from featcore.features.detectors.fast import FastDetector
from featcore.features.detectors.harris import HarrisDetector, MultiScaleHarrisDetector
from featcore.features.detectors.orb import OrbDetector
from featcore.features.detectors.sift import SiftDetector
from featcore.features.keypoints import Descriptor, Detector

Part = TypeVar("Part", bound=Parameters)

DETECTORS: dict[str, Detector] = {
    "sift": SiftDetector(),
    "orb": OrbDetector(),
    "harris": HarrisDetector(),
    "multiscale": MultiScaleHarrisDetector(
        threshold=1e-3, measure="harmonic", neighbourhood=3, suppression="adaptive", levels=4
    ),
    "fast": FastDetector(),
}

DESCRIPTORS: dict[str, Descriptor] = {
    "sift": SiftDescriptor(),
    "rootsift": RootSiftDescriptor(),
    "orb": OrbDescriptor(),
    "window": WindowDescriptor(),
    "ncc": NormalisedWindowDescriptor(),
    "mops": MopsDescriptor(),
}

# Name: (label, detector, descriptor). Any other pairing goes by "detector+descriptor".
METHODS: dict[str, tuple[str, str, str]] = {
    "sift": ("SIFT", "sift", "sift"),
    "rootsift": ("RootSIFT", "sift", "rootsift"),
    "orb": ("ORB", "orb", "orb"),
    "harris-window": ("Harris + window", "harris", "window"),
    "harris-mops": ("Harris + MOPS", "harris", "mops"),
    "mops": ("Multi-scale MOPS", "multiscale", "mops"),
    "harris-sift": ("Harris + SIFT", "harris", "sift"),
}

PRESETS: dict[str, dict[str, object]] = {
    # The usual course exercise: no smoothing, a box window, whole pixels, corners 10 px apart.
    "exercise": {
        "harris.threshold": 0.01,
        "harris.smoothing": 0,
        "harris.window": "box",
        "harris.neighbourhood": 3,
        "harris.distance": 10,
        "harris.border": 10,
        "harris.subpixel": False,
        "harris.direction": "eigenvector",
    },
}


@dataclass(frozen=True)
class Method:
    """A detector and a descriptor, with their parameters set."""

    name: str
    label: str
    detector_name: str
    descriptor_name: str
    detector: Detector
    descriptor: Descriptor


def parameters_of(name: str, part: Parameters) -> dict[str, Parameter]:
    """A table entry's parameters under their full names, such as `sift.threshold`."""
    return {
        f"{name}.{field}": replace(description, default=getattr(part, field))
        for field, description in part.described().items()
    }


PARAMETERS: dict[str, Parameter] = {
    full_name: description
    for name, part in (*DETECTORS.items(), *DESCRIPTORS.items())
    for full_name, description in parameters_of(name, part).items()
}


def method_name(detector: str, descriptor: str) -> str:
    named = (name for name, (_, *parts) in METHODS.items() if parts == [detector, descriptor])
    return next(named, f"{detector}+{descriptor}")


def choose_method(name: str, parameters: Mapping[str, object] | None = None) -> Method:
    """The method called `name`, with those of the `parameters` that belong to its two parts."""
    name = name.strip().lower()
    detector, _, descriptor = name.partition("+")
    if name in METHODS:
        label, detector, descriptor = METHODS[name]
    elif detector in DETECTORS and descriptor in DESCRIPTORS:
        label = f"{DETECTORS[detector].label} + {DESCRIPTORS[descriptor].label}"
    else:
        raise InputError(
            f"Unknown method {name[:40]!r}: choose from {', '.join(METHODS)}, "
            "or join a detector and a descriptor, as in orb+sift."
        )
    return Method(
        name,
        label,
        detector,
        descriptor,
        configure(detector, DETECTORS[detector], parameters or {}),
        configure(descriptor, DESCRIPTORS[descriptor], parameters or {}),
    )


def choose_methods(names: Iterable[str], parameters: Mapping[str, object]) -> tuple[Method, ...]:
    """Like `choose_method`, but a parameter that none of them has is an error."""
    methods = tuple(dict.fromkeys(choose_method(name, parameters) for name in names))
    parts = {part for each in methods for part in (each.detector_name, each.descriptor_name)}
    for name in parameters:
        if name.partition(".")[0] not in parts:
            raise InputError(f"The chosen method has no parameter {name}.")
    return methods


def configure(name: str, part: Part, parameters: Mapping[str, object]) -> Part:
    """The table entry `part`, with those of the `parameters` that are its own."""
    changes = {}
    for full_name, raw in parameters.items():
        if full_name not in PARAMETERS:
            raise InputError(f"Unknown parameter {full_name!r}: `featcore methods` lists them.")
        owner, _, field = full_name.partition(".")
        if owner == name and field in part.described():
            changes[field] = PARAMETERS[full_name].read(full_name, raw)
    return replace(part, **changes) if changes else part
