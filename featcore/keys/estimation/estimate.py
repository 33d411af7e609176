"""An answer key from the photos alone, or the reason why none can be trusted.

1. `tentative` matches: RootSIFT's that move as their neighbours do, less any `captions`.
2. Seeds: those that `tracking` confirms on the pixels. Epipolar `lines` are fitted to them.
3. Anchors: the seeds on those lines that are no `repeats`, and the corners `growing` from them.
4. Where `flatness` says that one `plane` explains the anchors, and the pixels confirm it, the key
   is its homography. Otherwise it is the lines with their anchors.
"""

from dataclasses import dataclass, replace

import numpy as np

from featcore.base.runner import Runner
from featcore.base.threads import single_threaded_blas
from featcore.images.photo import Photo
from featcore.keys.estimation.flatness import OFF, is_flat, parallax, shows_relief
from featcore.keys.estimation.plane import refine_plane
from featcore.keys.evidence.lines import fit_curves, refine_curves
from featcore.keys.evidence.repeats import unexplained
from featcore.keys.evidence.scene import MIN_SEEDS, Scene, small_features
from featcore.keys.evidence.tentative import is_mirrored, simulated_matches
from featcore.keys.geometry.anchors import NO_ANCHORS, Anchors
from featcore.keys.geometry.curves import Curves
from featcore.keys.kinds.answer_key import AnswerKey, NoKey
from featcore.keys.kinds.epipolar import EpipolarKey
from featcore.keys.kinds.homography import HomographyKey
from featcore.matching.fitting import Fitter, fit_geometry
from featcore.matching.models import Homography

SHAPES = ("flat", "depth")

SMALLEST = 32
MIN_ANCHORS = 60
PLAIN_OFF, PLAIN_CONFIRMED = 0.01, 0.75  # of the seeds, and of the patches
WHOLLY = 0.5  # of the patches, for a plane to stand although the anchors show some relief

NO_SCENE = "the photos seem to share no scene, or too little detail."
CAPTION = "the photos share a caption, logo or timestamp, but seem to share no scene."
MIRRORED = "one photo is a mirror image of the other. Flip it back."
SMALL_PLANE = "only one small flat part of the photos matches, which says nothing of the rest."
PLANE = "A homography, estimated from the photos and confirmed on their pixels."
DEPTH = (
    "The scene has depth, or the lens bends it, so the key is each point’s epipolar line and its "
    "place along that, estimated from the photos."
)


@dataclass(frozen=True, eq=False)
class _Lines:
    curves: Curves
    anchors: Anchors
    moved: Anchors
    noise: float
    """The anchors' median distance from their lines."""


def estimate_key(
    a: Photo, b: Photo, shape: str | None = None, run: Runner | None = None
) -> AnswerKey:
    """One of the `SHAPES` overrules the choice between a homography and epipolar lines."""
    if a.digest > b.digest:  # so that swapping the photos gives the very same key, reversed
        return estimate_key(b, a, shape, run).swapped()
    features = small_features(run, a, b)
    a, b = (each.photo for each in features)
    if min(*a.size, *b.size) < SMALLEST:
        return _no_key(NO_SCENE)
    if is_mirrored(*features):
        return _no_key(MIRRORED)
    with single_threaded_blas:
        key = _key_for(Scene.matching(features[0], features[1]), shape, "RootSIFT matches")
        if key.exists:
            return key
        slanted = Scene.of(a, b, simulated_matches(a, b))
        second = _key_for(slanted, shape, "matches across simulated viewpoints")
    return second if second.exists else key


def _key_for(scene: Scene, shape: str | None, what: str) -> AnswerKey:
    evidence = [f"The pixels confirm {len(scene.seeds)} of {len(scene.tentative)} {what}."]
    key = _plain_plane(scene, evidence) if shape != "depth" else None
    key = replace(key or _grown_key(scene, shape, evidence), evidence=tuple(evidence))
    return key.swapped() if scene.is_swapped else key


