"""The Descriptors page: one keypoint's descriptor, beside its true partner's and an impostor's."""

from dataclasses import dataclass

import numpy as np

from featcore.base.arrays import Array, Floats
from featcore.evaluation.results import Evaluation
from featcore.features.keypoints import Features
from featcore.features.metrics import metric_of
from featcore.keys.kinds.verdicts import Verdict
from featcore.lab.live.points import Dot, dots, points_layer
from featcore.lab.live.view import Mark, Panel, Pick, View, render
from featcore.matching.neighbours import two_nearest
from featcore.matching.scores import ratio
from featcore.plots.steps import Step, steps

STEPS = ("patches", "windows", "describe")
"""The methods of a descriptor whose source is shown."""


@dataclass(frozen=True, eq=False)
class _Strip:
    title: str
    verdict: Verdict | None
    steps: list[Step]
    distance: float | None = None
    correlation: Floats | None = None


def descriptors_view(evaluation: Evaluation, before: Evaluation) -> View:
    """`before` is with the descriptor's default parameters."""
    matches, pairing = evaluation.matches, evaluation.method.pairing
    assert pairing
    kind, keypoints = type(pairing.descriptor), (matches.a.keypoints, matches.b.keypoints)
    sides = [dots(each.xy, each.response, Dot.KEPT) for each in keypoints]
    code = [getattr(kind, name) for name in STEPS if name in vars(kind)]
    html = render("descriptors.html", now=evaluation, before=before, code=code)
    return View(html, layer=points_layer(sides))


def clearest(evaluation: Evaluation) -> Pick:
    """The most distinct correct match, to start on."""
    matches = evaluation.matches
    return Pick(0, *matches.xy_a[np.argmin(ratio(matches) + evaluation.judgement.verdict)])


def descriptor_panel(evaluation: Evaluation, pick: Pick) -> Panel:
    matches, judgement = evaluation.matches, evaluation.judgement
    a, b, pairing = matches.a, matches.b, evaluation.method.pairing
    assert pairing
    descriptor = pairing.descriptor
    row = _picked_row(evaluation, pick)

    def made(features: Features, at: int) -> list[Step]:
        point = features.keypoints[np.array([at])]
        return steps(descriptor, features.photo, point, features.descriptors[at])

    strips = [_Strip("This keypoint of A", None, made(a, row))]
    marks = [Mark("ring", 0, matches.xy_a[row].tolist())]
    is_nearest = np.arange(len(b)) == matches.neighbours.nearest[row]
    is_partner = is_nearest
    groups = [("Nearest", Verdict.UNJUDGED), ("Second nearest", Verdict.UNJUDGED)]
    if judgement.verdict[row] != Verdict.UNJUDGED:
        errors = np.hypot(*(b.keypoints.xy - judgement.true_xy[row]).T)
        is_partner = (errors <= evaluation.settings.tolerance) & judgement.is_located[row]
        is_partner[is_nearest] = judgement.verdict[row] == Verdict.CORRECT
        partner = "On its line" if evaluation.key.blind_spot else "True partner"
        groups = [(partner, Verdict.CORRECT), ("Best impostor", Verdict.INCORRECT)]
    for (title, verdict), members in zip(groups, (is_partner, ~is_partner), strict=True):
        if not members.any():
            strips.append(_Strip(title, verdict, []))
            continue
        rows = np.flatnonzero(members)
        found = two_nearest(a.descriptors[[row]], b.descriptors[rows])
        best, distance = int(rows[found.nearest[0]]), found.d1[0]
        correlation = descriptor.correlation(distance)
        strips.append(_Strip(title, verdict, made(b, best), distance, correlation))
        marks.append(Mark("ring", 1, b.keypoints.xy[best].tolist(), title, verdict))

    html = render(
        "descriptor.html",
        strips=strips,
        is_binary=metric_of(a.descriptors) == "hamming",
        worked=_worked(a.descriptors[row], b.descriptors[matches.neighbours.nearest[row]]),
        nearest=matches.neighbours.d1[row],
        verdict=Verdict(judgement.verdict[row]).name,
        outside=judgement.outside[row],
        is_located=judgement.is_located[row],
    )
    return Panel(html, marks=marks)


def _picked_row(evaluation: Evaluation, pick: Pick) -> int:
    """The keypoint of A nearest to a tap; on B, the one whose match is."""
    matches = evaluation.matches
    xy = matches.xy_b if pick.side else matches.xy_a
    # Of a point's several orientations, the most distinct.
    return int(np.argmin(np.hypot(*(xy - (pick.x, pick.y)).T) + 1e-3 * ratio(matches)))


def _worked(first: Array, second: Array) -> list[Array]:
    """Two descriptors as the numbers that are compared."""
    return [np.unpackbits(x) if metric_of(x) == "hamming" else x for x in (first, second)]
