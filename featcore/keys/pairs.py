"""Two photos and their answer key: what the lab works on."""

from dataclasses import dataclass

import numpy as np

from featcore.base.arrays import Floats
from featcore.base.forks import fork_safe
from featcore.images.photo import Photo
from featcore.images.warps import Warp, warp_photo
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.keys.kinds.homography import HomographyKey
from featcore.matching.models import Model

EXACT = "B is a known warp of A, so the key is exact."


@dataclass(frozen=True)
class Pair:
    a: Photo
    b: Photo
    key: AnswerKey

    def swapped(self) -> Pair:
        return Pair(self.b, self.a, self.key.swapped())

    @property
    def geometry(self) -> Model | None:
        """The key's `geometry`, in pixels of the working copies."""
        enlarge_a, enlarge_b = (np.linalg.inv(photo.shrinking) for photo in (self.a, self.b))
        return self.key.geometry and self.key.geometry.in_frames(enlarge_a, enlarge_b)

    def locate(self, xy_a: Floats) -> Floats:
        """The key's `locate`, in pixels of the working copies."""
        return self.b.to_working(self.key.locate(self.a.to_original(xy_a)))


@fork_safe
def warped_pair(photo: Photo, warp: Warp) -> Pair:
    """Make a second view of a photo, so that the answer key is exact.

    Parameters
    ----------
    photo : Photo
        Photo A, from `load_photo`.
    warp : Warp
        The change that makes B. B is cropped so that it shows no padding.

    Returns
    -------
    pair : Pair
        ``a``, ``b`` and ``key``, for `match_pair`.

    Examples
    --------
    >>> import featcore
    >>> from skimage import data
    >>> pair = featcore.warped_pair(featcore.load_photo(data.coffee()), featcore.Warp(rotation=90))
    >>> pair.a.size, pair.b.size
    ((600, 400), (400, 600))
    """
    b, a_to_b = warp_photo(photo, warp)
    return Pair(photo, b, HomographyKey(a_to_b, reason=EXACT))
