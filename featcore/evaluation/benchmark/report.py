"""What a benchmark adds up to: means, one threshold for the set, and how that holds up."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from featcore.base.arrays import defined
from featcore.evaluation.advice import MIN_CORRECT, Goal, advise_on
from featcore.evaluation.benchmark.running import PIXELS, Failure, Outcome, Row

MEANS = (
    "repeatability",
    "correct",
    "roc_auc",
    "average_precision",
    "precision",
    "recall",
    "seconds",
)

Summary = dict[str, Any]


@dataclass
class Report:
    pairs: list[Summary] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    _rows: dict[tuple[str, str], list[Row]] = field(default_factory=lambda: defaultdict(list))
    """By method and score."""

    def add(self, outcome: Outcome) -> None:
        if isinstance(outcome, Failure):
            self.failures.append(outcome)
            return
        for row in outcome:
            self.pairs.append(row.summary)
            self._rows[row.summary["method"], row.summary["score"]].append(row)

    def of(self, method: str, score: str) -> list[Summary]:
        return [row.summary for row in self._rows[method, score]]

    def overall(self, goal: Goal | None = None) -> list[Summary]:
        """One summary for each method and score."""
        return [
            {
                "method": method,
                "score": score,
                **_means(rows),
                **_advice(rows, goal or Goal()),
            }
            for (method, score), rows in self._rows.items()
        ]

    def summary(self, goal: Goal) -> Summary:
        """What `featcore benchmark --json` prints."""
        return {
            "overall": self.overall(goal),
            "failures": list(map(vars, self.failures)),
            "pairs": self.pairs,
        }


def mean(values: Iterable[float | None]) -> float | None:
    """Over those that are defined."""
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


def breaking_point(pairs: list[Summary]) -> Summary | None:
    """The first pair on which the kept matches are too few, or mostly wrong."""
    broken = (
        each for each in pairs if each["kept_correct"] < MIN_CORRECT or each["precision"] < 0.5
    )
    return next(broken, None)


def _means(rows: list[Row]) -> Summary:
    pairs = [row.summary for row in rows]
    errors = (row.summary["corner_error"] for row in rows if row.is_planar)
    corners = [np.inf if error is None else error for error in errors]  # a failed fit is wrong
    return {
        "pairs": len(pairs),
        **{name: mean(each[name] for each in pairs) for name in MEANS},
        "matching_accuracy": np.mean(
            [each["matching_accuracy"] for each in pairs], axis=0
        ).tolist(),
        "homography_accuracy": (np.c_[corners] <= PIXELS).mean(axis=0).tolist()
        if corners
        else None,
    }


def _advice(rows: list[Row], goal: Goal) -> Summary:
    """The advice for the whole set, and for each sequence what the others' advice does on it."""
    from sklearn.model_selection import LeaveOneOut  # slow to import

    by_sequence = defaultdict(list)
    for row in rows:
        by_sequence[row.summary["sequence"]].append(row.counts)
    names, counts = list(by_sequence), [reduce(add, each) for each in by_sequence.values()]

    held_out = []
    for others, (left_out,) in LeaveOneOut().split(names) if len(names) > 1 else ():
        threshold = advise_on(reduce(add, (counts[each] for each in others)), goal).threshold
        rates = (np.nan, np.nan) if threshold is None else counts[left_out].rates(threshold)
        precision, recall = map(defined, rates)
        held_out.append(
            {
                "sequence": names[left_out],
                "threshold": threshold,
                "precision": precision,
                "recall": recall,
            }
        )
    return {"advice": advise_on(reduce(add, counts), goal).summary(), "held_out": held_out}
