"""A benchmark's report as text: to read, and as CSV."""

from featcore.base.formats import UNDEFINED, decimal, percent
from featcore.evaluation.advice import Goal
from featcore.evaluation.benchmark.report import Report, Summary
from featcore.evaluation.benchmark.running import PIXELS
from featcore.evaluation.exports import as_csv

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
HEADINGS = (
    "Repeatability",
    "Correct",
    "AUC",
    "Average precision",
    "Matching accuracy",
    "Homography accuracy",
    "Time",
)


def report_csv(report: Report) -> str:
    header = [*_CSV_COLUMNS, "key", *(f"matching_accuracy_{pixels}px" for pixels in PIXELS)]
    rows = (
        [*(each[name] for name in _CSV_COLUMNS), each["key"]["kind"], *each["matching_accuracy"]]
        for each in report.pairs
    )
    return as_csv([header, *rows])


def figures(overall: Summary) -> list[str]:
    """The cells under `HEADINGS`: means over the pairs, with accuracies at 3 px."""
    at_3_px = int(PIXELS.searchsorted(3))
    homography = overall["homography_accuracy"]
    return [
        percent(overall["repeatability"]),
        f"{overall['correct']:.0f}",
        decimal(overall["roc_auc"]),
        decimal(overall["average_precision"]),
        percent(overall["matching_accuracy"][at_3_px]),
        percent(homography[at_3_px]) if homography else UNDEFINED,
        f"{1000 * overall['seconds']:.0f} ms",
    ]


def held_out_line(held_out: Summary) -> str:
    if held_out["threshold"] is None:
        return f"Without {held_out['sequence']}, there is no advice."
    return (
        f"Chosen without {held_out['sequence']}, {held_out['threshold']:g} gives it "
        f"{percent(held_out['precision'])} precision and {percent(held_out['recall'])} recall."
    )


def readable_report(report: Report, goal: Goal) -> str:
    from tabulate import tabulate  # slow to import

    overall = report.overall(goal)
    names = [f"{each['method']}, {each['score']}" for each in overall]
    table = tabulate(
        [[name, *figures(each)] for name, each in zip(names, overall, strict=True)],
        ["", *HEADINGS],
        "plain",
        colalign=["left", *["right"] * len(HEADINGS)],
        disable_numparse=True,
    )
    lines = [f"Means over {overall[0]['pairs']} pairs; accuracies at 3 px.", "", table]
    for name, each in zip(names, overall, strict=True):
        lines += [
            "",
            f"{name}. {each['advice']['text']}",
            *(f"  {held_out_line(one)}" for one in each["held_out"]),
        ]
    if len({each["sequence"] for each in report.pairs}) == 1:
        lines += ["", "Correct matches along the sequence:"]
        for name, each in zip(names, overall, strict=True):
            steps = report.of(each["method"], each["score"])
            lines.append(
                f"  {name}: " + ", ".join(f"{one['correct']} at {one['step']:g}" for one in steps)
            )
    return "\n".join(lines)
