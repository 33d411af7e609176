"""A result as text: a summary to read, and a table of every match."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from featcore.base.arrays import Floats
from featcore.base.formats import decimal, percent
from featcore.evaluation.results import Result
from featcore.keys.geometry.findings import Outcome
from featcore.keys.kinds.verdicts import Verdict
from featcore.matching.scores import ratio

# A spreadsheet may split cells at semicolons or tabs, whatever the file meant.
_FORMULA_START = re.compile(r'(?:^|[;\t\r\n])(?=[\s"]*[=+\-@])')


def matches_csv(result: Result) -> str:
    """One row a match, best score first, in pixels of the original photos."""
    evaluation = result.evaluation
    matches, judgement, rows = evaluation.matches, evaluation.judgement, evaluation.ranking.rows
    photo_a, photo_b = matches.a.photo, matches.b.photo
    xy_a, xy_b = photo_a.to_original(matches.xy_a), photo_b.to_original(matches.xy_b)
    error = np.hypot(*(xy_b - photo_b.to_original(judgement.true_xy)).T)

    def numbers(values: Floats, decimals: int | None = None) -> list[float | str]:
        chosen = values[rows] if decimals is None else values[rows].round(decimals)
        return [value if np.isfinite(value) else "" for value in chosen.tolist()]

    columns = {
        "x_a": numbers(xy_a[:, 0], 3),
        "y_a": numbers(xy_a[:, 1], 3),
        "x_b": numbers(xy_b[:, 0], 3),
        "y_b": numbers(xy_b[:, 1], 3),
        "d1": numbers(matches.neighbours.d1),
        "d2": numbers(matches.neighbours.d2),
        "ratio": numbers(np.where(matches.has_rivals, ratio(matches), np.nan)),
        "score": numbers(evaluation.scores),
        "mutual": matches.neighbours.mutual[rows].astype(int).tolist(),
        "kept": np.isin(rows, evaluation.ranking.kept_rows(result.threshold)).astype(int).tolist(),
        "verdict": [Verdict(code).name.lower() for code in judgement.verdict[rows].tolist()],
        "error": numbers(error, 3),
        "working_error": numbers(judgement.error, 3),
        "index_a": matches.a.keypoints.numbers[rows].tolist(),
        "index_b": matches.b.keypoints.numbers[matches.neighbours.nearest[rows]].tolist(),
    }
    if matches.confidence is not None:
        columns["confidence"] = numbers(matches.confidence)
    findings = judgement.findings
    columns["test"] = [Outcome(code).name.lower() for code in findings.outcome[rows].tolist()]
    columns |= {"measured": numbers(findings.measured, 3), "limit": numbers(findings.limit, 3)}
    return as_csv([list(columns), *zip(*columns.values(), strict=True)])


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe, and stays text."""

    def safe(cell: object) -> object:
        return _FORMULA_START.sub(r"\g<0>'", cell) if isinstance(cell, str) else cell

    text = io.StringIO()
    csv.writer(text).writerows(map(safe, row) for row in rows)
    return text.getvalue()


def from_cell(cell: str) -> str:
    """Text as it was before `as_csv`."""
    return re.sub(r"""(^|[;\t\r\n])'(?=[\s"]*[=+\-@])""", r"\1", cell)


def readable_summary(result: Result) -> str:
    evaluation = result.evaluation
    settings, a, b = evaluation.settings, evaluation.matches.a, evaluation.matches.b
    lines = {
        "Method": f"{evaluation.method.label}. {evaluation.method.note}".rstrip(". "),
        "Keypoints": f"{len(a)} in A, {len(b)} in B",
        "Answer key": f"{result.key.kind}. {result.key.reason}",
        "Trust": result.key.trust,
        "Threshold": f"{settings.score} {'><'[evaluation.scale.sign > 0]} {result.threshold:g}",
        "Other filters": settings.filters,
        "Kept": f"{result.kept}: {result.kept_correct} correct, "
        f"{result.kept_incorrect} incorrect, {result.kept_unjudged} unjudged",
    }
    if a.dropped or b.dropped:
        lines["Keypoints"] += f" ({a.dropped} and {b.dropped} more were too near the border)"
    if result.correct or result.incorrect:
        lines |= {
            "Correct in all": f"{result.correct}, at a tolerance of {settings.tolerance:g} px",
            "Correct lost": str(result.lost),
            "Precision": percent(result.precision),
            "Recall": percent(result.recall),
            "ROC AUC": decimal(result.roc_auc),
            "Average precision": decimal(result.average_precision),
        }
    if result.doubt:
        lines["Doubt"] = result.doubt
    if result.pose:
        lines["Pose error"] = str(result.pose)
    return "\n".join(f"{label:<19}{text}" for label, text in lines.items())


def readable_diagnosis(summary: Mapping[str, Any]) -> str:
    """From `Diagnosis.summary`; nothing from an empty one."""
    tables = (summary[name].items() for name in ("funnel", "causes") if summary.get(name))
    blocks = ["\n".join(f"{count:>6}  {label}" for label, count in table) for table in tables]
    return "".join(f"\n\n{block}" for block in (*blocks, summary.get("remedy")) if block)
