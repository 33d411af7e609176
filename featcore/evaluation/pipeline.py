"""The one pipeline: extract, match, score and judge. Callers differ only in their `Runner`."""

from dataclasses import replace

from featcore.base.errors import InputError
from featcore.base.runner import Runner
from featcore.base.threads import parallel_map
from featcore.evaluation.results import Evaluation
from featcore.evaluation.settings import Settings
from featcore.features.extractor import Budget, Extractor
from featcore.features.keypoints import Features
from featcore.images.photo import Photo
from featcore.keys.pairs import Pair
from featcore.matching.matches import Matches
from featcore.matching.methods import Method
from featcore.matching.scores import score_matches


def evaluate(run: Runner, pair: Pair, method: Method, settings: Settings) -> Evaluation:
    if settings.score not in method.matcher.scores:
        offered = ", ".join(method.matcher.scores)
        raise InputError(f"{method.label} has no score {settings.score}: choose from {offered}.")
    matches = find_matches(run, pair.a, pair.b, method, settings)
    scores = run(score_matches, matches, settings.score)
    judgement = pair.key.judge(matches, settings.tolerance)
    scale, usual = scores.scale, method.extractor.usual_ratio
    if usual and settings.score in ("ratio", "fginn"):
        scale = replace(scale, default=usual)
    return Evaluation(method, settings, pair.key, matches, judgement, scores.values, scale)


def find_matches(run: Runner, a: Photo, b: Photo, method: Method, settings: Settings) -> Matches:
    def extract(side: int) -> Features:
        return find_features(run, (a, b)[side], method.extractors[side], settings)

    each = parallel_map if run.parallel and not method.extractor.uses_all_cores else map
    features_a, features_b = each(extract, (0, 1))
    return run(type(method.matcher).match, method.matcher, features_a, features_b)


def find_features(run: Runner, photo: Photo, extractor: Extractor, settings: Settings) -> Features:
    budget = Budget(settings.max_keypoints, settings.distinct, run.max_numbers)
    return extractor.extract_with(run, photo, budget)
