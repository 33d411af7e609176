"""An answer key from another matcher's matches, where SIFT's give none or a thin one."""

import math
from dataclasses import replace

import numpy as np

from featcore.base.threads import single_threaded_blas
from featcore.images.coordinates import hull_area, spots_across
from featcore.keys.estimation.estimate import epipolar_key, pattern_key, planar_key
from featcore.keys.estimation.flatness import Relief
from featcore.keys.evidence.lines import fit_curves, refine_curves
from featcore.keys.evidence.witnesses import Testimony, Witness
from featcore.keys.geometry.anchors import NO_ANCHORS
from featcore.keys.geometry.findings import PASSED, UNCONFIRMED
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.matching.fitting import Fitter, fit_geometry
from featcore.matching.models import Homography

TOLERANCE = 3  # px: the usual one, since the user's may have no say in the key
MAX_UNCONFIRMED = 0.2  # for each correct match: with more, the witness sees what SIFT did not
CELL = 24  # px: matches nearer than this are confirmed by much the same edges
MIN_CELLS = 15  # with a confirmed match on its line; look-alike buildings reach 10
MIN_FITTING = 50  # matches: fewer fix no lines that can be trusted between them
ROUGHLY = 4  # px from its line, for a match that the edges have not placed
MIN_SHARE = 0.6  # of the agreeing matches, so near: with less, the lines hold for one patch only
ON_PLANE, FLAT = 2, 0.85  # px, and of the anchors: a shallow scene has 0.7
MIN_SPAN = 0.3  # of the overlap, for a plane to speak for all of it


def heard(key: AnswerKey, witness: Witness, shape: str | None) -> AnswerKey:
    """The key with what the witness adds, or the very same key."""
    if not key.is_thin and not _cannot_confirm(key, witness):
        return key
    with single_threaded_blas:
        if (testimony := Testimony.heard(witness)) is None:
            return key
        is_given = key.source == "given"
        better = key.anchored(testimony) if is_given else _estimate(testimony, shape)
    if better is None or better.support <= key.support or not better.exists:
        return key
    source = f"{'Its anchors rest' if is_given else 'It rests'} on “{witness.label}”"
    reason = f"{better.reason} {source}, where the photos’ edges confirm those matches."
    return replace(better, reason=reason, rests_on=witness.name, support=math.inf)


def _cannot_confirm(key: AnswerKey, witness: Witness) -> bool:
    findings = key.judge(witness.matches, TOLERANCE).findings
    return bool(findings.among(UNCONFIRMED).sum() > MAX_UNCONFIRMED * findings.among(PASSED).sum())


def _estimate(scene: Testimony, shape: str | None) -> AnswerKey | None:
    backed = scene.backed
    curves = fit_curves(scene.trusted, scene.a, scene.b) if len(backed) >= MIN_FITTING else None
    if curves is None:
        return None
    fits = scene.on_lines(curves, backed)
    confirmed = backed[fits & scene.is_confirmed[scene.is_backed]]
    cells = len(np.unique(confirmed.xy_a // CELL, axis=0))
    share = scene.on_lines(curves, scene.tentative, ROUGHLY).mean()
    if cells < MIN_CELLS or fits.sum() < MIN_FITTING or share < MIN_SHARE:
        return None
    evidence = (
        f"{len(scene.tentative)} matches move as their neighbours do, and {fits.sum()} of them fit "
        f"one geometry. The photos’ edges confirm {len(confirmed)}, in {cells} separate places.",
    )
    anchors = scene.anchors_on(curves)[0]
    curves = refine_curves(curves, anchors)
    plane = fit_geometry(anchors.xy_a, anchors.xy_b, Fitter()).geometry
    key = None
    if isinstance(plane, Homography) and shape != "depth":
        relief = Relief.of(plane, curves, confirmed, scene)
        key = pattern_key(scene, [plane], anchors)
        is_wide = hull_area(anchors.xy_a) >= MIN_SPAN * _overlap(scene, plane)
        on_plane = np.mean(plane.errors(anchors.xy_a, anchors.xy_b) <= ON_PLANE)
        if not key and (shape == "flat" or (is_wide and on_plane >= FLAT and not relief.is_plain)):
            key = planar_key(scene, plane, confirmed, relief.noise)
    if not key and shape == "flat":
        return None
    key = replace(key or epipolar_key(scene, curves, anchors, NO_ANCHORS), evidence=evidence)
    return scene.turned(key)


def _overlap(scene: Testimony, plane: Homography) -> float:
    """The area of A that the plane puts inside B."""
    spots = spots_across(scene.a.size, 20)
    return float(scene.b.contains(plane.locate(spots)).mean() * scene.a.grey.size)
