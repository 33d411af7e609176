"""Counts and rates at every threshold at once. A threshold is a cut through a sorted array."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from featcore.base.arrays import Floats, Integers, Mask, ReadOnly, fraction
from featcore.keys.kinds.verdicts import Verdict
from featcore.matching.scores import Scale

MAX_UNCONFIRMED = 1 / 3  # of the kept matches
MAX_BIAS = 0.07  # by which the precision would rise, were those all correct
TOO_FEW = "the key confirms too few matches."


@dataclass(frozen=True, eq=False)
class Ranking(ReadOnly):
    """Matches, best first. Entry k of each count or rate is for a cut after the first k."""

    rows: Integers
    """Which keypoint of A each match belongs to."""
    scores: Floats
    verdicts: Integers
    passes: Mask
    """Whether the match passes the filters that do not slide, such as the cross-check."""
    scale: Scale
    unconfirmed: Mask
    """Unjudged, although the key would have noticed most ways of being wrong."""
    can_confirm: bool = True
    """Whether the key can call any match correct."""

    def cut(self, threshold: float) -> int:
        """How many matches pass the threshold."""
        return int(self.cuts_at(np.array(threshold)))

    def cuts_at(self, thresholds: Floats) -> Integers:
        sign = self.scale.sign
        cuts = (sign * self.scores).searchsorted(sign * thresholds)
        return np.where(sign * thresholds >= sign * self.scale.loosest, len(self.scores), cuts)

    def cut_keeping(self, counts: Integers) -> Integers:
        """The cuts that keep these numbers of matches, or as many as there are."""
        return np.asarray(np.searchsorted(self.kept, np.minimum(counts, self.kept[-1])))

    def kept_rows(self, threshold: float) -> Integers:
        cut = self.cut(threshold)
        return self.rows[:cut][self.passes[:cut]]

    def scores_of(self, verdict: Verdict) -> Floats:
        return np.asarray(self.scores[self.passes & (self.verdicts == verdict)])

    @cached_property
    def correct(self) -> int:
        """All correct matches, whatever the filters: the denominator of recall."""
        return int(np.count_nonzero(self.verdicts == Verdict.CORRECT))

    @cached_property
    def incorrect(self) -> int:
        return int(np.count_nonzero(self.verdicts == Verdict.INCORRECT))

    @cached_property
    def kept(self) -> Integers:
        return _running_count(self.passes)

    @cached_property
    def kept_correct(self) -> Integers:
        return _running_count(self.passes & (self.verdicts == Verdict.CORRECT))

    @cached_property
    def kept_incorrect(self) -> Integers:
        return _running_count(self.passes & (self.verdicts == Verdict.INCORRECT))

    @property
    def kept_unjudged(self) -> Integers:
        return self.kept - self.kept_correct - self.kept_incorrect

    @property
    def lost(self) -> Integers:
        return self.correct - self.kept_correct

    @cached_property
    def fair_cuts(self) -> Mask:
        """Where the judged matches are a fair sample of the kept.

        A key that lacks anchors catches mistakes and confirms nothing, so the unconfirmed matches
        are mostly the right ones. They must be few, and too few to raise the precision much.
        """
        judged = self.kept_correct + self.kept_incorrect
        unconfirmed = _running_count(self.passes & self.unconfirmed)
        share = unconfirmed / (judged + unconfirmed).clip(1)
        bias = share * self.kept_incorrect / judged.clip(1)
        return np.asarray(self.can_confirm & (share <= MAX_UNCONFIRMED) & (bias <= MAX_BIAS))

    @cached_property
    def is_fair(self) -> bool:
        """The same for the rates over all matches, by as many of the best as could be correct."""
        could_be = np.count_nonzero(self.unconfirmed) + self.correct
        return bool(self.fair_cuts[self.cut_keeping(np.array(could_be))])

    @property
    def unfair_cuts(self) -> Mask:
        """Where some rate is undefined for that reason."""
        return np.asarray(~(self.fair_cuts & self.is_fair))

    @property
    def precision(self) -> Floats:
        judged = self.kept_correct + self.kept_incorrect
        return np.where(self.fair_cuts, fraction(self.kept_correct, judged), np.nan)

    @property
    def recall(self) -> Floats:
        """Also the true positive rate."""
        return np.where(self.is_fair, fraction(self.kept_correct, self.correct), np.nan)

    @property
    def false_positive_rate(self) -> Floats:
        return np.where(self.is_fair, fraction(self.kept_incorrect, self.incorrect), np.nan)

    @cached_property
    def cuts(self) -> Integers:
        """The cuts that some threshold makes: none falls between equal scores."""
        changes = np.flatnonzero(self.scores[1:] != self.scores[:-1]) + 1
        return np.concatenate([[0], changes, [len(self.scores)]])

    @cached_property
    def roc_auc(self) -> float | None:
        """The area under the ROC curve."""
        if not (self.is_fair and self.correct and self.incorrect):
            return None
        correct, incorrect = self._curve()
        return float(np.trapezoid(correct, incorrect) / (self.correct * self.incorrect))

    @cached_property
    def average_precision(self) -> float | None:
        """Precision, averaged over the correct matches as each is reached."""
        if not (self.is_fair and self.correct):
            return None
        correct, incorrect = self._curve()
        precision = correct / (correct + incorrect).clip(1)
        return float(np.sum(np.diff(correct) * precision[1:]) / self.correct)

    def _curve(self) -> tuple[Integers, Integers]:
        """The correct and the incorrect at each cut. What a filter rejects comes last, tied."""
        correct, incorrect = self.kept_correct[self.cuts], self.kept_incorrect[self.cuts]
        return np.append(correct, self.correct), np.append(incorrect, self.incorrect)


def rank(
    scores: Floats,
    verdicts: Integers,
    counted: Mask,
    passes: Mask,
    scale: Scale,
    unconfirmed: Mask | None = None,
    can_confirm: bool = True,
) -> Ranking:
    """Sort the `counted` matches by score."""
    rows = np.flatnonzero(counted)
    rows = rows[np.argsort(scale.sign * scores[rows], kind="stable")]
    is_open = np.zeros(len(rows), bool) if unconfirmed is None else unconfirmed[rows]
    return Ranking(rows, scores[rows], verdicts[rows], passes[rows], scale, is_open, can_confirm)


def _running_count(flags: Mask) -> Integers:
    counts = np.cumsum(np.append(False, flags))
    counts.flags.writeable = False
    return counts
