"""From a folder to a report, in one call."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from featcore.base.errors import InputError
from featcore.base.files import FilePath
from featcore.base.names import Folder
from featcore.base.threads import CORES
from featcore.evaluation.benchmark import running
from featcore.evaluation.benchmark.agreeing import with_keys_checked, with_scores_agreed
from featcore.evaluation.benchmark.layouts import find_sequences
from featcore.evaluation.benchmark.measuring import Plan
from featcore.evaluation.benchmark.report import Report
from featcore.evaluation.benchmark.sets import Sequence, sweep_sequence, usual_aim
from featcore.evaluation.benchmark.trials import AIMS
from featcore.evaluation.own_methods import own_methods
from featcore.evaluation.results import check_threshold
from featcore.evaluation.settings import Settings
from featcore.images.masks import MaskSource, check_folder
from featcore.keys.checking.fit import MismatchError
from featcore.matching.given.frames import SizeSource
from featcore.matching.methods import MethodSource, choose_methods


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with the `report` of the pairs that were finished."""

    def __init__(self, report: Report) -> None:
        self.report = report


def benchmark(
    folder: FilePath,
    *,
    pairs: FilePath | None = None,
    key: FilePath | list[FilePath] | None = None,
    depth: FilePath | None = None,
    methods: MethodSource | Iterable[MethodSource] | Mapping[str, MethodSource] | None = None,
    method: MethodSource | None = None,
    features: FilePath | list[FilePath] | None = None,
    matches: FilePath | list[FilePath] | None = None,
    matched_size: SizeSource = None,
    metric: str = "auto",
    mask: MaskSource = None,
    aim: str | None = None,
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
        An Oxford or HPatches sequence, photos with cameras (COLMAP, NeRF, TUM, KITTI, Middlebury),
        any photos, or a folder of such folders. With `sweep`, one photo.
    pairs : {"first", "consecutive", "all"} or path, optional
        Which photos to match: by default, the first with each other. A file names two a line,
        perhaps with their pose as SuperGlue lists it.
    key, depth : path, optional
        The cameras, if they are not beside the photos; and a folder of depth maps.
    methods, scores : list
        As for `match_pair`; by default SIFT. Every method is ranked by every score that it offers.
        A dict gives methods your own names.
    method : str, cv2.Feature2D or function, optional
        One method, in place of a list.
    features, matches : path, optional
        Your own, as further methods: hloc's ``.h5`` files, or a folder with a file named after each
        photo, or after each pair as ``a_b.npz``.
    mask : path, ndarray or str, optional
        As `mask_a` of `match_pair`, for every photo; or a folder with one named after each.
    aim : {"pose", "homography", "precision", "f1"}, optional
        What the recommendation is for. By default pose if there are cameras, and else precision.
    sweep : {"rotation", "scale", "viewpoint", "blur", "noise", "light"}, optional
        Match the photo with copies of itself that are changed more and more in this way.
    jobs : int
        How many pairs to run at once. -1 is one on each core, -2 leaves one core free, and so on.
    parameters, threshold, mutual, ratio_cut, overlap_only, tolerance
        As for `match_pair`.
    max_keypoints, max_size, distinct, line_only, mismatch, metric, matched_size
        As for `match_pair`. A pair that is refused is listed among the failures.

    Returns
    -------
    report : Report
        ``pairs`` has a dict for each pair, method and score, ``failures`` lists the pairs that
        could not be judged, ``overall()`` gives means and advice for each method and score, and
        ``recommendation()`` the one answer. ``colmap_database()`` has the set's matches under that.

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

    settings = Settings.among(locals())
    own = own_methods(features, matches, matched_size, metric=metric, mismatch=mismatch)
    wanted = method if methods is None else methods
    wanted = ([] if own else ["sift"]) if wanted is None else wanted
    if aim not in (None, *AIMS):
        raise InputError(f"aim must be one of {', '.join(AIMS)}, not {aim!r}.")
    if sweep and (pairs or own or key):
        raise InputError("A sweep makes its own pairs, so it takes no pairs, key or own files.")
    chosen = choose_methods(_several(wanted), parameters or {}, metric)
    scores = tuple(dict.fromkeys(Settings(score).score for score in _several(scores)))
    plan = Plan(chosen, scores, settings, threshold, mismatch=mismatch, own=own)
    plan = replace(plan, mask=Folder.among(mask), depth=Folder.among(depth))
    if taken := {each.name for each in chosen} & {each.name for each in own}:
        raise InputError(f"The name {taken.pop()} stands for your files. Give the method another.")
    if not isinstance(jobs, int) or jobs == 0:
        raise InputError(f"jobs must be a whole number other than 0, not {jobs!r}.")
    if not ((plan.methods or own) and plan.scores):
        raise InputError("Choose at least one method and one score.")
    if threshold is not None:
        for each in (*chosen, *own):
            for score in plan.scores:
                check_threshold(threshold, each.offered(score))
    sequences = [sweep_sequence(folder, sweep)] if sweep else find_sequences(folder, pairs, key)
    check_folder(plan.mask, (v.path for s in sequences for c in s.cases for v in (c.a, c.b)))
    sequences = _checked(sequences, plan)
    own = tuple(with_scores_agreed(each, sequences, plan) for each in own)
    plan = replace(plan, aim=aim or usual_aim(sequences), own=own)
    report, total = Report(plan, sequences), running.count_pairs(sequences)
    outcomes = running.run(sequences, plan, jobs if jobs > 0 else max(CORES + 1 + jobs, 1))
    try:
        for outcome in tqdm(outcomes, total=total, unit="pair", leave=False, disable=None):
            report.add(outcome)
    except KeyboardInterrupt:
        raise Interrupted(report) from None
    if not report.pairs:
        raise InputError(f"No pair could be run. {report.failures[0].reason}")
    report.check_own()
    return report


def _checked(sequences: list[Sequence], plan: Plan) -> list[Sequence]:
    """A sequence whose keys are refused costs no other."""
    checked, refusals = [], []
    for each in sequences:
        try:
            checked.append(with_keys_checked(each, plan))
        except MismatchError as error:
            checked.append(replace(each, cases=(), problem=error.finding))
            refusals.append(error)
    if refusals and not any(each.cases for each in checked):
        raise refusals[0]
    return checked


def _several(things: Any) -> Any:
    return things if isinstance(things, Iterable) and not isinstance(things, str) else [things]
