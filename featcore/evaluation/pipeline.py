"""The one pipeline: match, score and judge. Callers differ only in their `Runner`."""

from dataclasses import replace

from featcore.base.errors import InputError
from featcore.base.runner import Runner
from featcore.evaluation.results import Evaluation
from featcore.evaluation.settings import Settings
from featcore.keys.pairs import Pair
from featcore.matching.matches import Matches
from featcore.matching.method import Method
from featcore.matching.scores import score_matches


def evaluate(
    run: Runner, pair: Pair, method: Method, settings: Settings, failure: str = ""
) -> Evaluation:
    """With the `failure` of the method on this pair, the result is that it finds nothing."""
    if settings.score not in method.scores:
        offered = ", ".join(method.scores)
        raise InputError(f"{method.label} has no score {settings.score}: choose from {offered}.")
    a, b = pair.a, pair.b
    matches = Matches.none(a, b) if failure else method.match(run, a, b, settings.budget(run))
    scores = run(score_matches, matches, settings.score)
    judgement, scale = pair.key.judge(matches, settings.tolerance), scores.scale
    if method.usual_ratio and settings.score in ("ratio", "fginn"):
        scale = replace(scale, default=method.usual_ratio)
    return Evaluation(method, settings, pair.key, matches, judgement, scores.values, scale, failure)
