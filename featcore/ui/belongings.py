"""What a visitor has brought: photos, a key, clicked pairs. It lives in their session alone."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

from featcore.arrays import Floats
from featcore.images import Photo
from featcore.keys.base import AnswerKey

Thing = TypeVar("Thing")


@dataclass(frozen=True)
class _ForPair(Generic[Thing]):
    """Something that makes sense only for two particular photos."""

    digests: tuple[str, str]
    thing: Thing


@dataclass
class Belongings:
    photos: list[Photo | None] = field(default_factory=lambda: [None, None])
    _key: _ForPair[AnswerKey] | None = None
    _clicks: _ForPair[Floats] | None = None

    def add_photos(self, photos: list[Photo]) -> None:
        """Two replace both. One fills the empty place, or else replaces B."""
        if len(photos) == 2:
            self.photos = [*photos]
        elif photos:
            self.photos[0 if self.photos[0] is None else 1] = photos[0]

    def set_key(self, a: Photo, b: Photo, key: AnswerKey) -> None:
        self._key = _ForPair((a.digest, b.digest), key)

    def key(self, a: Photo, b: Photo) -> tuple[AnswerKey, bool] | None:
        """The key given for these photos, and whether it was given with the two swapped."""
        if self._key is None or sorted(self._key.digests) != sorted((a.digest, b.digest)):
            return None
        return self._key.thing, self._key.digests[0] != a.digest

    def set_clicks(self, a: Photo, b: Photo, clicks: Floats) -> None:
        self._clicks = _ForPair((a.digest, b.digest), clicks)

    def clicks(self, a: Photo, b: Photo) -> Floats:
        """A row (xa, ya, xb, yb) for each pair clicked on these photos, in original pixels."""
        if self._clicks is None or sorted(self._clicks.digests) != sorted((a.digest, b.digest)):
            return np.empty((0, 4))
        return np.roll(self._clicks.thing, 0 if self._clicks.digests[0] == a.digest else 2, axis=1)
