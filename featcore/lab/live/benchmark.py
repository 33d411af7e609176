"""The Benchmark page's view."""

import numpy as np

from featcore.base.arrays import Floats
from featcore.evaluation.analysis.advice import Goal
from featcore.evaluation.benchmark import text
from featcore.evaluation.benchmark.measuring import PIXELS
from featcore.evaluation.benchmark.report import Report, Summary, breaking_point, mean
from featcore.evaluation.benchmark.trials import AIMS
from featcore.lab.live.view import Chart, View, render
from featcore.plots.lines import count_lines, pen_for, quality_by_time, rate_lines


def benchmark_view(report: Report, goal: Goal, can_open: bool = True) -> View:
    """`can_open` is for a page that leads from a row to the lab."""
    axis = report.outline.axis
    labels = {method.name: method.label for method in (*report.plan.methods, *report.plan.own)}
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
            lines = {pen: _means_at(steps, own, name) for pen, own in pairs.items()}
            charts[title] = Chart(plot(steps, lines, axis, title))
    for name, title in (
        ("matching_accuracy", "Mean matching accuracy"),
        ("homography_accuracy", "Homography accuracy"),
    ):
        if accuracies := {pen: each[name] for pen, each in by_pen.items() if each[name]}:
            charts[title] = Chart(rate_lines(PIXELS, accuracies, "Tolerance (px)", title))

    names, answer = list(charts), report.recommendation(goal.target)
    known = labels | {report.plan.textbook.name: report.plan.textbook.label}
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
        text=text,
        breaks={pen: breaking_point(own) for pen, own in pairs.items()}
        if report.outline.is_sweep
        else None,
        labels=labels,
        names=names,
        can_open=can_open,
    )
    return View(html, charts=charts)


def _means_at(steps: list[float], pairs: list[Summary], name: str) -> Floats:
    return np.array([mean(p[name] for p in pairs if p["step"] == step) for step in steps], float)
