"""The histogram of scores, split into correct and incorrect matches."""

import numpy as np

from featcore.evaluation import Evaluation
from featcore.matches import Verdict
from featcore.plots.style import COLOURS, Figure, axis, figure
from featcore.scores import SCORES, round_step

STEPS_PER_BIN = 5


def split_histogram(evaluation: Evaluation) -> Figure:
    """Correct matches rise from the axis and incorrect ones hang from it.

    Heights are square roots of counts. On a linear scale, the spike of incorrect matches near the
    top would flatten the correct ones and hide the few early mistakes that matter most.
    """
    scale = evaluation.scale
    bins = round(scale.top / scale.step / STEPS_PER_BIN)
    edges = np.linspace(0, scale.top, bins + 1).round(12)
    counts = {each: np.histogram(evaluation.sweep.scores_of(each), edges)[0] for each in Verdict}
    heights = {each: np.sqrt(counts[each]) for each in Verdict}
    above = max(heights[Verdict.CORRECT].max(), heights[Verdict.UNJUDGED].max(), 1)
    below = heights[Verdict.INCORRECT].max()
    is_judged = counts[Verdict.CORRECT].any() or below > 0

    traces = []
    for verdict in Verdict:
        if not counts[verdict].any():
            continue
        trace = {"name": verdict.name.title(), "customdata": counts[verdict]}
        if verdict == Verdict.UNJUDGED and is_judged:  # an outline, so as not to hide the others
            line = {"color": COLOURS[verdict], "shape": "hv", "width": 1.5}
            steps = np.append(heights[verdict], heights[verdict][-1])
            trace |= {"type": "scatter", "mode": "lines", "x": edges, "y": steps, "line": line}
        else:
            trace |= {
                "type": "bar",
                "x": (edges[:-1] + edges[1:]) / 2,
                "y": heights[verdict] * (-1 if verdict == Verdict.INCORRECT else 1),
                "marker": {"color": COLOURS[verdict]},
            }
        traces.append(trace | {"hovertemplate": "%{customdata}"})

    spacing = max(round_step((above + below) / 3.5), 1)
    ticks = np.arange(-(below // spacing), above // spacing + 1) * spacing
    room = 0.05 * (above + below)
    y = axis(
        "Matches (√ scale)",
        -below - room,
        above + room,
        tickvals=ticks.tolist(),
        ticktext=[f"{tick**2:.0f}" for tick in ticks],
    )
    x = axis(SCORES[evaluation.settings.score].axis, 0, scale.top, zeroline=False)
    return figure(traces, x, y, barmode="overlay", bargap=0.12)
