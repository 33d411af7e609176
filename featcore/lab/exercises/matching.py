"""Exercises on the ratio test and on ROC curves."""

from dataclasses import dataclass, replace

import numpy as np

from featcore.base.errors import InputError
from featcore.base.formats import percent
from featcore.base.parameters import parameter
from featcore.keys.kinds.verdicts import Verdict
from featcore.lab.exercises.questions import Exercise, Lab, Question, count_margin, sight

_BOTH = {"methods": ("harris-mops", "orb"), "scores": ("ratio",)}


@dataclass(frozen=True)
class _AtThreshold(Exercise):
    threshold: float = parameter(0.75, "Threshold", "Of the ratio.", between=(0.3, 0.95))


@dataclass(frozen=True)
class ApplyTheTest(_AtThreshold):
    title = "Apply the ratio test"

    def pose(self, lab: Lab) -> Question:
        evaluation = lab.run()
        if len(evaluation.matches.b) < 2:
            raise InputError("This exercise needs two keypoints in B. Try other photos.")
        # Just above the threshold, where comparing squared distances would give the other answer.
        row = np.abs(evaluation.scores - self.threshold - 0.04).argmin()
        found, ratio = evaluation.matches.neighbours, evaluation.scores[row]
        return Question(
            f"A keypoint’s nearest descriptor is at distance {found.d1[row]:.4g} and its second "
            f"nearest at {found.d2[row]:.4g}. What does the ratio test at {self.threshold:g} do "
            "with the match?",
            "Keeps it" if ratio < self.threshold else "Rejects it",
            f"d1 ÷ d2 = {ratio:.3f}, and a match is kept only below {self.threshold:g}. The test "
            "asks how clearly the nearest wins, not how near it is. Squared distances would give "
            f"{ratio**2:.3f}.",
            options=("Keeps it", "Rejects it"),
            sight=replace(sight("matching", threshold=self.threshold), row=int(row)),
        )


@dataclass(frozen=True)
class FirstIncorrect(Exercise):
    title = "The first incorrect match"

    def pose(self, lab: Lab) -> Question:
        evaluation = lab.judged()
        first = float(evaluation.ranking.scores_of(Verdict.INCORRECT)[0])
        before = evaluation.at(first)
        return Question(
            "Raise the ratio’s threshold from 0. At what value does the first incorrect match get "
            "in?",
            round(first, 3),
            f"By then {before.kept_correct} of the {before.correct} correct matches are in. A low "
            "ratio makes a match likely, not certain, so later steps must always expect "
            "outliers.",
            0.08,
            sight=sight("matching", threshold=first),
        )


@dataclass(frozen=True)
class Crossover(Exercise):
    title = "Where strictness stops paying"

    def pose(self, lab: Lab) -> Question:
        evaluation = lab.judged()
        for step in range(20, 0, -1):
            high, low = evaluation.at(step / 20), evaluation.at((step - 1) / 20)
            correct = high.kept_correct - low.kept_correct
            incorrect = high.kept_incorrect - low.kept_incorrect
            if correct > incorrect:
                return Question(
                    "Lower the ratio’s threshold from 1 in steps of 0.05. From which value does "
                    "the next step first remove more correct matches than incorrect ones?",
                    high.threshold,
                    f"The step from {high.threshold:g} to {low.threshold:g} removes {correct} "
                    f"correct and {incorrect} incorrect matches. In the histogram, that is where "
                    "the upper bars outgrow the lower.",
                    0.05,
                    sight=sight("matching", threshold=high.threshold),
                )
        raise InputError("On these photos every step removes mostly incorrect matches. Try others.")


