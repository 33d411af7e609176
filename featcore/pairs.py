"""Two photos and their answer key: what the lab works on."""

from dataclasses import dataclass

from featcore.images import Photo
from featcore.keys.base import AnswerKey


@dataclass(frozen=True)
class Pair:
    a: Photo
    b: Photo
    key: AnswerKey

    def within(self, max_size: int) -> "Pair":
        return Pair(self.a.within(max_size), self.b.within(max_size), self.key)
