"""A lab for local image features: detect, describe, match, and choose a threshold."""

from featcore.base.errors import InputError
from featcore.evaluation.analysis.advice import Goal, advise
from featcore.evaluation.benchmark.folders import benchmark
from featcore.evaluation.benchmark.report import Report
from featcore.evaluation.export.colmap import colmap_database
from featcore.evaluation.match_pair import match_pair
from featcore.evaluation.results import Result
from featcore.images.photo import load_image, load_photo
from featcore.images.warps import Warp
from featcore.keys.pairs import warped_pair
from featcore.matching.neighbours import nearest_neighbours
from featcore.samples.table import load_sample


def _in_notebook(shown: Result | Report) -> str | None:
    from featcore.lab.live import offline  # slow to import

    if isinstance(shown, Report):
        return offline.notebook_frame(offline.offline_report(shown))
    if shown.evaluation.problem:
        return None
    return offline.notebook_frame(offline.offline_lab(shown, advise(shown)))


# A notebook shows these as the lab does. Joined here, since they know nothing of the lab.
Result._repr_html_ = Report._repr_html_ = _in_notebook  # type: ignore[attr-defined]

__all__ = [
    "Goal",
    "InputError",
    "Result",
    "Warp",
    "advise",
    "benchmark",
    "colmap_database",
    "load_image",
    "load_photo",
    "load_sample",
    "match_pair",
    "nearest_neighbours",
    "warped_pair",
]
