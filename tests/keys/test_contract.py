"""The contract that every kind of key keeps."""

import inspect
from dataclasses import replace

import numpy as np
import pytest

from featcore import advise, match_pair
from featcore.base.files import Upload
from featcore.images.photo import load_photo
from featcore.keys.files import KINDS, load_key
from featcore.keys.kinds.answer_key import AnswerKey, NoKey
from featcore.keys.kinds.depth import DepthKey
from featcore.keys.kinds.posed import TurnKey
from featcore.keys.kinds.verdicts import Verdict
from featcore.keys.pairs import Pair
from featcore.lab.live.answer_key import check_view
from featcore.lab.live.matching import matching_view
from tests.scenes import SHIFTED, npy, read_key

# A wall at depth 10, and a camera that steps to the right by what shifts it 24 px.
CAMERA = "{}.png 500 0 219.5 0 500 159.5 0 0 1 1 0 0 0 1 0 0 0 1 {} 0 0\n"
FILES = {name: {"key": content} for name, content in SHIFTED.items()} | {
    "depth": {
        "wall_par.txt": (CAMERA.format("a", 0) + CAMERA.format("b", -0.48)).encode(),
        "a.npy": npy(np.full((320, 440), 10.0)),
    },
    "shift": {"key": b"shift -24 0"},  # the example in docs/architecture.md
}


@pytest.mark.parametrize("kind", [*KINDS, DepthKey], ids=lambda kind: kind.kind)
def test_it_judges_swaps_draws_and_reads_back(kind, scene):
    a, b = (
        replace(load_photo(pixels), name=name)
        for pixels, name in ((scene, "a.png"), (scene[:, 24:], "b.png"))
    )
    key = load_key([Upload(*each) for each in FILES[kind.kind].items()], a, b)
    assert type(key) is kind
    result = match_pair(a, b, key=key, threshold=1)
    matches, verdicts = result.evaluation.matches, result.evaluation.judgement.verdict
    off = matches.xy_b - matches.xy_a + (24, 0)
    assert (verdicts[np.hypot(*off.T) < 1] == Verdict.CORRECT).mean() > 0.95
    assert (verdicts[np.abs(off[:, 1]) > 20] == Verdict.INCORRECT).mean() > 0.95
    assert match_pair(b, a, key=key.swapped()).precision > 0.95

    again = read_key(result.key.write(), key.file_name, a, b)
    assert np.array_equal(again.judge(matches, 3).verdict, verdicts)
    assert result.key.title in matching_view(result.evaluation, advise(result)).html
    for check in key.checks:
        assert f'value="{check}" data-control checked' in check_view(Pair(a, b, key), check).html


def test_no_kind_of_key_is_left_out():
    def kinds(base):
        return {base, *(each for child in base.__subclasses__() for each in kinds(child))}

    concrete = {each for each in kinds(AnswerKey) if not inspect.isabstract(each)}
    assert concrete == {*KINDS, DepthKey, TurnKey, NoKey}
