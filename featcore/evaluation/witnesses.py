"""Who is asked for matches, where SIFT's evidence for a key is thin."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from featcore.base.errors import InputError
from featcore.base.runner import Runner
from featcore.evaluation.own_methods import OwnMethod
from featcore.evaluation.settings import Settings
from featcore.images.photo import Photo
from featcore.keys.estimation.witnessed import heard
from featcore.keys.evidence.witnesses import Witness
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.keys.pairs import Pair
from featcore.matching.method import FeatureMethod, Method
from featcore.matching.methods import choose_method

LEARNED = tuple(map(choose_method, ("aliked-lightglue", "aliked")))
"""The best on hard pairs first. XFeat's points are too coarse to fix lines."""

AMPLE = 1500  # anchors, which cover the photos

LEARN = (
    "A learned matcher may find one: give its matches as your own, or install featcore’s with "
    'pip install ".[learned]" and featcore fetch aliked-lightglue.'
)


def networks() -> tuple[FeatureMethod, ...]:
    """The best that can run, if any can."""
    return tuple(each for each in LEARNED if not each.obstacle)[:1]


def own_code(methods: Iterable[Method]) -> tuple[Method, ...]:
    return tuple(each for each in methods if each.code is not None)


def favour(method: Method) -> str:
    """For a comparison of methods, one of which was the witness."""
    return f"the key rests on “{method.label}”, so it can confirm most where that method matches."


def with_witnesses(
    run: Runner,
    methods: Iterable[Method],
    a: Photo,
    b: Photo,
    key: AnswerKey,
    shape: str | None = None,
) -> AnswerKey:
    """The key as the first to improve it leaves it. No setting has a say, so a pair has one key."""
    pair, asked = Pair(a, b, key), []
    if key.support >= AMPLE:
        return key
    # A network takes seconds, whereas the user's own matches are wanted anyway.
    for method in (each for each in methods if key.is_thin or not each.needs):
        with suppress(InputError):  # the method will say so, if it is viewed
            ready = method.ready(run, pair) if isinstance(method, OwnMethod) else method
            matches = ready.match(run, a, b, Settings().budget(run))
            asked.append(method)
            better = run(heard, key, Witness(method.name, method.label, matches), shape)
            if better.rests_on:
                return better
    if key.exists:
        return key
    labels = "” or “".join(each.label for each in asked)
    return run(_with_advice, key, labels, any(each.needs for each in asked))


def _with_advice(key: AnswerKey, asked: str, has_network: bool) -> AnswerKey:
    tried = f" Nor do they confirm enough of “{asked}”." if asked else ""
    advice = "" if has_network else f" {LEARN}"
    return replace(key, reason=f"{key.reason}{tried}{advice}", support=math.inf)
