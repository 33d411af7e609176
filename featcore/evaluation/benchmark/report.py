"""What a benchmark adds up to: means, one threshold for the set, and how that holds up."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from featcore.base.arrays import defined
from featcore.evaluation.advice import MIN_CORRECT, Goal, Tally, advise_on
from featcore.evaluation.benchmark.running import PIXELS, Failure, Outcome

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
    _counts: dict[tuple[str, str], dict[str, Tally]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    """By method and score, then by sequence."""

    def add(self, outcome: Outcome) -> None:
        if isinstance(outcome, Failure):
            self.failures.append(outcome)
            return
        for row in outcome:
            self.pairs.append(row.summary)
            counts, name = (
                self._counts[row.summary["method"], row.summary["score"]],
                row.summary["sequence"],
            )
            counts[name] = counts[name] + row.counts if name in counts else row.counts

    def of(self, method: str, score: str) -> list[Summary]:
        return [each for each in self.pairs if (each["method"], each["score"]) == (method, score)]

    def overall(self, goal: Goal | None = None) -> list[Summary]:
        """One summary for each method and score."""
        return [
            {
                "method": method,
                "score": score,
                **_means(self.of(method, score)),
                **_advice(counts, goal or Goal()),
            }
            for (method, score), counts in self._counts.items()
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


def _means(pairs: list[Summary]) -> Summary:
    # A failed fit has no corner error, and counts as infinitely wrong.
    corners = [
        np.inf if each["corner_error"] is None else each["corner_error"]
        for each in pairs
        if each["key"]["kind"] == "homography"
    ]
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


def _advice(by_sequence: dict[str, Tally], goal: Goal) -> Summary:
    """The advice for the whole set, and for each sequence what the others' advice does on it."""
    held_out = []
    for name, counts in by_sequence.items():
        others = [each for other, each in by_sequence.items() if other != name]
        if others:
            threshold = advise_on(reduce(add, others), goal).threshold
            rates = (None, None) if threshold is None else map(defined, counts.rates(threshold))
            held_out.append(
                {
                    "sequence": name,
                    "threshold": threshold,
                    **dict(zip(("precision", "recall"), rates, strict=True)),
                }
            )
    return {
        "advice": advise_on(reduce(add, by_sequence.values()), goal).summary(),
        "held_out": held_out,
    }
