"""The networks against kornia's own, and the command's memory with each.

python -m benchmarks.learned PHOTO_A PHOTO_B    (after `featcore fetch` for the three methods)
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from benchmarks.batch import peak_megabytes
from benchmarks.timing import race, report
from featcore import load_photo, match_pair
from featcore.features.networks import Aliked, Xfeat
from featcore.features.weights import read


def main() -> None:
    paths = sys.argv[1:3]
    # First, since a child process starts out as large as this one.
    for method in ("aliked", "xfeat", "aliked-lightglue"):
        peak = peak_megabytes("-m", "featcore", "match", *paths, "--method", method)
        print(f"featcore match --method {method} peaks at {peak:.0f} MB")

    import torch
    from kornia.feature import ALIKED, XFeat

    photos = [load_photo(each, 1280) for each in paths]
    images = [(torch.tensor(each.rgb).permute(2, 0, 1)[None] / 255).contiguous() for each in photos]
    aliked, xfeat = ALIKED(Aliked.model, 4000).eval(), XFeat(4000).eval()
    aliked.load_state_dict(read(Aliked.needs[0].path))
    xfeat.net.load_state_dict(read(Xfeat.needs[0].path))
    rivals = {
        "aliked": lambda image: aliked(image)[0].keypoints,
        "xfeat": lambda image: xfeat.detectAndCompute(image)[0]["keypoints"],
    }
    for method, network in rivals.items():

        def kornia(network: Any = network) -> list[Any]:
            with torch.inference_mode():
                return list(map(network, images))

        ours = partial(match_pair, *photos, method=method)
        times: dict[str, Callable[[], object]] = {
            "kornia's network alone": kornia,
            "match_pair without a key": partial(ours, key="none"),
            "match_pair with an estimated key": ours,
        }
        report(method, race(times, rounds=2, repeats=2))
        xy, theirs = ours(key="none").evaluation.matches.a.keypoints.xy, kornia()[0]
        same = np.count_nonzero(KDTree(xy).query(theirs)[0] < 0.01)
        print(f"  {same} of kornia's {len(theirs)} keypoints are among featcore's {len(xy)}")


if __name__ == "__main__":
    main()
