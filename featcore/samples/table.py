"""The sample pairs. The first five ship with scikit-image; the others are downloaded on request."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import skimage

from featcore.base.arrays import Array
from featcore.base.errors import InputError
from featcore.base.forks import fork_safe
from featcore.images.coordinates import normalise_homography
from featcore.images.decoding import shrink
from featcore.images.photo import Photo, load_photo
from featcore.images.warps import Warp, warp_photo
from featcore.keys.files import load_key
from featcore.keys.kinds.disparity import DisparityKey
from featcore.keys.kinds.homography import HomographyKey
from featcore.keys.pairs import EXACT, Pair, warped_pair
from featcore.samples import downloads

VIEWS = (2, 3, 4, 5, 6)
MIDDLEBURY = "Middlebury 2014 stereo data set, Scharstein et al., via scikit-image"
OXFORD = "Mikolajczyk et al., Visual Geometry Group, Oxford"
OXFORD_CHANGES = {
    "graf": "viewpoint",
    "wall": "viewpoint",
    "boat": "zoom",
    "bark": "zoom",
    "bikes": "blur",
    "trees": "blur",
    "leuven": "light",
    "ubc": "JPEG",
}


@dataclass(frozen=True)
class Sample:
    label: str
    credit: str
    build: Callable[..., Pair]
    views: tuple[int, ...] = ()
    """The photos of a sequence that are offered as B. `build` takes one of them."""
    settings: Mapping[str, object] = field(default_factory=dict)
    """What the lab opens this sample with."""

    @property
    def title(self) -> str:
        return self.label.partition(":")[0]


def _motorcycle() -> Pair:
    left, right, disparity = skimage.data.stereo_motorcycle()
    reason = "The depth of each pixel was measured with structured light; gaps are unjudged."
    key = DisparityKey(disparity, (disparity.shape[1], len(disparity)), reason=reason)
    return Pair(_photo(left, "left view"), _photo(right, "right view"), key)


def _turned() -> Pair:
    return warped_pair(
        _photo(skimage.data.astronaut(), "astronaut"), Warp(rotation=30, scale=1.3, noise=4)
    )


def _slanted() -> Pair:
    warp = Warp(perspective=45, scale=1.3, brightness=-20, contrast=0.8, noise=3)
    return warped_pair(_photo(skimage.data.coffee(), "coffee"), warp)


def _overlap() -> Pair:
    scene = skimage.data.stereo_motorcycle()[0]
    start = 270
    right, from_part = warp_photo(
        _photo(scene[:, start:], "right part"), Warp(4, 1.1, 15, blur=0.5, noise=4)
    )
    a_to_b = normalise_homography(from_part @ np.array([[1, 0, -start], [0, 1, 0], [0, 0, 1]]))
    return Pair(_photo(scene[:, :-start], "left part"), right, HomographyKey(a_to_b, reason=EXACT))


def _repeated() -> Pair:
    wall = (skimage.data.brick()[:400, :, None] * np.array([1.15, 0.8, 0.65])).astype(np.uint8)
    poster = load_photo(skimage.data.chelsea()[:, 80:380], max_size=110).pixels
    framed = np.pad(poster, ((5, 5), (5, 5), (0, 0)), constant_values=245)
    wall[80:320, 76:436] = np.tile(framed, (2, 3, 1))
    return warped_pair(
        _photo(wall, "posters"), Warp(rotation=3, scale=1.1, perspective=15, noise=4)
    )


def _barcelona() -> Pair:
    """At the size, and with the key, of CondadosAI's lab "Lowe's ratio test"."""
    paths = (_fetched("barcelona", f"BarcelonaHarbour{n}.jpg") for n in (1, 2))
    a, b = (_photo(shrink(load_photo(path).pixels, (960, 723)), path.name) for path in paths)
    a_to_b = [
        [1.3250175931, 0.1048722371, -894.9344636717],
        [0.0561057051, 1.2295885038, 98.816160579],
        [0.0003597243, -6.4232e-05, 1],
    ]
    reason = "The homography that the Barcelona lab fitted with ORB."
    return Pair(a, b, HomographyKey(np.array(a_to_b), reason=reason))


def _oxford(name: str, view: int) -> Pair:
    a, b = (load_photo(_fetched(name, f"img{n}.p?m")) for n in (1, view))
    return Pair(a, b, load_key([_fetched(name, f"H1to{view}p")], a, b))


def _temple(view: int) -> Pair:
    a, b = (load_photo(_fetched("temple", f"templeR{n:04}.png")) for n in (1, view))
    return Pair(a, b, load_key([_fetched("temple", "templeR_par.txt")], a, b))


def _fetched(name: str, pattern: str) -> Path:
    folder = downloads.folder_of(name)
    if not downloads.is_fetched(name):
        raise InputError(f"The sample has not been downloaded: `featcore fetch {name}` gets it.")
    for path in folder.rglob(pattern):
        return path
    raise InputError(f"The download lacks {pattern}. Its host can delete it and fetch it again.")


def _photo(pixels: Array, name: str) -> Photo:
    return replace(load_photo(pixels), name=name)


SAMPLES = {
    "motorcycle": Sample("Motorcycle: stereo pair", MIDDLEBURY, _motorcycle),
    "turned": Sample("Astronaut: turned, zoomed", "NASA, public domain", _turned),
    "slanted": Sample("Coffee: from the side", "Rachel Michetti, CC0", _slanted),
    "overlap": Sample("Workshop: partial overlap", MIDDLEBURY, _overlap),
    "repeated": Sample(
        "Posters: repeated structure", "CC0Textures and Stefan van der Walt, CC0", _repeated
    ),
    "barcelona": Sample(
        "Barcelona: harbour",
        "Pap3rinik, Wikimedia Commons, public domain",
        _barcelona,
        settings={"method": "sift", "score": "ratio", "mutual": False, "distinct": True},
    ),
    **{
        name: Sample(f"Oxford {name}: {change}", OXFORD, partial(_oxford, name), VIEWS)
        for name, change in OXFORD_CHANGES.items()
    },
    "temple": Sample(
        "Temple: 3-D object",
        "Middlebury multi-view data set, Seitz et al.",
        _temple,
        (2, 3, 4, 5),  # 8° apart each; the file numbered 6 is 77° from the first
    ),
}


@fork_safe
def load_sample(name: str, view: int = 2) -> Pair:
    """Load a pair of photos that comes with its answer key.

    Parameters
    ----------
    name : str
        "motorcycle", "turned", "slanted", "overlap" or "repeated"; or a data set that
        ``featcore fetch`` has downloaded.
    view : int
        Which photo of a sequence is B.

    Returns
    -------
    pair : Pair
        ``a``, ``b`` and ``key``, for `match_pair`.

    Examples
    --------
    >>> import featcore
    >>> featcore.load_sample("motorcycle").key.kind
    'disparity'
    """
    if name not in SAMPLES:
        raise InputError(f"Unknown sample {name!r}: choose from {', '.join(SAMPLES)}.")
    sample = SAMPLES[name]
    if view not in VIEWS:
        raise InputError(f"view must be from {VIEWS[0]} to {VIEWS[-1]}, not {view!r}.")
    return sample.build(view) if sample.views else sample.build()
