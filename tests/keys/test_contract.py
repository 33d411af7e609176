"""The contract that every kind of key keeps."""

import io

import numpy as np
import pytest

from featcore import advise, match_pair
from featcore.images.photo import load_photo
from featcore.keys.files import KINDS
from featcore.keys.kinds.verdicts import Verdict
from featcore.keys.pairs import Pair
from featcore.lab.live.answer_key import check_view
from featcore.lab.live.matching import matching_view
from tests.scenes import read_key


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


# Each kind's way to say that B is A without its first 24 columns.
FILES = {
    "homography": b"1 0 -24\n0 1 0\n0 0 1",
    "epipolar": b"F = [0 0 0; 0 0 -1; 0 1 0]",
    "disparity": npy(np.full((320, 440), 24.0)),
    "flow": npy(np.full((320, 440, 2), (-24.0, 0))),
    "shift": b"shift -24 0",  # the example in docs/architecture.md
}


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.kind)
def test_it_judges_swaps_draws_and_reads_back(kind, scene):
    a, b = load_photo(scene), load_photo(scene[:, 24:])
    key = read_key(FILES[kind.kind], "key", a, b)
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
