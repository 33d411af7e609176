"""One answer from a benchmark, tested on pairs that had no say in it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from featcore.base.arrays import Floats, Mask
from featcore.evaluation.benchmark.measuring import TEXTBOOK, Row
from featcore.evaluation.benchmark.trials import AIMS
from featcore.matching.scores import SCORES

RESAMPLES = 400
SURE = 0.95  # of the resampled sets of pairs, in which the answer must win to be called better
MIN_PAIRS = 4


class Choice(NamedTuple):
    method: str
    score: str
    threshold: float
    mutual: bool

    def __str__(self) -> str:
        cut = f"{self.score} {SCORES[self.score].keeps} {self.threshold:g}"
        return f"{self.method} with the {cut}{' and the cross-check' * self.mutual}"


TEXTBOOK_CHOICE = Choice("sift", "ratio", *TEXTBOOK)


def recommend(rows: Iterable[Row], aim: str, target: float) -> dict[str, Any] | None:
    """None if no pair can judge the aim."""
    rows = [row for row in rows if row.trials]
    if not rows:
        return None
    table = _Table.of(rows, aim, target)
    everyone = np.ones(len(table.sequences), bool)
    best, words = table.best(everyone), AIMS[aim].words

    held_out, tested = [], table.measures[best].copy()
    for name, left_out in _folds(table.sequences).items():
        choice = table.best(~left_out)
        tested[left_out] = table.measures[choice][left_out]
        held_out.append(
            {
                "left_out": name,
                **table.summary(choice, left_out),
                "textbook": table.quality(table.textbook[left_out]),
                "text": f"Chosen without {name}, {choice} gives it {words(tested[left_out])}; "
                f"SIFT at 0.8 gives {words(table.textbook[left_out])}.",
            }
        )
    is_better = table.beats_textbook(tested) if held_out else None

    goal = f"{100 * target:g}% precision" if aim == "precision" else AIMS[aim].noun
    seconds, usual = table.seconds[best[:2]], table.seconds[TEXTBOOK_CHOICE[:2]]
    is_missed = table.quality(table.measures[best]) < 0
    lead = "use" if is_better or best == TEXTBOOK_CHOICE else "the best on these pairs is"
    text = (
        f"For {goal}, {'nothing tried is enough; the nearest is' if is_missed else lead} {best}. "
        f"It gives {words(table.measures[best])}, in {1000 * seconds:.0f} ms a pair (SIFT: "
        f"{1000 * usual:.0f} ms). {_verdict(best, is_better, words(tested), words(table.textbook))}"
    )
    rivals = dict.fromkeys(choice[:2] for choice in table.measures)
    return {
        "aim": aim,
        **table.summary(best, everyone),
        "is_better": is_better,
        "held_out_quality": table.quality(tested) if held_out else None,
        "held_out": held_out,
        "textbook": table.summary(TEXTBOOK_CHOICE, everyone),
        "rivals": [table.summary(table.best(everyone, each), everyone) for each in rivals],
        "text": text,
    }


def _verdict(best: Choice, is_better: bool | None, ours: str, textbook: str) -> str:
    if best == TEXTBOOK_CHOICE:
        return "That is the textbook choice: nothing tried was better."
    if is_better is None:
        return f"SIFT at 0.8 gives {textbook}. There are too few pairs to test the difference."
    found = f"On pairs that had no say in it, such a choice gives {ours}; "
    found += f"SIFT at 0.8 gives {textbook}."
    if is_better:
        return f"{found} So it is better than the textbook choice."
    return f"{found} So it is no better than SIFT at 0.8, as far as these pairs can tell."


def _folds(sequences: list[str]) -> dict[str, Mask]:
    """Each sequence in turn. A single one is cut in two."""
    if len(names := dict.fromkeys(sequences)) > 1:
        return {name: np.equal(sequences, name) for name in names}
    first = np.arange(len(sequences)) < len(sequences) / 2
    halves = {"the first half of the pairs": first, "the second half of the pairs": ~first}
    return halves if len(sequences) >= MIN_PAIRS else {}


@dataclass(frozen=True)
class _Table:
    aim: str
    target: float
    sequences: list[str]
    """Of each pair."""
    measures: dict[Choice, Floats]
    """A row for each pair."""
    seconds: dict[tuple[str, str], float]

    @classmethod
    def of(cls, rows: list[Row], aim: str, target: float) -> _Table:
        measures, seconds = defaultdict(list), defaultdict(list)
        for row in rows:
            name = row.summary["method"], row.summary["score"]
            seconds[name].append(row.summary["seconds"])
            for setting, measure in row.trials.items():
                measures[Choice(*name, *setting)].append(measure)
        sequences = [row.summary["sequence"] for row in rows if row.is_textbook]
        complete = {
            choice: np.array(each, float)
            for choice, each in measures.items()
            if len(each) == len(sequences)
        }
        return cls(
            aim, target, sequences, complete, {n: float(np.mean(s)) for n, s in seconds.items()}
        )

    @property
    def textbook(self) -> Floats:
        return self.measures[TEXTBOOK_CHOICE]

    def quality(self, measures: Floats) -> float:
        return AIMS[self.aim].quality(measures, self.target)

    def best(self, pairs: Mask, among: tuple[str, str] | None = None) -> Choice:
        """A tie goes to the textbook."""
        choices = [each for each in (TEXTBOOK_CHOICE, *self.measures) if among in (None, each[:2])]
        return max(choices, key=lambda each: self.quality(self.measures[each][pairs]))

    def beats_textbook(self, measures: Floats) -> bool:
        drawn = np.random.default_rng(0).integers(len(measures), size=(RESAMPLES, len(measures)))
        wins = [self.quality(measures[each]) > self.quality(self.textbook[each]) for each in drawn]
        return bool(np.mean(wins) >= SURE)

    def summary(self, choice: Choice, pairs: Mask) -> dict[str, Any]:
        quality = self.quality(self.measures[choice][pairs])
        return choice._asdict() | {"quality": quality, "seconds": self.seconds[choice[:2]]}
