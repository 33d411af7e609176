"""A user's own features as a method, checked against the pair."""

from collections.abc import Sequence

from featcore.features.extractor import Budget
from featcore.features.metrics import metric_of
from featcore.features.precomputed.extractor import (
    LABEL,
    NAME,
    check_inside,
    precomputed_extractors,
)
from featcore.features.precomputed.files import RawFeatures
from featcore.keys.mismatches import keypoint_slip
from featcore.keys.pairs import Pair
from featcore.matching.matcher import NearestNeighbourMatcher
from featcore.matching.methods import Method

MATCHES_IGNORED = "The file's own matches are not used: its descriptors are matched anew."


def own_method(
    raw: Sequence[RawFeatures],
    pair: Pair,
    metric: str = "auto",
    mismatch: str = "refuse",
    swap: bool = False,
) -> Method:
    """`raw` holds A's features and B's; with `swap`, the other way round."""
    raw = raw[::-1] if swap else raw
    extractors, files = precomputed_extractors(raw, metric), [each.file for each in raw]
    arguments: dict[str, object] = {"features": list(dict.fromkeys(files)), "metric": metric}
    if swap and files[0] == files[1]:
        arguments["swap_features"] = True
    features = (
        each.extract(photo, Budget(0))
        for each, photo in zip(extractors, (pair.a, pair.b), strict=True)
    )
    found = NearestNeighbourMatcher().match(*features)
    note = f"Compared by {metric_of(found.a.descriptors).capitalize()} distance."
    if slip := keypoint_slip(found, pair.key, mismatch):
        order = slice(None, None, -1 if slip.mended.swaps else 1)
        maps = zip(extractors[order], (slip.mended.to_a, slip.mended.to_b), strict=True)
        extractors, files = [each.moved(matrix) for each, matrix in maps], files[order]
        note += f" Mended: {slip.cause}."
    a, b = extractors
    check_inside(a.keypoints.xy, "A", pair.a)
    check_inside(b.keypoints.xy, "B", pair.b)
    return Method(
        LABEL,
        a,
        extractor_b=b,
        name=NAME,
        arguments=arguments | ({} if mismatch == "refuse" else {"mismatch": mismatch}),
        note=f"A: {files[0]}. B: {files[1]}. {note}" if files[0] != files[1] else note,
        warning=MATCHES_IGNORED if any(each.has_matches for each in raw) else "",
    )
