"""What a benchmark adds up to: means, one threshold for the set, and how that holds up."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import add
from typing import Any

import numpy as np

from featcore.base.arrays import defined
from featcore.base.errors import InputError
from featcore.base.threads import CORES
from featcore.evaluation.analysis.advice import MIN_CORRECT, Advice, Goal, advise_on
from featcore.evaluation.benchmark.code import featcore_code, plain_code
from featcore.evaluation.benchmark.measuring import PIXELS, Plan, Row
from featcore.evaluation.benchmark.recommendation import recommend
from featcore.evaluation.benchmark.running import Failure, Outcome, rerun
from featcore.evaluation.benchmark.sets import Sequence
from featcore.evaluation.export.colmap import colmap_database
from featcore.evaluation.pose import LIMITS, error_auc
from featcore.evaluation.ranking import TOO_FEW
from featcore.evaluation.settings import Settings
from featcore.evaluation.witnesses import favour
from featcore.images.warps import Warp
from featcore.keys.checking.fit import MismatchError
from featcore.matching.method import Method

MEANS = "repeatability", "correct", "roc_auc", "average_precision", "precision", "recall"

CHANCE_AUC = 0.5
NO_SWEEPS = "A sweep's warps are no files, so COLMAP cannot take them."

type Summary = dict[str, Any]


@dataclass(frozen=True)
class Outline:
    """What a report tells of its sequences. It can be kept without their photos."""

    axis: str | None
    """None unless they all have the same."""
    is_sweep: bool
    mended: list[str]
    paths: list[tuple[str, int | str, int | str, str, str]]
    """For each pair: its sequence, its photos' labels, and their paths."""

    @classmethod
    def of(cls, sequences: list[Sequence]) -> Outline:
        axes = {each.axis for each in sequences}
        cases = [(each.name, case) for each in sequences for case in each.cases]
        slips = dict.fromkeys((name, case.slip.cause) for name, case in cases if case.slip)
        return cls(
            axes.pop() if len(axes) == 1 else None,
            any(isinstance(case.b.source, Warp) for _, case in cases),
            [f"Mended in the key of {name}: {cause}." for name, cause in slips],
            [(name, case.a.label, case.b.label, case.a.path, case.b.path) for name, case in cases],
        )


@dataclass
class Report:
    """What `benchmark` found. A notebook shows its recommendation, table and charts."""

    plan: Plan
    sequences: list[Sequence] = field(default_factory=list)
    pairs: list[Summary] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    _rows: list[Row] = field(default_factory=list)

    def add(self, outcome: Outcome) -> None:
        if isinstance(outcome, Failure):
            self.failures.append(outcome)
        else:
            self._rows += outcome
            self.pairs += (row.summary for row in outcome if row.is_asked_for)

    def __repr__(self) -> str:
        pairs = sum(row.is_textbook for row in self._rows)
        methods = ", ".join(each.name for each in (*self.plan.methods, *self.plan.own))
        return f"<Report on {pairs} pairs ({len(self.failures)} more left out): {methods}>"

    @cached_property
    def outline(self) -> Outline:
        return Outline.of(self.sequences)

    def of(self, method: str, score: str) -> list[Summary]:
        return [each for each in self.pairs if (each["method"], each["score"]) == (method, score)]

    def overall(self, goal: Goal | None = None) -> list[Summary]:
        """One summary for each method and score."""
        groups = defaultdict(list)
        for row in (row for row in self._rows if row.is_asked_for):
            groups[row.summary["method"], row.summary["score"]].append(row)
        return [
            {"method": method, "score": score} | _means(rows) | _advice(rows, goal or Goal())
            for (method, score), rows in groups.items()
        ]

    def recommendation(self, target: float = Goal.target) -> Summary | None:
        """A method, score, threshold and cross-check for the aim. None if no pair can judge it."""
        found = recommend(self._rows, self.plan.aim, target)
        if not (found and found["method"]):
            return found and found | {"code": None}
        (method, settings), mask = self._chosen(found), self.plan.mask
        code = plain_code(method, settings, found["threshold"]) if mask is None else None
        code = code or featcore_code(
            method, settings, found["threshold"], mask, self._photos_for(method)
        )
        return found | {"code": code}

    def colmap_database(self, target: float = Goal.target, jobs: int = CORES) -> bytes:
        """Every pair, matched again as is recommended, as the content of a ``database.db``."""
        if self.outline.is_sweep:
            raise InputError(NO_SWEEPS)
        if not ((found := self.recommendation(target)) and found["method"]):
            raise InputError("There is no recommended setting to write a COLMAP database with.")
        method, settings = self._chosen(found)
        plan = replace(self.plan, settings=settings, threshold=found["threshold"])
        return colmap_database(rerun(self.sequences, plan, method, jobs))

    def check_own(self) -> None:
        """Files that serve no pair, or that mostly have a slip, are a mistake and not a result."""
        for own in self.plan.own:
            rows = [row for row in self._rows if row.summary["method"] == own.name]
            served = sum(bool(row.summary["keypoints_a"]) for row in rows)
            if len(slipped := [row for row in rows if row.slip]) > served:
                raise MismatchError(slipped[0].summary["warning"], slipped[0].slip)
            if not served:
                raise InputError(rows[0].summary["warning"])

    def _chosen(self, found: Summary) -> tuple[Method, Settings]:
        plan = self.plan
        method = {m.name: m for m in (plan.textbook, *plan.methods, *plan.own)}[found["method"]]
        settings = replace(plan.settings, score=found["score"], mutual=found["mutual"])
        is_textbook = (method, settings.score) == (plan.textbook, "ratio")
        return method, replace(settings, ratio_cut=1) if is_textbook else settings

    def _photos_for(self, method: Method) -> list[str]:
        """Those of the first pair on which it ran."""
        rows = (row for row in self.pairs if row["method"] == method.name and row["keypoints_a"])
        ran = {(row["sequence"], row["a"], row["b"]) for row in rows}
        found = ([*each[3:]] for each in self.outline.paths if each[:3] in ran)
        return next(found, ["a.jpg", "b.jpg"])

    def notes(self) -> list[str]:
        """What the means leave out, what was mended, and where a method judged itself."""
        rows, notes = [row for row in self._rows if row.is_textbook], []
        if unrated := sum(not row.is_rated for row in rows):
            notes.append(
                f"On {unrated} of {len(rows)} pairs the key confirms too few matches for fair "
                "rates, so the means of verdicts leave them out. Depth maps, clicked points or a "
                "learned matcher would help."
            )
        notes += self.outline.mended
        methods = *self.plan.methods, *self.plan.own
        for own in self.plan.own:
            ran = (each for each in self.pairs if each["method"] == own.name)
            failed = {
                (p["sequence"], p["image"]): p["warning"] for p in ran if not p["keypoints_a"]
            }
            if failed:
                notes.append(
                    f"{own.label} fail on {len(failed)} of {len(rows)} pairs, which count against "
                    f"them. {next(iter(failed.values()))}"
                )
        names = {(each["sequence"], each["image"]): each["key"]["rests_on"] for each in self.pairs}
        counts = Counter(names.values())
        return notes + [
            f"On {counts[each.name]} of {len(rows)} pairs {favour(each)}"
            for each in methods
            if counts[each.name]
        ]

    def summary(self, goal: Goal) -> Summary:
        """What `featcore benchmark --json` prints."""
        return {
            "recommendation": self.recommendation(goal.target),
            "overall": self.overall(goal),
            "notes": self.notes(),
            "failures": list(map(vars, self.failures)),
            "pairs": self.pairs,
        }


