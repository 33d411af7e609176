"""From a folder to a report, in one call."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

from featcore.base.errors import InputError
from featcore.base.threads import CORES
from featcore.evaluation.benchmark import running
from featcore.evaluation.benchmark.report import Report
from featcore.evaluation.benchmark.sets import find_sequences, sweep_sequence
from featcore.evaluation.results import check_threshold
from featcore.evaluation.settings import Settings
from featcore.matching.methods import choose_methods


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with the `report` of the pairs that were finished."""

    def __init__(self, report: Report) -> None:
        self.report = report


def benchmark(
    folder: str | os.PathLike[str],
    *,
    methods: Iterable[str] = ("sift",),
    parameters: Mapping[str, object] | None = None,
    scores: Iterable[str] = ("ratio",),
    threshold: float | None = None,
    sweep: str | None = None,
    jobs: int = -1,
    mismatch: str = "refuse",
    mutual: bool = Settings.mutual,
    ratio_cut: float = Settings.ratio_cut,
    overlap_only: bool = Settings.overlap_only,
    tolerance: float = Settings.tolerance,
    max_keypoints: int = Settings.max_keypoints,
    max_size: int = Settings.max_size,
    distinct: bool = Settings.distinct,
    line_only: bool = Settings.line_only,
) -> Report:
    """Run every method and score over a folder of pairs, or over warps of one photo.

    Parameters
    ----------
    folder : path
        An Oxford or HPatches sequence, a Middlebury ring, any photos, or a folder of such folders.
        With `sweep`, one photo.
    methods, scores : list of str
        Names as for `match_pair`. Every method is ranked by every score.
    sweep : {"rotation", "scale", "viewpoint", "blur", "noise", "light"}, optional
        Match the photo with copies of itself that are changed more and more in this way.
    jobs : int
        How many pairs to run at once. -1 is one on each core, -2 leaves one core free, and so on.
    parameters, threshold, mutual, ratio_cut, overlap_only, tolerance
        As for `match_pair`.
    max_keypoints, max_size, distinct, line_only, mismatch
        As for `match_pair`. A pair that is refused is listed among the failures.

    Returns
    -------
    report : Report
        ``pairs`` has a dict for each pair, method and score, ``failures`` lists the pairs that
        could not be run, and ``overall()`` gives means and advice for each method and score.

    Examples
    --------
    >>> import featcore
    >>> from importlib.resources import files
    >>> path = files("skimage.data") / "coffee.png"
    >>> report = featcore.benchmark(path, sweep="blur", methods=["orb"])
    >>> len(report.pairs), report.overall()[0]["method"]
    (8, 'orb')
    """
    from tqdm import tqdm  # slow to import

    settings = Settings(
        mutual=mutual,
        ratio_cut=ratio_cut,
        overlap_only=overlap_only,
        tolerance=tolerance,
        max_keypoints=max_keypoints,
        max_size=max_size,
        distinct=distinct,
        line_only=line_only,
    )
    plan = running.Plan(
        choose_methods(_names(methods), parameters or {}),
        tuple(dict.fromkeys(Settings(score).score for score in _names(scores))),
        settings,
        threshold,
        mismatch=mismatch,
    )
    if not isinstance(jobs, int) or jobs == 0:
        raise InputError(f"jobs must be a whole number other than 0, not {jobs!r}.")
    if not (plan.methods and plan.scores):
        raise InputError("Choose at least one method and one score.")
    if threshold is not None:
        for score in plan.scores:
            check_threshold(threshold, score)
    sequences = [sweep_sequence(folder, sweep)] if sweep else find_sequences(folder)
    report, total = Report(), running.count_pairs(sequences)
    outcomes = running.run(sequences, plan, jobs if jobs > 0 else max(CORES + 1 + jobs, 1))
    try:
        for outcome in tqdm(outcomes, total=total, unit="pair", leave=False, disable=None):
            report.add(outcome)
    except KeyboardInterrupt:
        raise Interrupted(report) from None
    if not report.pairs:
        raise InputError(f"No pair could be run. {report.failures[0].reason}")
    return report


def _names(names: Iterable[str]) -> Iterable[str]:
    return [names] if isinstance(names, str) else names
