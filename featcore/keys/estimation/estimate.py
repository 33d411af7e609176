"""An answer key from the photos alone, or the reason why none can be trusted.

1. `tentative` matches: RootSIFT's that move as their neighbours do, less `captions` and `dust`.
2. Seeds: those that `tracking` confirms on the pixels. Epipolar `lines` are fitted to them.
3. Anchors: the seeds on those lines that are no `repeats`, and the corners `growing` from them.
4. Where `flatness` says that one `plane` explains the anchors, and the pixels confirm it, the key
   is its homography. Otherwise it is the lines with their anchors.

A `pattern` that fills the photos gets one plane or no key. Where the key is thin, or there is none,
other matchers can be `witnessed`.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from featcore.base.runner import Runner
from featcore.base.threads import single_threaded_blas
from featcore.images.coordinates import hull_area
from featcore.images.photo import Photo
from featcore.keys.estimation.flatness import FAINT, OFF, Relief, parallax
from featcore.keys.estimation.pattern import find_pattern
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

SMALLEST = 32  # px on a side: less holds too few patches to confirm anything
MIN_ANCHORS = 60  # fewer also grow from a chance patch between unrelated photos
ANCHOR_NOISE = 0.5  # px: nine in ten tracked corners are nearer than this to their lines
PLAIN_OFF, PLAIN_CONFIRMED = 0.01, 0.75  # of the seeds, and of the patches: plainly one plane
WHOLLY = 0.5  # of the patches, for a plane to stand although the anchors show some relief
ALONE = 0.25  # of the patches, for a plane without anchors: one wall of a deep scene has fewer
MIN_AREA = 0.1  # of the photo: faint relief on a smaller thing, such as a poster, fixes no lines
EXCEPTION = 2  # px off the plane, from where a right match may miss the usual tolerance

NO_SCENE = "the photos seem to share no scene, or too little detail."
CAPTION = "the photos share a caption, logo or timestamp, but seem to share no scene."
DUST = "the photos share spots, such as dust on the sensor, but seem to share no scene."
MIRRORED = "one photo is a mirror image of the other. Flip it back."
SMALL_PLANE = "only one small flat part of the photos matches, which says nothing of the rest."
PATTERN = "the photos show a pattern, such as rows of text, that fits as well at several shifts."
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


def estimate_key(
    a: Photo, b: Photo, shape: str | None = None, run: Runner | None = None
) -> AnswerKey:
    """One of the `SHAPES` overrules the choice between a homography and epipolar lines."""
    if a.digest > b.digest:  # so that swapping the photos gives the very same key, reversed
        return estimate_key(b, a, shape, run).swapped()
    features = small_features(run, a, b)
    a, b = (each.photo for each in features)
    if min(*a.size, *b.size) < SMALLEST:
        return _no_key(NO_SCENE, is_final=True)
    if is_mirrored(*features):
        return _no_key(MIRRORED, is_final=True)
    with single_threaded_blas:
        key = _key_for(Scene.matching(features[0], features[1]), shape, "RootSIFT matches")
        if key.exists or not key.is_thin:
            return key
        slanted = Scene.of(a, b, simulated_matches(a, b))
        second = _key_for(slanted, shape, "matches across simulated viewpoints")
    return second if second.exists else key


def _key_for(scene: Scene, shape: str | None, what: str) -> AnswerKey:
    evidence = [f"The pixels confirm {len(scene.seeds)} of {len(scene.tentative)} {what}."]
    key = None
    if scene.planes and shape != "depth":
        key = pattern_key(scene, scene.planes, scene.seeds) or _plain_plane(scene, evidence)
    key = replace(key or _grown_key(scene, shape, evidence), evidence=tuple(evidence))
    return scene.turned(key)


def pattern_key(scene: Scene, planes: list[Homography], found: Anchors) -> AnswerKey | None:
    """None unless the photos are a pattern. Whatever is off its plane is then a look-alike."""
    if (pattern := find_pattern(scene.a, scene.b, planes, found.xy_a)) is None:
        return None
    if pattern.plane is None:
        return _no_key(PATTERN, is_final=True)
    return planar_key(scene, pattern.plane, NO_ANCHORS)


def _plain_plane(scene: Scene, evidence: list[str]) -> AnswerKey | None:
    """Where nothing speaks for depth, no anchors need be grown."""
    if np.mean(parallax(scene.planes[0], scene.seeds) > OFF) > PLAIN_OFF:
        return None
    refined = refine_plane(scene.a, scene.b, scene.planes[0], scene.seeds.xy_a)
    if refined is None or refined.confirmed < PLAIN_CONFIRMED:
        return None
    evidence.append(str(refined))
    return planar_key(scene, refined.plane, scene.seeds)


def _grown_key(scene: Scene, shape: str | None, evidence: list[str]) -> AnswerKey:
    lines = _grow_lines(scene, evidence)
    anchors, verified = (lines.anchors, lines.anchors + lines.moved) if lines else (NO_ANCHORS,) * 2
    basis = anchors or scene.tentative
    if scene.has_dust and not lines:  # the pixels would confirm a plane through the dust
        return _no_key(DUST)
    fit = fit_geometry(basis.xy_a, basis.xy_b, Fitter())
    plane = fit.geometry if isinstance(fit.geometry, Homography) and shape != "depth" else None
    has_relief, is_shallow, noise = shape != "flat", True, 0.0
    if plane and lines:
        relief = Relief.of(plane, lines.curves, anchors, scene)
        is_wide = hull_area(anchors.xy_a) >= MIN_AREA * scene.a.grey.size
        has_relief &= relief.is_real if is_wide else relief.is_plain
        is_shallow, noise = not has_relief or relief.is_shallow, relief.noise
        verified = verified if relief.is_real else lines.moved
        evidence.append(str(relief))

    refined = None
    if plane and is_shallow:
        refined = refine_plane(scene.a, scene.b, plane, basis.xy_a[fit.inliers])
    if refined:
        evidence.append(str(refined))
        is_best = refined.is_widespread and (
            not has_relief if lines else refined.confirmed >= ALONE
        )
        if shape == "flat" or refined.confirmed >= WHOLLY or is_best:
            return planar_key(scene, refined.plane, verified, noise)
    if lines and has_relief:
        return epipolar_key(scene, lines.curves, lines.anchors, lines.moved)
    has_caption = len(scene.caption) >= MIN_SEEDS
    return _no_key(CAPTION if has_caption else SMALL_PLANE if refined and lines else NO_SCENE)


def _grow_lines(scene: Scene, evidence: list[str]) -> _Lines | None:
    if len(scene.seeds) < MIN_SEEDS:
        return None
    curves = fit_curves(scene.seeds, scene.a, scene.b)
    anchors, moved = scene.anchors_on(curves) if curves else (NO_ANCHORS, NO_ANCHORS)
    if curves is None or len(anchors) < MIN_ANCHORS:
        return None
    curves = refine_curves(curves, anchors, ANCHOR_NOISE)
    typical = np.median(curves.errors(anchors.xy_a, anchors.xy_b))
    evidence.append(
        f"Following corners from there gives {len(anchors)} verified points, or anchors, typically "
        f"{typical:.2f} px from their epipolar lines."
    )
    moved += unexplained(scene.caption, anchors)
    if len(moved) >= MIN_SEEDS:
        evidence.append(
            f"{len(moved)} confirmed matches go their own way, like a caption or a moving thing. "
            "Matches like them are unjudged."
        )
    return _Lines(curves, anchors, moved)


def planar_key(
    scene: Scene, plane: Homography, verified: Anchors, noise: float = 0
) -> HomographyKey:
    others = verified + scene.caption
    others = others[parallax(plane, others) > max(EXCEPTION, FAINT * noise)]
    exceptions = others[others.are_seconded()].in_originals(scene.a, scene.b)
    a_to_b = plane.in_frames(scene.a.shrinking, scene.b.shrinking).matrix
    return HomographyKey(a_to_b, exceptions, source="estimated", reason=PLANE)


def epipolar_key(scene: Scene, curves: Curves, anchors: Anchors, moved: Anchors) -> EpipolarKey:
    a, b = scene.a, scene.b
    return EpipolarKey(
        curves.in_originals(a, b),
        anchors.in_originals(a, b),
        moved.in_originals(a, b),
        is_fitted=True,
        source="estimated",
        reason=DEPTH,
        support=len(anchors),
    )


def _no_key(doubt: str, is_final: bool = False) -> NoKey:
    """`is_final` where no other matcher could help."""
    support = math.inf if is_final else 0
    return NoKey(reason=f"No answer key could be estimated: {doubt}", support=support)
