"""A user's own features, or matches, as a method, checked against the pair."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from featcore.base.arrays import Floats
from featcore.features.extractor import Budget, NoExtractor
from featcore.features.keypoints import Features
from featcore.features.metrics import metric_of
from featcore.features.precomputed.extractor import (
    LABEL,
    NAME,
    check_inside,
    precomputed_extractors,
)
from featcore.features.precomputed.files import FeatureSource, RawFeatures, load_features
from featcore.images.photo import Photo
from featcore.keys.mismatches import keypoint_slip
from featcore.keys.pairs import Pair
from featcore.matching.given import matchers
from featcore.matching.given.arrays import RawMatches
from featcore.matching.given.files import MatchSource, load_matches
from featcore.matching.matcher import NearestNeighbourMatcher, NoMatcher
from featcore.matching.methods import Method

SLACK = 0.02  # of the photo: a dense matcher may put a point just beyond its edge
MATCHES_IGNORED = (
    "The descriptors are matched anew. To judge the file's own matches, give it as matches."
)


@dataclass(frozen=True, eq=False)
class OwnFiles:
    """Where a user's own features or matches are, for one pair or for many."""

    features: FeatureSource | None = None
    matches: MatchSource | None = None
    metric: str = "auto"
    swap: bool = False

    @property
    def stand_in(self) -> Method:
        """With the name and the scores of the method that `read` would make."""
        if self.matches is None:
            return Method(LABEL, NoExtractor(), name=NAME)
        return Method(
            matchers.LABEL,
            NoExtractor(),
            NoMatcher(matchers.GivenMatcher.scores),
            name=matchers.NAME,
        )

    def read(self, photos: Sequence[str]) -> Callable[..., Method] | None:
        """What makes the method, given the pair and a `mismatch`. `photos` are its two paths."""
        if self.matches is not None:
            # hloc's matches are only indices into its features.
            source = (
                [*_listed(self.matches), *_listed(self.features)] if self.features else self.matches
            )
            return partial(matches_method, load_matches(source, photos), swap=self.swap)
        if self.features:
            raw = load_features(self.features, photos)
            return partial(features_method, raw, metric=self.metric, swap=self.swap)
        return None


def features_method(
    raw: Sequence[RawFeatures],
    pair: Pair,
    metric: str = "auto",
    mismatch: str = "refuse",
    swap: bool = False,
) -> Method:
    """`raw` holds A's features and B's; with `swap`, the other way round."""
    raw = raw[::-1] if swap else raw
    extractors, files = precomputed_extractors(raw, metric), [each.file for each in raw]
    extractors = [
        each.moved(_upright(photo, given.ignores_exif))
        for each, given, photo in zip(extractors, raw, (pair.a, pair.b), strict=True)
    ]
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


def matches_method(
    raw: RawMatches, pair: Pair, mismatch: str = "refuse", swap: bool = False
) -> Method:
    raw = raw.swapped() if swap else raw
    raw = raw.moved(*(_upright(photo, raw.ignores_exif) for photo in (pair.a, pair.b)))
    blank = map(Features.none, (pair.a, pair.b))
    note = f"{len(raw.rows)} matches{raw.file and f' from {raw.file}'}."
    if slip := keypoint_slip(matchers.given_matcher(raw).match(*blank), pair.key, mismatch):
        raw = (raw.swapped() if slip.mended.swaps else raw).moved(
            slip.mended.to_a, slip.mended.to_b
        )
        note += f" Mended: {slip.cause}."
    check_inside(raw.xy_a, "A", pair.a, SLACK)
    check_inside(raw.xy_b, "B", pair.b, SLACK)
    arguments: dict[str, object] = {"matches": raw.file.split(" and ")}
    arguments |= {"swap_features": True} if swap else {}
    return Method(
        matchers.LABEL,
        NoExtractor(),
        matchers.given_matcher(raw),
        name=matchers.NAME,
        arguments=arguments | ({} if mismatch == "refuse" else {"mismatch": mismatch}),
        note=note,
    )


def _upright(photo: Photo, ignores_exif: bool) -> Floats:
    return np.linalg.inv(photo.to_stored) if ignores_exif else np.eye(3)


def _listed(source: Any) -> list[Any]:
    return [source] if isinstance(source, str | os.PathLike) else list(source)