def _plain_plane(scene: Scene, evidence: list[str]) -> AnswerKey | None:
    """Where nothing speaks for depth, no anchors need be grown."""
    if not scene.planes or np.mean(parallax(scene.planes[0], scene.seeds) > OFF) > PLAIN_OFF:
        return None
    refined = refine_plane(scene.a, scene.b, scene.planes[0], scene.seeds.xy_a)
    if refined is None or refined.confirmed < PLAIN_CONFIRMED:
        return None
    evidence.append(str(refined))
    return _planar_key(scene, refined.plane, scene.seeds)


def _grown_key(scene: Scene, shape: str | None, evidence: list[str]) -> AnswerKey:
    lines = _grow_lines(scene, evidence)
    anchors, verified = (lines.anchors, lines.anchors + lines.moved) if lines else (NO_ANCHORS,) * 2
    basis = anchors or scene.tentative
    fit = fit_geometry(basis.xy_a, basis.xy_b, Fitter())
    plane = fit.geometry if isinstance(fit.geometry, Homography) and shape != "depth" else None
    has_relief = shape != "flat"
    if plane and lines:
        pixels = parallax(plane, anchors)
        has_relief &= shows_relief(pixels, anchors, lines.noise, scene.a)
        evidence.append(
            f"{np.mean(pixels > OFF):.0%} of the anchors lie over {OFF} px off the best homography."
        )

    refined = None
    if plane and (shape == "flat" or is_flat(plane, anchors)):
        refined = refine_plane(scene.a, scene.b, plane, basis.xy_a[fit.inliers])
    if refined:
        evidence.append(str(refined))
        is_best = refined.is_widespread and not (lines and has_relief)
        if shape == "flat" or refined.confirmed >= WHOLLY or is_best:
            return _planar_key(scene, refined.plane, verified)
    if lines and has_relief:
        return _epipolar_key(scene, lines)
    has_caption = len(scene.caption) >= MIN_SEEDS
    return _no_key(CAPTION if has_caption else SMALL_PLANE if refined and lines else NO_SCENE)


def _grow_lines(scene: Scene, evidence: list[str]) -> _Lines | None:
    if len(scene.seeds) < MIN_SEEDS:
        return None
    curves = fit_curves(scene.seeds, scene.a, scene.b, next(iter(scene.planes), None))
    anchors, moved = scene.anchors_on(curves) if curves else (NO_ANCHORS, NO_ANCHORS)
    if curves is None or len(anchors) < MIN_ANCHORS:
        return None
    curves = refine_curves(curves, anchors, noise=0.5)
    noise = float(np.median(curves.errors(anchors.xy_a, anchors.xy_b)))
    evidence.append(
        f"Following corners from there gives {len(anchors)} verified points, or anchors, typically "
        f"{noise:.2f} px from their epipolar lines."
    )
    moved += unexplained(scene.caption, anchors)
    if len(moved) >= MIN_SEEDS:
        evidence.append(
            f"{len(moved)} confirmed matches go their own way, like a caption or a moving thing. "
            "Matches like them are unjudged."
        )
    return _Lines(curves, anchors, moved, noise)


def _planar_key(scene: Scene, plane: Homography, verified: Anchors) -> HomographyKey:
    others = verified + scene.caption
    others = others[parallax(plane, others) > 0.8 * OFF]
    exceptions = others[others.are_seconded()].in_originals(scene.a, scene.b)
    a_to_b = plane.in_frames(scene.a.shrinking, scene.b.shrinking).matrix
    return HomographyKey(a_to_b, exceptions, source="estimated", reason=PLANE)


def _epipolar_key(scene: Scene, lines: _Lines) -> EpipolarKey:
    a, b = scene.a, scene.b
    anchors, moved = lines.anchors.in_originals(a, b), lines.moved.in_originals(a, b)
    curves = lines.curves.in_originals(a, b)
    return EpipolarKey(curves, anchors, moved, source="estimated", reason=DEPTH)


def _no_key(doubt: str) -> NoKey:
    return NoKey(reason=f"No answer key could be estimated: {doubt}")
