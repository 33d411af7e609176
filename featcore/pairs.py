"""Two photos and their answer key: what the lab works on."""

from dataclasses import dataclass

from featcore.arrays import Floats
from featcore.images import Photo
from featcore.keys.base import AnswerKey


@dataclass(frozen=True)
class Pair:
    a: Photo
    b: Photo
    key: AnswerKey

    def swapped(self) -> "Pair":
        return Pair(self.b, self.a, self.key.swapped())

    def locate(self, xy_a: Floats) -> Floats:
        """The key's `locate`, in pixels of the working copies."""
        return self.b.to_working(self.key.locate(self.a.to_original(xy_a)))

    def nearest_allowed(self, xy_a: Floats, xy_b: Floats) -> Floats:
        """The key's `nearest_allowed`, in pixels of the working copies."""
        allowed = self.key.nearest_allowed(self.a.to_original(xy_a), self.b.to_original(xy_b))
        return self.b.to_working(allowed)
