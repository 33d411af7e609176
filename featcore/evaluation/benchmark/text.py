"""A benchmark's report as text: to read, and as CSV."""

from featcore.base.formats import UNDEFINED, decimal, percent
from featcore.evaluation.analysis.advice import Goal
from featcore.evaluation.benchmark.measuring import PIXELS
from featcore.evaluation.benchmark.report import Report, Summary
from featcore.evaluation.benchmark.trials import AIMS
from featcore.evaluation.export.text import as_csv
from featcore.evaluation.pose import pose_obstacle
from featcore.evaluation.ranking import TOO_FEW

_CSV_COLUMNS = [
    "sequence",
    "image",
    "step",
    "method",
    "score",
    "threshold",
    "keypoints_a",
    "keypoints_b",
    "repeatability",
    "correct",
    "kept",
    "kept_correct",
    "precision",
    "recall",
    "roc_auc",
    "average_precision",
    "corner_error",
    "seconds",
]
_LATER_COLUMNS = ["a", "b", "pose_error", "rotation_error", "translation_error"]
AT_BEST = "Each method at its best"


def report_csv(report: Report) -> str:
    header = [*_CSV_COLUMNS, "key", *(f"matching_accuracy_{pixels}px" for pixels in PIXELS)]
    rows = (
        [
            *(each[name] for name in _CSV_COLUMNS),
            each["key"]["kind"],
            *each["matching_accuracy"],
            *map(each.get, _LATER_COLUMNS),
        ]
        for each in report.pairs
    )
    return as_csv([header + _LATER_COLUMNS, *rows])


def figures(overall: Summary) -> dict[str, str]:
    """Cells by heading: means over the pairs, with accuracies at 3 px."""
    at_3_px = int(PIXELS.searchsorted(3))
    homography, pose = overall["homography_accuracy"], overall["pose_auc"]
    correct, matching = overall["correct"], overall["matching_accuracy"]
    cells = {
        "Repeatability": percent(overall["repeatability"]),
        "Correct": UNDEFINED if correct is None else f"{correct:.0f}",
        "AUC": decimal(overall["roc_auc"]),
        "Average precision": decimal(overall["average_precision"]),
        "Matching accuracy": percent(matching and matching[at_3_px]),
    }
    if homography:
        cells["Homography accuracy"] = percent(homography[at_3_px])
    if pose:
        cells[f"Pose AUC at {', '.join(pose)}°"] = " ".join(map(decimal, pose.values()))
    return cells | {"Time": f"{1000 * overall['seconds']:.0f} ms"}


def code_heading(code: str) -> str:
    return f"The same matches {'in your code' if 'import featcore' in code else 'without featcore'}"


def rival_line(rival: Summary) -> str:
    worst = "".join(f", at worst {each['text']} on {each['pair']}" for each in rival["worst"][:1])
    return f"{rival['text']}{worst}."


def readable_report(report: Report, goal: Goal) -> str:
    from tabulate import tabulate  # slow to import

    overall = report.overall(goal)
    names = [f"{each['method']}, {each['score']}" for each in overall]
    cells = [figures(each) for each in overall]
    table = tabulate(
        [[name, *each.values()] for name, each in zip(names, cells, strict=True)],
        ["", *cells[0]],
        "plain",
        colalign=["left", *["right"] * len(cells[0])],
        disable_numparse=True,
    )
    lines = [f"Means over {overall[0]['pairs']} pairs; accuracies at 3 px.", "", table]
    lines += ["", *notes] if (notes := report.notes()) else []
    if len({(each["sequence"], each["a"]) for each in report.pairs}) == 1:
        lines += ["", "Correct matches along the sequence:"]
        for name, each in zip(names, overall, strict=True):
            steps = report.of(each["method"], each["score"])
            lines.append(
                f"  {name}: " + ", ".join(f"{one['correct']} at {one['step']:g}" for one in steps)
            )
    if found := report.recommendation(goal.target):
        if len(rivals := found["rivals"]) > 1:
            lines += ["", f"{AT_BEST}:", *(f"  {rival_line(each)}" for each in rivals)]
        lines += ["", found["text"], *(f"  {each['text']}" for each in found["held_out"])]
        if code := found["code"]:
            lines += ["", f"{code_heading(code)}:", "", code]
    else:
        lines += ["", no_recommendation(report)]
    return "\n".join(lines)


def no_recommendation(report: Report) -> str:
    if report.plan.aim == "pose" and (obstacle := pose_obstacle()):
        return f"{obstacle} Until then, choose another aim for the recommendation."
    if needed := AIMS[report.plan.aim].needs:
        return f"There is no recommendation for {report.plan.aim}: no pair's key has {needed}."
    return f"There is no recommendation: on every pair, {TOO_FEW}"
