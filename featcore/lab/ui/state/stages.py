"""The cached core that pages call. Each stage is cached on its own, by content and parameters."""

from dataclasses import replace

import numpy as np

from featcore.base.errors import InputError
from featcore.base.runner import Runner
from featcore.evaluation import pipeline
from featcore.evaluation.analysis import advice
from featcore.evaluation.request import Request, prepare
from featcore.evaluation.results import Evaluation
from featcore.evaluation.settings import Settings
from featcore.features.precomputed.arrays import MAX_NUMBERS
from featcore.images.masks import MaskSource
from featcore.images.photo import Photo, PhotoSource
from featcore.keys import pairs
from featcore.keys.checking.fit import MismatchError
from featcore.keys.kinds.answer_key import AnswerKey, NoKey
from featcore.keys.kinds.clicked import key_from_clicks
from featcore.keys.pairs import Pair
from featcore.keys.sources import KeySource
from featcore.lab.live import answer_key, geometry, matching, roc
from featcore.lab.live.view import View
from featcore.lab.ui.server import memory
from featcore.lab.ui.server.cache import Cache
from featcore.lab.ui.server.queue import in_turn
from featcore.lab.ui.state import quota
from featcore.lab.ui.state.record import Points
from featcore.matching.fitting import Fitter
from featcore.matching.method import Method
from featcore.samples.table import load_sample

cached = Cache(lambda: memory.share("cache"), quota.held_buffers)

sample = cached(load_sample)
warped_pair = cached(in_turn(pairs.warped_pair))
within = cached(Photo.within)


@cached
def clicked_key(clicks: tuple[Points, Points], b: Photo) -> AnswerKey:
    xy_a, xy_b = np.reshape(clicks, (2, -1, 2))
    try:
        return key_from_clicks(xy_a, xy_b, b)
    except InputError as error:
        return NoKey(reason=f"The clicked pairs give no key yet. {error}")


def runner() -> Runner:
    return Runner(
        lambda key, compute: cached.get(key, in_turn(compute)), max_numbers=MAX_NUMBERS, pools=True
    )


@cached
def contradiction(
    a: PhotoSource,
    b: PhotoSource,
    key: KeySource,
    mismatch: str,
    max_size: int,
    masks: tuple[MaskSource, MaskSource] = (None, None),
) -> MismatchError | None:
    """Of the key and the photos, if `mismatch` leaves one. Raises `InputError` for no key."""
    if mismatch == "ignore":
        return None
    settings = Settings(max_size=max_size, line_only=True)
    try:
        prepare(runner(), Request(a, b, key, mismatch, masks, settings=settings, witnesses=()))
    except MismatchError as error:
        return error.alone()
    return None


def evaluation(pair: Pair, method: Method, settings: Settings) -> Evaluation:
    return _evaluation(pair, method, replace(settings, score=method.offered(settings.score)))


@cached
def _evaluation(pair: Pair, method: Method, settings: Settings) -> Evaluation:
    return pipeline.evaluate(runner(), pair, method, settings)


photos_view = cached(answer_key.photos_view)
matching_view = cached(in_turn(matching.matching_view))
geometry_view = cached(in_turn(geometry.geometry_view))
fit_panel = cached(in_turn(geometry.fit_panel))
check_view = cached(in_turn(answer_key.check_view))


@cached
def advise(evaluated: Evaluation, goal: advice.Goal, fitter: Fitter | None = None) -> advice.Advice:
    work = in_turn(advice.advise) if goal.aim == "geometry" else advice.advise
    return work(evaluated, goal, fitter)


@cached
def roc_view(
    pair: Pair, methods: tuple[Method, ...], scores: tuple[str, ...], settings: Settings
) -> View:
    """The first method and the first score lead: the slider holds their threshold."""
    evaluations, seconds = [], {}
    for method in methods:
        for score in dict.fromkeys(map(method.offered, scores)):
            evaluations.append(evaluation(pair, method, replace(settings, score=score)))
        run = replace(runner(), pools=False)  # a shared pass does more than the method would
        method.match(run, pair.a, pair.b, settings.budget(run))
        seconds[method.name] = run.seconds
    return roc.roc_view(evaluations, seconds)
