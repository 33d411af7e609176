"""What a visitor has uploads: photos, a key, clicks, features. It lives in their session alone."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

from featcore.base.arrays import Floats
from featcore.features.precomputed.extractor import NAME
from featcore.features.precomputed.files import RawFeatures
from featcore.images.photo import Photo
from featcore.keys.answer_key import AnswerKey
from featcore.keys.mismatches import MismatchError
from featcore.keys.pairs import Pair
from featcore.lab.ui.cache import buffers_in

Thing = TypeVar("Thing")


class ForPair(Generic[Thing]):
    """Something that makes sense only for two particular photos, in either order."""

    def __init__(self) -> None:
        self._digests: tuple[str, ...] = ()
        self.thing: Thing | None = None

    def keep(self, pair: Pair, thing: Thing) -> None:
        self._digests, self.thing = (pair.a.digest, pair.b.digest), thing

    def of(self, pair: Pair) -> Thing | None:
        return (
            self.thing if sorted(self._digests) == sorted((pair.a.digest, pair.b.digest)) else None
        )

    def is_swapped(self, pair: Pair) -> bool:
        return self._digests[:1] != (pair.a.digest,)


@dataclass
class Uploads:
    photos: list[Photo | None] = field(default_factory=lambda: [None, None])
    photo_set: list[Photo] = field(default_factory=list)
    """For the Benchmark page."""
    key: ForPair[AnswerKey] = field(default_factory=ForPair)
    clicks: ForPair[Floats] = field(default_factory=ForPair)
    doubted_key: ForPair[tuple[AnswerKey, MismatchError]] = field(default_factory=ForPair)
    """One that contradicts the photos. It replaces `key` only once the visitor has decided."""
    key_is_overruled: bool = False
    features: ForPair[tuple[RawFeatures, ...]] = field(default_factory=ForPair)
    features_mismatch: str = "refuse"

    @property
    def method_names(self) -> list[str]:
        return [NAME] if self.features.thing else []

    @property
    def bytes(self) -> int:
        things = [
            self.photos,
            self.photo_set,
            self.key.thing,
            self.doubted_key.thing,
            self.features.thing,
        ]
        return sum(dict(buffers_in(things)).values())

    def clear(self) -> None:
        vars(self).update(vars(Uploads()))

    def add_photos(self, photos: list[Photo]) -> None:
        """Two replace both. One fills the empty place, or else replaces B."""
        if len(photos) == 2:
            self.photos = [*photos]
        elif photos:
            self.photos[0 if self.photos[0] is None else 1] = photos[0]

    def clicks_on(self, pair: Pair) -> Floats:
        """A row (xa, ya, xb, yb) for each pair clicked on these photos, in original pixels."""
        clicks = self.clicks.of(pair)
        return (
            np.empty((0, 4))
            if clicks is None
            else np.roll(clicks, 2 * self.clicks.is_swapped(pair), axis=1)
        )
