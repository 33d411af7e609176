"""All that a user can give for a pair, and the one way from that to a pair with its key."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from featcore.base.errors import InputError
from featcore.base.files import FilePath
from featcore.base.runner import Runner
from featcore.base.threads import parallel_map
from featcore.evaluation.own_methods import OwnMethod
from featcore.evaluation.settings import Settings
from featcore.evaluation.witnesses import networks, with_witnesses
from featcore.features.extractor import Budget
from featcore.images.masks import MaskSource, masked
from featcore.images.photo import Photo, PhotoSource, load_photo
from featcore.keys.checking.audit import audited
from featcore.keys.checking.mismatches import CHOICES, checked_key, mended_alike
from featcore.keys.estimation.estimate import estimate_key
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.keys.kinds.slips import Slip
from featcore.keys.pairs import Pair
from featcore.keys.sources import KeySource, given_key, is_estimated
from featcore.matching.matches import Matches
from featcore.matching.method import Method
from featcore.matching.methods import choose_method

GLANCE_SIZE, GLANCE_KEYPOINTS = 640, 1000


@dataclass(frozen=True, eq=False)
class Request:
    """`match_pair` explains the fields."""

    a: PhotoSource
    b: PhotoSource
    key: KeySource = None
    mismatch: str = "refuse"
    """What to do if the key contradicts the photos. Each of the `own` says that for itself."""
    masks: tuple[MaskSource, MaskSource] = None, None
    own: tuple[OwnMethod, ...] = ()
    settings: Settings = field(default_factory=Settings)
    depth: FilePath | None = None
    invert_key: bool = False
    slip: Slip[None] | None = None
    """To mend in the key, where a set's other pairs have shown it."""
    witnesses: tuple[Method, ...] = field(default_factory=networks)
    """The methods that are asked, after the `own`, where SIFT's evidence for a key is thin."""

    def __post_init__(self) -> None:
        if self.mismatch not in CHOICES:
            raise InputError(
                f"mismatch must be one of {', '.join(CHOICES)}, not {self.mismatch!r}."
            )
        if is_estimated(self.key) and self.depth:
            raise InputError("Depth needs cameras: give those as the answer key.")
        if is_estimated(self.key) and self.invert_key:
            raise InputError(
                "Only a given key can be inverted; an estimated one leads from A to B."
            )


@dataclass(frozen=True, eq=False)
class Prepared:
    pair: Pair
    """Under its masks."""
    own: Mapping[str, Callable[[], Method]]
    """By name. Each is checked only when called, so that a faulty one costs no other method."""

    def ready(self, method: Method) -> Method:
        return self.own[method.name]() if method.name in self.own else method


def prepare(run: Runner, request: Request, wanted: Method | None = None) -> Prepared:
    """A method whose matches are `wanted` anyway can spare the key's check a search of its own."""
    settings, each = request.settings, parallel_map if run.parallel else map
    copies = partial(working_copies, run, settings)
    sides = zip((request.a, request.b), request.masks, strict=True)
    (a, in_a), (b, in_b) = each(lambda side: copies(*side), sides)
    # Under a mask there may be few matches, and the answer must not depend on the method.
    method = wanted if wanted and (in_a, in_b) == (a, b) else choose_method("sift")
    at_hand = partial(method.match, run, in_a, in_b, settings.budget(run))
    if isinstance(method, OwnMethod):  # which cannot vouch for the key that is to check it
        at_hand = partial(_glance, run, a, b)
    asked = partial(with_witnesses, run, (*request.own, *request.witnesses), a, b)
    if is_estimated(request.key):
        shape = str(request.key or "") or None
        key = asked(run(estimate_key, a, b, shape, run=run), shape)
    else:
        key = run(given_key, request.key, a, b, request.depth, request.invert_key)
        key = run(mended_alike, key, request.slip, a, b) if request.slip else key
        key = run(checked_key, key, in_a, in_b, request.mismatch, run=run, at_hand=at_hand)
    key = asked(run(_ready, key, a, b, settings.line_only, run=run))
    key = run(audited, key, a, b) if key.exists else key
    own = {one.name: partial(one.ready, run, Pair(a, b, key)) for one in request.own}
    return Prepared(Pair(in_a, in_b, key), own)


def working_copies(
    run: Runner, settings: Settings, source: PhotoSource, mask: MaskSource
) -> tuple[Photo, Photo]:
    """Whole, as the key sees it, and under the mask."""
    photo = run(load_photo, source, settings.max_size)
    return photo, photo if mask is None else run(masked, photo, mask)


def _glance(run: Runner, a: Photo, b: Photo) -> Matches:
    """Enough to clear a sound key, in the same time whatever the photos' size."""
    small = a.within(GLANCE_SIZE), b.within(GLANCE_SIZE)
    return choose_method("sift").match(run, *small, Budget(GLANCE_KEYPOINTS))


def _ready(key: AnswerKey, a: Photo, b: Photo, line_only: bool, run: Runner) -> AnswerKey:
    return key.prepared(a, b, line_only, run)
