"""Which threshold serves an aim best, and how sure that is."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from featcore.base.arrays import Floats, Integers, ReadOnly, fraction
from featcore.base.forks import fork_safe
from featcore.base.parameters import Parameters, parameter
from featcore.evaluation.analysis.fit_error import error_against_key, fit_kept
from featcore.evaluation.ranking import TOO_FEW
from featcore.evaluation.results import Evaluation, Result
from featcore.keys.kinds.verdicts import NEAR_MISS, Verdict
from featcore.matching.fitting import Fitter, solve
from featcore.matching.scores import SCORES

MIN_CORRECT = 20
RESAMPLES = 400
FIT_RESAMPLES = 15
FIT_THRESHOLDS = 14
COVERED = (5, 95)  # percentiles of the resampled advice

# For scores whose scale differs from pair to pair: 1.0, 1.1, ... 9.9 times each power of ten.
_ANY_SCALE = np.array(
    [float(f"{digits}e{power}") for power in range(-5, 4) for digits in range(10, 100)]
)
_ANY_CONFIDENCE = np.concatenate([_ANY_SCALE[::-1], [0], -_ANY_SCALE])


@dataclass(frozen=True)
class Goal(Parameters):
    """What `advise` should choose a threshold for.

    Parameters
    ----------
    aim : {"precision", "f1", "geometry"}
        The most correct matches at a target precision, the best F1, or the most accurate fit.
    target : float
        The target precision, from 0.5 to 1.

    Examples
    --------
    >>> import featcore
    >>> print(featcore.Goal(target=0.99))
    99% precision
    """

    aim: str = parameter(
        "precision",
        "Advice for",
        "precision: the most correct matches at a target precision. f1: the best balance of "
        "precision and recall. geometry: the fit nearest to the answer key.",
        choices=("precision", "f1", "geometry"),
    )
    target: float = parameter(
        0.95, "Target precision", "For the aim precision.", between=(0.5, 1), step=0.01
    )

    def __str__(self) -> str:
        others = {"f1": "the best F1", "geometry": "the most accurate geometry"}
        return others.get(self.aim, f"{100 * self.target:g}% precision")


@dataclass(frozen=True)
class Advice:
    goal: Goal
    threshold: float | None = None
    low: float | None = None
    high: float | None = None
    """With `low`, the range of nine in ten bootstrap resamples."""
    doubt: str = ""
    recall: float | None = None
    instead: Advice | None = None
    """For the best F1, where a target precision is out of reach."""

    def __str__(self) -> str:
        if self.threshold is None:
            return f"No advice for {self.goal}: {self.doubt} {self.instead or ''}".strip()
        span = f"{self.threshold:g} (bootstrap range {self.low:g} to {self.high:g})"
        cost = f", which keeps {self.recall:.0%} of the correct matches" if self.recall else ""
        return f"For {self.goal}, use {span}{cost}. {self.doubt}".strip()

    def summary(self) -> dict[str, object]:
        numbers = {name: getattr(self, name) for name in ("threshold", "low", "high", "recall")}
        return vars(self.goal) | numbers | {"text": str(self)}


@dataclass(frozen=True, eq=False)
class Tally(ReadOnly):
    """Kept matches at round thresholds, strictest first. Those of one score add up across pairs."""

    thresholds: Floats
    correct: Integers
    incorrect: Integers
    all_correct: int

    def __add__(self, other: Self) -> Self:
        counts = self.correct + other.correct, self.incorrect + other.incorrect
        return type(self)(self.thresholds, *counts, self.all_correct + other.all_correct)

    def rates(self, threshold: float) -> tuple[float, float]:
        """Precision and recall at one of the thresholds."""
        at = np.abs(self.thresholds - threshold).argmin()
        correct, judged = self.correct[at], self.correct[at] + self.incorrect[at]
        return float(fraction(correct, judged)), float(fraction(correct, self.all_correct))


def tally(evaluation: Evaluation, across_pairs: bool = False) -> Tally:
    ranking, scale = evaluation.ranking, evaluation.scale
    thresholds = scale.thresholds
    if across_pairs and SCORES[evaluation.settings.score].scale is None:
        thresholds = _ANY_SCALE if scale.keeps == "below" else _ANY_CONFIDENCE
    cuts = ranking.cuts_at(thresholds)
    return Tally(
        thresholds, ranking.kept_correct[cuts], ranking.kept_incorrect[cuts], ranking.correct
    )


@fork_safe
def advise(
    result: Result | Evaluation, goal: Goal | None = None, fitter: Fitter | None = None
) -> Advice:
    """Recommend a threshold for a pair of photos.

    Parameters
    ----------
    result : Result
        From `match_pair`; or its ``evaluation``.
    goal : Goal, optional
        By default, the most correct matches at 95% precision.
    fitter : Fitter, optional
        For the aim "geometry". By default, MAGSAC with the model that suits the answer key.

    Returns
    -------
    advice : Advice
        ``threshold``, with its bootstrap range from ``low`` to ``high``. It is None where there is
        no advice, and ``doubt`` then says why. ``str(advice)`` is a sentence.

    Examples
    --------
    >>> import featcore
    >>> pair = featcore.load_sample("overlap")
    >>> result = featcore.match_pair(pair.a, pair.b, key=pair.key)
    >>> advice = featcore.advise(result)
    >>> result.evaluation.at(advice.threshold).precision >= 0.95
    True
    """
    evaluation = result.evaluation if isinstance(result, Result) else result
    goal = goal or Goal()
    if not evaluation.key.exists:
        return Advice(goal, doubt="there is no answer key.")
    if not evaluation.ranking.is_fair:
        return Advice(goal, doubt=TOO_FEW)
    if goal.aim != "geometry" or evaluation.ranking.correct < MIN_CORRECT:
        advice = advise_on(tally(evaluation), goal)
        return replace(advice, doubt=f"{advice.doubt} {_near_misses(evaluation, advice)}".strip())
    return _advise_on_fits(evaluation, goal, fitter or Fitter(evaluation.key.model))


def advise_on(counts: Tally, goal: Goal) -> Advice:
    if counts.correct[-1] < MIN_CORRECT:
        return Advice(goal, doubt=f"{counts.correct[-1]} correct matches are too few to tell.")
    best = _best_step(counts.correct, counts.incorrect, counts.all_correct, goal)
    if best < 0:
        doubt = f"no threshold reaches it with {MIN_CORRECT} matches or more."
        return Advice(goal, doubt=doubt, instead=advise_on(counts, Goal("f1")))
    # Resampling matches with replacement, done on their counts.
    gains = np.diff(np.stack([counts.correct, counts.incorrect]), prepend=0)
    drawn = np.random.default_rng(0).poisson(gains, (RESAMPLES, *gains.shape)).cumsum(axis=2)
    steps = _best_step(drawn[:, 0], drawn[:, 1], counts.all_correct, goal)
    missed = float((steps < 0).mean())
    doubt = f"In {missed:.0%} of resamples no threshold reaches it." if missed > 0.05 else ""
    threshold = float(counts.thresholds[best])
    advice = _with_range(goal, threshold, counts.thresholds[steps[steps >= 0]], doubt)
    return replace(advice, recall=counts.rates(threshold)[1])


def fit_errors(evaluation: Evaluation, fitter: Fitter) -> tuple[Floats, Floats]:
    """Some thresholds, and each one's fit's error against the key; NaN where there is no fit."""
    thresholds = fit_thresholds(evaluation)
    return thresholds, np.array([fit_kept(evaluation, each, fitter).error for each in thresholds])


def _near_misses(evaluation: Evaluation, advice: Advice) -> str:
    """When precision is dear because of matches that are almost right, no threshold is the cure."""
    judgement, rows = evaluation.judgement, evaluation.ranking.kept_rows(evaluation.scale.default)
    errors = judgement.error[rows][judgement.verdict[rows] == Verdict.INCORRECT]
    tolerance = evaluation.settings.tolerance
    near = np.count_nonzero(errors <= NEAR_MISS * tolerance)
    if (advice.recall or 0) >= 0.5 or near < max(len(errors) / 2, MIN_CORRECT):
        return ""
    return (
        f"Most confident mistakes are near misses, which no threshold separates: if "
        f"{NEAR_MISS * tolerance:g} px is near enough for you, raise the tolerance."
    )


def _best_step(correct: Integers, incorrect: Integers, all_correct: int, goal: Goal) -> Integers:
    """Along the last axis; −1 where the goal is out of reach."""
    if goal.aim == "f1":
        return np.asarray((correct / (correct + incorrect + all_correct)).argmax(axis=-1))
    reaches = (correct >= goal.target * (correct + incorrect)) & (correct >= MIN_CORRECT)
    return np.where(reaches.any(axis=-1), (correct * reaches).argmax(axis=-1), -1)


def fit_thresholds(evaluation: Evaluation) -> Floats:
    """From where a fit first has enough to work on, to the loosest."""
    counts = tally(evaluation)
    first = min(int(np.searchsorted(counts.correct, MIN_CORRECT // 2)), len(counts.thresholds) - 1)
    steps = np.linspace(first, len(counts.thresholds) - 1, FIT_THRESHOLDS).round().astype(int)
    return np.asarray(counts.thresholds[np.unique(steps)])


def _advise_on_fits(evaluation: Evaluation, goal: Goal, fitter: Fitter) -> Advice:
    matches, random = evaluation.matches, np.random.default_rng(0)
    thresholds, errors = fit_errors(evaluation, fitter)
    thresholds = thresholds[np.isfinite(errors)]
    if not len(thresholds):
        return Advice(goal, doubt="no threshold gives a fit.")
    xy_a, xy_b = matches.xy_a, matches.xy_b
    resampled = np.full((FIT_RESAMPLES, len(thresholds)), np.inf)
    for trial in resampled:
        copies = random.poisson(1, len(matches))
        for step, threshold in enumerate(thresholds):
            rows = evaluation.ranking.kept_rows(threshold)
            rows = np.repeat(rows, copies[rows])
            if geometry := solve(xy_a[rows], xy_b[rows], fitter):
                trial[step] = error_against_key(evaluation, geometry)
    # One fit's error is noisy, so the advice is the threshold that does best across resamples.
    best = np.median(resampled, axis=0).argmin()
    return _with_range(goal, thresholds[best], thresholds[resampled.argmin(axis=1)])


def _with_range(goal: Goal, threshold: float, resampled: Floats, doubt: str = "") -> Advice:
    low, high = np.percentile(np.append(resampled, threshold), COVERED, method="nearest")
    low, high = min(low, threshold), max(high, threshold)
    return Advice(goal, float(threshold), float(low), float(high), doubt)
