"""The detectors and descriptors. Any one of each makes a pairing."""

from featcore.features.descriptors.mops import MopsDescriptor
from featcore.features.descriptors.orb import OrbDescriptor
from featcore.features.descriptors.rootsift import RootSiftDescriptor
from featcore.features.descriptors.sift import SiftDescriptor
from featcore.features.descriptors.window import NormalisedWindowDescriptor, WindowDescriptor
from featcore.features.detectors.fast import FastDetector
from featcore.features.detectors.harris import HarrisDetector, MultiScaleHarrisDetector
from featcore.features.detectors.orb import OrbDetector
from featcore.features.detectors.sift import SiftDetector
from featcore.features.pairing import Descriptor, Detector, Pairing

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


def pairing(detector: str, descriptor: str) -> Pairing:
    return Pairing(detector, descriptor, DETECTORS[detector], DESCRIPTORS[descriptor])
