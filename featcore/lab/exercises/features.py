"""Exercises on detectors and descriptors."""

from dataclasses import dataclass, replace

from featcore.base.errors import InputError
from featcore.base.parameters import parameter
from featcore.evaluation.analysis.repeatability import Redetection, redetect
from featcore.evaluation.results import Evaluation
from featcore.features.detectors.harris import HarrisDetector
from featcore.images.warps import Warp
from featcore.lab.exercises.questions import MIN_COUNT, Exercise, Lab, Question, count_margin, sight


@dataclass(frozen=True)
class CornerOrEdge(Exercise):
    title = "Corner or edge?"

    pixel: str = parameter("lowest", "Pixel", "By its response.", choices=("lowest", "highest"))

    def pose(self, lab: Lab) -> Question:
        harris = HarrisDetector()
        tensor = harris.tensor(lab.pair.a.grey)
        response = harris.response(tensor)
        at = response.argmin() if self.pixel == "lowest" else response.argmax()
        value = float(response.flat[at])
        larger, smaller = (float(each.flat[at]) for each in tensor.eigenvalues)
        y, x = divmod(int(at), response.shape[1])
        kind = "Flat" if abs(value) < 1 else "A corner" if value > 0 else "An edge"
        return Question(
            f"At one pixel of A, the structure tensor has the eigenvalues {larger:.1f} and "
            f"{smaller:.1f}. What does Harris, with k = {harris.k}, take it for?",
            kind,
            f"R = λ1·λ2 − k·(λ1 + λ2)² = {value:.0f}. R is positive only where both eigenvalues "
            "are large. One far above the other means change in one direction only, and makes R "
            "negative.",
            options=("A corner", "An edge", "Flat"),
            sight=replace(sight("detection", method="harris-mops"), pixel=(x, y)),
        )


@dataclass(frozen=True)
class HarrisThreshold(Exercise):
    title = "A stricter Harris"

    threshold: float = parameter(0.001, "Threshold", "The one to start from.", between=(1e-4, 0.05))

    def pose(self, lab: Lab) -> Question:
        response = lab.run("harris-window", max_keypoints=10_000).matches.a.keypoints.response
        stricter = {"harris.threshold": round(10 * self.threshold, 12)}
        before, after = (int((response > factor * self.threshold).sum()) for factor in (1, 10))
        return Question(
            f"{before} Harris corners of A have a response above {self.threshold:g} of the "
            "largest. How many are left at ten times that threshold?",
            after,
            "The response grows with the fourth power of contrast, so ten times the threshold "
            "asks for only 1.8 times the contrast. That is why its slider is logarithmic.",
            count_margin(before, 0.1),
            sight=sight("detection", method="harris-window", max_keypoints=10_000, **stricter),
        )


@dataclass(frozen=True)
class Repeatability(Exercise):
    title = "Found again?"

    def pose(self, lab: Lab) -> Question:
        evaluation = lab.run()
        found = _redetection(evaluation)
        return Question(
            f"In the part of the scene that both photos show, {found.possible} pairs of "
            f"{evaluation.method.label} keypoints are possible. What percentage is found within "
            f"{lab.settings.tolerance:g} px of each other, counting each keypoint once?",
            round(100 * found.repeatability),
            f"{found.count} pairs are. No descriptor can match a point that was not found again; "
            f"of those that were, it gets {evaluation.ranking.correct} right.",
            10,
            sight=sight("detection"),
        )


@dataclass(frozen=True)
class Turn(Exercise):
    title = "Turn the photo"

    degrees: float = parameter(30.0, "Rotation", "Clockwise.", between=(5, 180))

    def pose(self, lab: Lab) -> Question:
        mops, window = (
            _percent_correct(lab.run(name, Warp(self.degrees)))
            for name in ("harris-mops", "harris+ncc")
        )
        return Question(
            f"Photo A is matched with a copy turned by {self.degrees:g}°. MOPS gets {mops}% of the "
            "re-detected Harris corners right. What percentage does the normalised 5 × 5 window "
            "get?",
            window,
            "The corners are the same for both. MOPS turns its window to each corner’s own "
            "direction before it samples; the normalised window compares pixels that no longer "
            "correspond.",
            15,
            sight=replace(sight("matching", method="harris+ncc"), warp=Warp(self.degrees)),
        )


@dataclass(frozen=True)
class Light(Exercise):
    title = "Dim the light"

    contrast: float = parameter(0.5, "Contrast", "Gain about mid-grey.", between=(0.1, 0.9))

    def pose(self, lab: Lab) -> Question:
        dimmed = Warp(contrast=self.contrast, brightness=-20)
        normalised, raw = (
            _percent_correct(lab.run(name, dimmed)) for name in ("harris+ncc", "harris-window")
        )
        return Question(
            f"Photo A is matched with a darker copy at {self.contrast:.0%} of its contrast. The "
            f"normalised window gets {normalised}% of the re-detected corners right. What "
            "percentage does the raw one get?",
            raw,
            "Subtracting the mean cancels brightness, and dividing by the deviation cancels "
            "contrast. The raw window prefers any patch of the right shade to its own darker "
            "self.",
            15,
            sight=replace(sight("matching", method="harris-window"), warp=dimmed),
        )


def _redetection(evaluation: Evaluation) -> Redetection:
    a, b = evaluation.matches.a.keypoints, evaluation.matches.b.keypoints
    found = redetect(evaluation.pair, a, b, evaluation.settings.tolerance)
    if found.with_partner < MIN_COUNT:
        raise InputError(
            f"This exercise needs {MIN_COUNT} keypoints that are found in both photos, and an "
            "answer key that says where. Try other photos."
        )
    return found


def _percent_correct(evaluation: Evaluation) -> int:
    return round(100 * evaluation.ranking.correct / _redetection(evaluation).with_partner)
