"""From a folder to a report, in one call."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from featcore.base.errors import InputError
from featcore.base.threads import CORES
from featcore.evaluation.benchmark import running
from featcore.evaluation.benchmark.report import Report
from featcore.evaluation.benchmark.sets import find_sequences, sweep_sequence
from featcore.evaluation.results import check_threshold
from featcore.evaluation.settings import Settings
from featcore.matching.methods import choose_methods


def benchmark(
    folder: str | os.PathLike[str],
    *,
    methods: Iterable[str] = ("sift",),
    scores: Iterable[str] = ("ratio",),
    sweep: str | None = None,
    threshold: float | None = None,
    parameters: Mapping[str, object] | None = None,
    jobs: int = CORES,
    **settings: Any,
) -> Report:
    """Run every method and score over a folder of pairs or, with `sweep`, over warps of one photo.

    A pair that cannot be run is listed in the report's `failures`. The other arguments are as for
    `match_pair`. Progress shows on a terminal.
    """
    from tqdm import tqdm  # slow to import

    plan = running.Plan(
        choose_methods(methods, parameters or {}),
        tuple(dict.fromkeys(Settings(score).score for score in scores)),
        Settings(**settings),
        threshold,
    )
    if not (plan.methods and plan.scores):
        raise InputError("Choose at least one method and one score.")
    if threshold is not None:
        for score in plan.scores:
            check_threshold(threshold, score)
    sequences = [sweep_sequence(folder, sweep)] if sweep else find_sequences(folder)
    report, total = Report(), running.count_pairs(sequences)
    outcomes = running.run(sequences, plan, jobs)
    for outcome in tqdm(outcomes, total=total, unit="pair", leave=False, disable=None):
        report.add(outcome)
    if not report.pairs:
        raise InputError(f"No pair could be run. {report.failures[0].reason}")
    return report
