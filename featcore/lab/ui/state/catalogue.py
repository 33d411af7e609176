"""Everything that a visitor can choose, with its range. Widgets and links derive from this."""

from dataclasses import replace

from featcore.base.parameters import Parameter
from featcore.evaluation.analysis.advice import Goal
from featcore.evaluation.benchmark.sets import PAIR_CHOICES, SWEEPS
from featcore.evaluation.own_methods import OWN_METHODS, OwnMatches
from featcore.evaluation.settings import Settings
from featcore.features.metrics import METRICS
from featcore.features.table import DESCRIPTORS, DETECTORS
from featcore.images.warps import Warp
from featcore.lab.exercises.worksheets import MAX_EXERCISES
from featcore.lab.live.answer_key import CHECKS
from featcore.lab.live.detection import KEYPOINTS, STAGES
from featcore.lab.ui.state.uploads import MAX_SET
from featcore.matching.fitting import SAMPLE_SIZES, Fitter
from featcore.matching.methods import METHODS, PARAMETERS, choose_method, pairing_name
from featcore.matching.scores import SCORES
from featcore.samples.table import SAMPLES, VIEWS

ALL_METHODS = tuple(
    dict.fromkeys(
        [*METHODS, *(pairing_name(each, other) for each in DETECTORS for other in DESCRIPTORS)]
    )
)
LEARNED = (
    "ALIKED, XFeat and LightGlue are listed once the host has installed `featcore[learned]` and "
    "run `featcore fetch` for them."
)
SETTINGS = Settings.described()

OWN = "own"
"""In place of a sample: the visitor's own photos."""
FROM_SET = "set"
"""In place of a sample: the `reference` and the `member` of the Benchmark page's set."""
KEY_SOURCES = {
    "auto": "Automatic",
    "estimated": "Estimated",
    "flat": "Estimated: the scene is flat",
    "depth": "Estimated: it has depth",
    "file": "A file or pasted text",
    "clicked": "Clicked pairs",
    "warp": "A warp of one photo",
    "none": "None",
}
SETS = {"samples": "Samples", "uploads": "Several of your photos", "sweep": "A sweep of one photo"}
PAIR_SOURCES = PAIR_CHOICES | {"listed": "The pairs in your list"}
PURPOSES = {
    "auto": "Pose, or without cameras precision",
    "pose": "Pose",
    "homography": "A homography",
    "precision": "A target precision",
    "f1": "The best F1",
}
WARP_CONTROLS = Warp(rotation=20, noise=2).named("warp")

CONTROLS: dict[str, Parameter] = {
    "sample": Parameter("motorcycle", "Photos", "", choices=(*SAMPLES, OWN, FROM_SET)),
    "view": Parameter(2, "Photo B", "Later photos differ more from the first.", choices=VIEWS),
    "reference": Parameter(1, "Photo A", "", between=(1, MAX_SET)),
    "member": Parameter(2, "Photo B", "", between=(1, MAX_SET)),
    "warped": Parameter("a", "Photo to warp", "", choices=("a", "b")),
    "swap": Parameter(False, "Swap A and B", ""),
    "key": Parameter(
        "auto",
        "Answer key",
        "Automatic is a sample's or a set's own key, or else an estimated one.",
        choices=tuple(KEY_SOURCES),
    ),
    "check": Parameter("outline", "Check", "", choices=tuple(CHECKS)),
    **WARP_CONTROLS,
    "exercise": Parameter(1, "Exercise", "", between=(1, MAX_EXERCISES)),
    "projector": Parameter(False, "Projector", ""),
    **Fitter.described(),
    "model": replace(Fitter.described()["model"], default="auto", choices=("auto", *SAMPLE_SIZES)),
    **Goal.described(),
    "metric": Parameter("auto", "Metric", "How to compare your descriptors.", choices=METRICS),
    "set": Parameter("samples", "Pairs", "", choices=tuple(SETS)),
    "pairs": Parameter("first", "Match", "", choices=tuple(PAIR_SOURCES)),
    "purpose": Parameter("auto", "Recommend for", "", choices=tuple(PURPOSES)),
    "samples": Parameter(
        ("motorcycle", "turned", "slanted", "overlap"), "Samples", "", choices=tuple(SAMPLES)
    ),
    "change": Parameter("rotation", "Change", "", choices=tuple(SWEEPS)),
    "method": Parameter("sift", "Method", LEARNED, choices=(*ALL_METHODS, *OWN_METHODS)),
    "detector": Parameter("sift", "Detector", "", choices=tuple(DETECTORS)),
    "descriptor": Parameter("sift", "Descriptor", "", choices=tuple(DESCRIPTORS)),
    "stage": Parameter(KEYPOINTS, "Stage", "", choices=STAGES),
    "level": Parameter(3, "Level", "", between=(0, 30)),
    **SETTINGS,
    # Tighter than on the command line: here the server is shared.
    "max_keypoints": replace(SETTINGS["max_keypoints"], between=(1, 10_000)),
    "tolerance": replace(SETTINGS["tolerance"], between=(0.5, 20)),
    "max_size": replace(SETTINGS["max_size"], between=(160, 1600)),
    **PARAMETERS,
    "methods": Parameter(
        ("sift", "rootsift", "orb"),
        "Methods",
        LEARNED,
        choices=(*ALL_METHODS, *OWN_METHODS),
        limit=8,
    ),
    "scores": Parameter(("ratio", "distance"), "Scores", "", choices=tuple(SCORES)),
}


def method_label(name: str) -> str:
    return (OWN_METHODS.get(name) or choose_method(name)).label


def ready_methods() -> list[str]:
    return [name for name, method in METHODS.items() if not method.obstacle]


def scores_of(name: str) -> tuple[str, ...]:
    """Those that the method may offer. A visitor's own matches have one of two kinds."""
    if name == OwnMatches.name:
        return "confidence", "distance", "consistency"
    return METHODS.get(name, METHODS["sift"]).scores


def warp_choices(warp: Warp) -> dict[str, object]:
    return {"key": "warp", **{f"warp.{name}": value for name, value in vars(warp).items()}}
