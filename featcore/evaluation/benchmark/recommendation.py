"""One answer from a benchmark, tested on pairs that had no say in it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from featcore.base.arrays import Array, Mask
from featcore.evaluation.benchmark.measuring import TEXTBOOK, Row
from featcore.evaluation.benchmark.trials import AIMS, Aim
from featcore.matching.scores import SCORES

RESAMPLES = 400
SURE = 0.95  # of the resampled sets of pairs, in which the answer must win to be called better
MIN_PAIRS = 4
WORST = 3
TO_TRY = (
    "Look at one pair with its key first. Then try pairs that overlap more (consecutive ones), a "
    "larger keypoint budget or working size, the consistency score, or aliked-lightglue."
)

type Rival = tuple[str, str]
"""A method and a score."""


class Choice(NamedTuple):
    method: str
    score: str
    threshold: float
    mutual: bool

    def __str__(self) -> str:
        cut = f"{self.score} {SCORES[self.score].keeps} {self.threshold:g}"
        return f"{self.method} with the {cut}{' and the cross-check' * self.mutual}"


def recommend(rows: Iterable[Row], aim: str, target: float) -> dict[str, Any] | None:
    """None if no pair can judge the aim. If nothing worked, its method is None."""
    rows = [row for row in rows if row.trials]
    if not rows:
        return None
    table = _Table.of(rows, AIMS[aim], target)
    everyone, words, sift = np.ones(len(table.pairs), bool), table.aim.words, table.textbook[:2]
    best, usual = table.best(everyone), table.measures(table.textbook)

    held_out, tested, tuned = [], table.measures(best).copy(), usual.copy()
    for name, left_out in _folds([each["sequence"] for each in table.pairs]).items():
        choice = table.best(~left_out)
        tested[left_out] = table.measures(choice)[left_out]
        tuned[left_out] = table.measures(table.best(~left_out, sift))[left_out]
        held_out.append(
            {
                "left_out": name,
                **table.summary(choice, left_out),
                "textbook": table.quality(usual[left_out]),
                "tuned": table.quality(tuned[left_out]),
                "text": f"Chosen without {name}, {choice} gives it {words(tested[left_out])}; "
                f"SIFT gives {words(tuned[left_out])} if tuned so, and {words(usual[left_out])} "
                "at 0.8.",
            }
        )
    answer = {
        "aim": aim,
        **table.summary(best, everyone),
        "held_out_quality": table.quality(tested) if held_out else None,
        "held_out": held_out,
        "textbook": table.summary(table.textbook, everyone),
        "tuned": table.summary(table.best(everyone, sift), everyone),
        "rivals": [table.summary(table.best(everyone, each), everyone) for each in table.trials],
    }
    if not any(table.aim.works(each).any() for each in table.trials.values()):
        text = f"Nothing worked: no setting gave {table.aim.success} on any pair.\n{TO_TRY}"
        nothing = dict.fromkeys((*Choice._fields, "is_better"))
        return answer | nothing | {"held_out": [], "rivals": [], "text": text}

    is_better, verdict = _verdict(table, best, tested if held_out else None, tuned)
    lead = "use" if is_better or best[:2] == sift else "the best on these pairs is"
    lead = "nothing tried is enough; the nearest is" if answer["quality"] < 0 else lead
    goal = f"{100 * target:g}% precision" if aim == "precision" else table.aim.noun
    worst = ", ".join(f"{each['pair']} ({each['text']})" for each in answer["worst"])
    text = (
        f"For {goal}, {lead} {best}.\nIt gives {words(table.measures(best))}, in "
        f"{1000 * answer['seconds']:.0f} ms a pair (SIFT: {1000 * table.seconds[sift]:.0f} ms)."
        f"{worst and f' It does worst on {worst}.'}\n{verdict}"
    )
    return answer | {"is_better": is_better, "text": text}


def _verdict(
    table: _Table, best: Choice, tested: Array | None, tuned: Array
) -> tuple[bool | None, str]:
    """`tested` and `tuned` are of the answer and of SIFT, on pairs that had no say in them."""
    words, usual, sift = table.aim.words, table.measures(table.textbook), table.textbook[:2]
    found = f"SIFT at 0.8 gives {words(usual)}."
    if best == table.textbook:
        is_better = None if tested is None else False
        return is_better, "That is the textbook choice: nothing tried was better."
    if tested is None:
        tuned = table.measures(table.best(np.ones(len(usual), bool), sift))
    if best[:2] != sift:
        found = f"SIFT, tuned for the same aim, gives {words(tuned)}. {found}"
    if tested is None:
        return None, f"{found} There are too few pairs to test the difference."
    found = f"On pairs that had no say in it, such a choice gives {words(tested)}. {found}"
    # Where 0.8 misses the target, it is no match for anything that was tuned to meet it.
    opponents = {"SIFT at 0.8": usual} if table.quality(usual) >= 0 else {}
    opponents |= {"SIFT tuned for the same aim": tuned} if best[:2] != sift else {}
    if not opponents:
        return False, f"{found} Nothing tried was better than SIFT, once that is tuned."
    for name, measures in opponents.items():
        if not table.beats(tested, measures):
            return False, f"{found} So it is no better than {name}, as far as these pairs can tell."
    return True, f"{found} So it is better than {' and than '.join(opponents)}."


def _folds(sequences: list[str]) -> dict[str, Mask]:
    """Each sequence in turn. A single one is cut in two."""
    if len(names := dict.fromkeys(sequences)) > 1:
        return {name: np.equal(sequences, name) for name in names}
    first = np.arange(len(sequences)) < len(sequences) / 2
    halves = {"the first half of the pairs": first, "the second half of the pairs": ~first}
    return halves if len(sequences) >= MIN_PAIRS else {}


@dataclass(frozen=True)
class _Table:
    aim: Aim
    target: float
    pairs: list[dict[str, Any]]
    textbook: Choice
    choices: dict[Rival, list[Choice]]
    trials: dict[Rival, Array]
    """(pairs, choices, measures)"""
    seconds: dict[Rival, float]

    @classmethod
    def of(cls, rows: list[Row], aim: Aim, target: float) -> _Table:
        groups = defaultdict(list)
        for row in rows:
            groups[row.summary["method"], row.summary["score"]].append(row)
        pairs = [row.summary for row in rows if row.is_textbook]
        table = cls(aim, target, pairs, Choice(pairs[0]["method"], "ratio", *TEXTBOOK), {}, {}, {})
        for rival, own in groups.items():
            trials = [row.trials for row in own if row.trials]
            thresholds = trials[0].thresholds.tolist()
            table.choices[rival] = [Choice(*rival, t, m) for m in (False, True) for t in thresholds]
            table.trials[rival] = np.array([each.measures for each in trials])
            table.seconds[rival] = float(np.mean([row.summary["seconds"] for row in own]))
        return table

    def measures(self, choice: Choice) -> Array:
        return self.trials[choice[:2]][:, self.choices[choice[:2]].index(choice)]

    def quality(self, measures: Array) -> float:
        return float(self.aim.quality(measures, self.target))

    def best(self, pairs: Mask, among: Rival | None = None) -> Choice:
        """A tie goes to the textbook."""
        winners = [self.textbook] if among in (None, self.textbook[:2]) else []
        for rival in [among] if among else self.trials:
            qualities = self.aim.quality(self.trials[rival][pairs], self.target)
            winners.append(self.choices[rival][qualities.argmax()])
        return max(winners, key=lambda each: self.quality(self.measures(each)[pairs]))

    def beats(self, ours: Array, theirs: Array) -> bool:
        random = np.random.default_rng(0)
        drawn = (random.integers(len(ours), size=len(ours)) for _ in range(RESAMPLES))
        wins = [self.aim.beats(ours[each], theirs[each], self.target) for each in drawn]
        return bool(np.mean(wins) >= SURE)

    def summary(self, choice: Choice, pairs: Mask) -> dict[str, Any]:
        rows, measures = np.flatnonzero(pairs), self.measures(choice)
        order = np.argsort(-self.aim.badness(measures[rows]), kind="stable")
        worst = [
            {
                "pair": "{sequence} {image}".format_map(self.pairs[row]),
                "text": self.aim.pair_words(measures[row]),
            }
            for row in rows[order[: min(WORST, len(rows) // 2)]]
        ]
        return choice._asdict() | {
            "quality": self.quality(measures[rows]),
            "seconds": self.seconds[choice[:2]],
            "worst": worst,
            "text": f"{choice}: {self.aim.words(measures[rows])}",
        }
