"""What pages hand to Streamlit to call later, on a tap or a download.

A session keeps these for as long as it lives. They hold only what was asked for, and get the result
from the cache again: holding results would put those beyond the cache's bound.
"""

from dataclasses import dataclass

from featcore.evaluation.export.colmap import colmap_database
from featcore.evaluation.export.text import matches_csv
from featcore.evaluation.results import Evaluation, Result
from featcore.evaluation.settings import Settings
from featcore.keys.pairs import Pair
from featcore.lab.live.descriptors import descriptor_panel
from featcore.lab.live.offline import offline_lab
from featcore.lab.live.view import Panel, Pick
from featcore.lab.ui.server.queue import in_turn
from featcore.lab.ui.state import session, stages
from featcore.lab.ui.state.choices import Choices
from featcore.matching.method import Method


@dataclass(frozen=True, eq=False)
class Deferred:
    pair: Pair
    method: Method
    settings: Settings
    choices: Choices

    @classmethod
    def of(cls, evaluation: Evaluation) -> Deferred:
        return cls(evaluation.pair, evaluation.method, evaluation.settings, session.choices())

    def csv(self) -> str:
        return matches_csv(self._result())

    def colmap(self) -> bytes:
        return colmap_database(self._result())

    def html(self) -> str:
        result = self._result()
        advice = stages.advise(result.evaluation, self.choices.goal)
        return in_turn(offline_lab)(result, advice, self.choices.credit)

    def descriptor_panel(self, first: Pick, pick: Pick | None) -> Panel:
        return descriptor_panel(self._result().evaluation, pick or first)

    def fit_panel(self, _: Pick | None) -> Panel:
        result = self._result()
        return stages.fit_panel(
            result.evaluation, result.threshold, self.choices.fitter(self.pair.key)
        )

    def _result(self) -> Result:
        evaluation = stages.evaluation(self.pair, self.method, self.settings)
        return evaluation.at(self.choices.threshold(evaluation))
