"""The Benchmark page's view."""

from collections.abc import Mapping

import numpy as np

from featcore.evaluation.analysis.advice import Goal
from featcore.evaluation.benchmark.measuring import PIXELS
from featcore.evaluation.benchmark.report import Report, breaking_point, mean
from featcore.evaluation.benchmark.text import (
    SAME_MATCHES,
    figures,
    held_out_line,
    no_recommendation,
)
from featcore.evaluation.benchmark.trials import AIMS
from featcore.lab.live.view import Chart, View, render
from featcore.plots.lines import count_lines, pen_for, quality_by_time, rate_lines


def benchmark_view(
    report: Report, goal: Goal, labels: Mapping[str, str], axis: str | None, is_sweep: bool
) -> View:
    """`labels` are the methods', by name.

    `axis` is the one that all the sequences share, if any.
    """
    overall = report.overall(goal)
    by_pen = {
        pen_for([*labels.values()], labels[each["method"]], each["score"]): each for each in overall
    }
    pairs = {pen: report.of(each["method"], each["score"]) for pen, each in by_pen.items()}

    charts = {}
    steps = sorted({each["step"] for each in report.pairs})
    if axis and len(steps) > 1:
        for name, title, plot in (
            ("correct", "Correct matches", count_lines),
            ("average_precision", "Average precision", rate_lines),
        ):
            lines = {
                pen: np.array(
                    [mean(each[name] for each in own if each["step"] == step) for step in steps],
                    float,
                )
                for pen, own in pairs.items()
            }
            charts[title] = Chart(plot(steps, lines, axis, title))
    for name, title in (
        ("matching_accuracy", "Mean matching accuracy"),
        ("homography_accuracy", "Homography accuracy"),
    ):
        if accuracies := {pen: each[name] for pen, each in by_pen.items() if each[name]}:
            charts[title] = Chart(rate_lines(PIXELS, accuracies, "Tolerance (px)", title))

    names, answer = list(charts), report.recommendation(goal.target)
    known = dict(labels) | {"sift": "SIFT"}
    rivals = {
        pen_for([*known.values()], known[each["method"]], each["score"]): each
        for each in (answer["rivals"] if answer else ())
    }
    if rivals:
        points = {pen: (each["seconds"], max(each["quality"], 0)) for pen, each in rivals.items()}
        charts["time"] = Chart(quality_by_time(points, AIMS[report.plan.aim].axis))

    html = render(
        "benchmark.html",
        report=report,
        overall=by_pen,
        answer=answer,
        rivals=rivals,
        no_answer=no_recommendation(report),
        same_matches=SAME_MATCHES,
        figures=figures,
        held_out_line=held_out_line,
        breaks={pen: breaking_point(own) for pen, own in pairs.items()} if is_sweep else None,
        labels=labels,
        names=names,
        axis=axis,
    )
    return View(html, charts=charts)