def mean(values: Iterable[float | None]) -> float | None:
    """Over those that are defined."""
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


def breaking_point(pairs: list[Summary]) -> Summary | None:
    """The first pair on which the kept matches are too few, or mostly wrong."""
    for each in pairs:
        if each["kept_correct"] < MIN_CORRECT or (each["precision"] or 0) < 0.5:
            return each
    return None


def _counted(pair: Summary, name: str) -> float | None:
    """Where a method's failure leaves a rate undefined, it counts as the worst."""
    value: float | None = pair[name]
    if name == "repeatability":
        return value if pair["keypoints_a"] and pair["keypoints_b"] else 0
    if name == "roc_auc" and value is None:
        return 1 if pair["correct"] else CHANCE_AUC
    return value or 0


def _means(rows: list[Row]) -> Summary:
    pairs = [row.summary for row in rows]
    errors = (row.summary["corner_error"] for row in rows if row.is_planar)
    corners = [np.inf if error is None else error for error in errors]  # a failed fit is wrong
    angles = (each["pose_error"] for each in pairs if "pose_error" in each)
    poses = [np.inf if angle is None else angle for angle in angles]
    rated = [row.summary for row in rows if row.is_rated]
    accuracies = np.array([each["matching_accuracy"] for each in rated])
    fits = np.c_[corners] <= PIXELS
    return {
        "pairs": len(pairs),
        "rated_pairs": len(rated),
        **{name: mean(_counted(each, name) for each in rated) for name in MEANS},
        "seconds": mean(each["seconds"] for each in pairs),
        "pose_auc": {str(n): error_auc(poses, n) for n in LIMITS} if poses else None,
        "matching_accuracy": accuracies.mean(axis=0).tolist() if rated else None,
        "homography_accuracy": fits.mean(axis=0).tolist() if corners else None,
    }


def _advice(rows: list[Row], goal: Goal) -> Summary:
    """The advice for the whole set, and for each sequence what the others' advice does on it."""
    by_sequence = defaultdict(list)
    for row in (row for row in rows if row.is_rated):
        by_sequence[row.summary["sequence"]].append(row.counts)
    if not by_sequence:
        return {"advice": Advice(goal, doubt=TOO_FEW).summary(), "held_out": []}
    names, counts = list(by_sequence), [reduce(add, each) for each in by_sequence.values()]

    held_out = []
    for left_out in range(len(names)) if len(names) > 1 else ():
        others = counts[:left_out] + counts[left_out + 1 :]
        threshold = advise_on(reduce(add, others), goal).threshold
        rates = (np.nan, np.nan) if threshold is None else counts[left_out].rates(threshold)
        found = dict(zip(("precision", "recall"), map(defined, rates), strict=True))
        held_out.append({"sequence": names[left_out], "threshold": threshold} | found)
    return {"advice": advise_on(reduce(add, counts), goal).summary(), "held_out": held_out}