@dataclass(frozen=True)
class Loosen(_AtThreshold):
    title = "Loosen the threshold"

    def pose(self, lab: Lab) -> Question:
        evaluation, looser = lab.judged(), round(self.threshold + 0.05, 3)
        before, after = evaluation.at(self.threshold), evaluation.at(looser)
        correct = after.kept_correct - before.kept_correct
        incorrect = after.kept_incorrect - before.kept_incorrect
        return Question(
            f"At {self.threshold:g}, precision is {percent(before.precision)}. Going to "
            f"{looser:g} lets in {correct + incorrect} more judged matches. How many of those are "
            "correct?",
            correct,
            f"The other {incorrect} are incorrect, and precision becomes "
            f"{percent(after.precision)}. Precision describes all that is kept; the matches at "
            "the margin are the doubtful ones.",
            count_margin(correct + incorrect, 0.12),
            sight=sight("matching", threshold=looser),
        )


@dataclass(frozen=True)
class DistanceCut(_AtThreshold):
    title = "A distance cut instead"

    def pose(self, lab: Lab) -> Question:
        by_ratio = lab.judged().at(self.threshold)
        by_distance = lab.judged(score="distance").ranking
        incorrect = int(by_distance.kept_incorrect[by_ratio.kept])
        return Question(
            f"The ratio test at {self.threshold:g} keeps {by_ratio.kept} matches, of which "
            f"{by_ratio.kept_incorrect} are incorrect. Keep the {by_ratio.kept} with the smallest "
            "distance instead. How many are incorrect now?",
            incorrect,
            "A bland patch is near many others, and a distinctive one can be far from its own "
            "partner. The ratio gives each keypoint its own yardstick; one distance for all does "
            "not.",
            count_margin(by_ratio.kept, 0.03),
            sight=sight("matching", threshold=self.threshold),
        )


@dataclass(frozen=True)
class CrossCheck(Exercise):
    title = "The cross-check alone"

    def pose(self, lab: Lab) -> Question:
        unfiltered, checked = lab.judged().at(1), lab.judged(mutual=True).at(1)
        return Question(
            f"With no filter, precision is {percent(unfiltered.precision)}. What is it, in "
            "percent, if only matches whose points are each other’s nearest neighbour are kept?",
            round(100 * (checked.precision or 0)),
            f"{checked.kept_incorrect} incorrect matches pass, and {checked.lost} correct ones "
            "are lost. Two points without partners can still pick each other. The ratio test at "
            f"0.75 reaches {percent(lab.judged().at(0.75).precision)}.",
            10,
            sight=sight("matching", threshold=1, mutual=True),
        )


@dataclass(frozen=True)
class OperatingPoint(_AtThreshold):
    title = "A point on the ROC curve"

    def pose(self, lab: Lab) -> Question:
        result = lab.judged().at(self.threshold)
        return Question(
            f"Of {result.correct} correct and {result.incorrect} incorrect matches, the threshold "
            f"{self.threshold:g} keeps {result.kept_correct} and {result.kept_incorrect}. What is "
            "the false positive rate, in percent?",
            round(100 * result.kept_incorrect / result.incorrect, 1),
            f"{result.kept_incorrect} ÷ {result.incorrect}: the kept share of all incorrect "
            "matches, which is not the incorrect share of all kept. With the true positive rate, "
            f"{percent(result.recall)}, it places the point.",
            0.5,
            sight=sight("roc", threshold=self.threshold, methods=("sift",), scores=("ratio",)),
        )


@dataclass(frozen=True)
class AucAlone(Exercise):
    title = "What AUC leaves out"

    def pose(self, lab: Lab) -> Question:
        one, other = (lab.judged(name) for name in _BOTH["methods"])
        return Question(
            f"With the same keypoint budget, {one.method.label} has an AUC of "
            f"{one.ranking.roc_auc:.3f} and {other.method.label} of {other.ranking.roc_auc:.3f}. "
            "Which finds more correct matches?",
            max(one, other, key=lambda each: each.ranking.correct).method.label,
            f"{one.method.label} finds {one.ranking.correct} and {other.method.label} "
            f"{other.ranking.correct}. AUC says only how well a method sorts the matches it has, "
            "so it cannot tell you which has more.",
            options=(one.method.label, other.method.label),
            sight=sight("roc", **_BOTH),
        )
