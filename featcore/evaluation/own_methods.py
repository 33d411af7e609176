"""A user's own features, or matches, as a method, checked against the pair."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, Self

from featcore.base.errors import InputError
from featcore.base.files import as_files
from featcore.base.hdf5 import HDF5_SUFFIXES
from featcore.base.runner import Runner
from featcore.features.extractor import Budget
from featcore.features.metrics import for_metric, metric_of
from featcore.features.precomputed.arrays import check_inside, checked
from featcore.features.precomputed.files import load_features
from featcore.features.precomputed.hloc import opened
from featcore.images.photo import Photo
from featcore.keys.checking.fit import MismatchError
from featcore.keys.checking.own_points import EDGE, frame_slip, merit_slip
from featcore.keys.pairs import Pair
from featcore.matching.given.files import load_matches
from featcore.matching.given.frames import SizeSource, spelled
from featcore.matching.given.points import Given, GivenFeatures
from featcore.matching.matcher import NearestNeighbourMatcher
from featcore.matching.matches import Matches
from featcore.matching.method import Method

MATCHES_IGNORED = (
    "The descriptors are matched anew. To judge the file's own matches, give it as matches."
)


@dataclass(frozen=True, kw_only=True)
class OwnMethod(Method):
    """It says where they are, for one pair or for many. `checked` gives it one pair's points."""

    keyword: ClassVar[str]
    slack: ClassVar[float] = 0
    """How far beyond its edge, as a fraction of the photo, a point may lie."""

    label: str = ""
    source: Any
    swap: bool = False
    mismatch: str = "refuse"
    metric: str = "auto"
    matched_size: str = ""
    given: Given | None = None
    """In original pixels."""
    _opened: list[Any] = field(default_factory=list, compare=False, repr=False)

    @property
    def contents(self) -> Any:
        """Opened once, for all pairs and all copies of it."""
        if not self._opened:
            self._opened.append(opened(self.source))
        return self._opened[0]

    @abstractmethod
    def read(self, photos: list[str]) -> tuple[Self, Given]:
        """Itself as the files tell more of it, and their points for the photos with these paths."""

    def checked(self, pair: Pair) -> Self:
        a, b = pair.a, pair.b
        method, given = self.read([b.path, a.path] if self.swap else [a.path, b.path])
        if given.is_normalised or self.matched_size:
            frame = "from −1 to 1" if given.is_normalised else f"at {self.matched_size} px"
            method = replace(method, note=f"{method.note} Coordinates {frame}.")
        given = (given.swapped() if self.swap else given).upright(a, b, self.matched_size)
        if slip := frame_slip(given.match(a, b), pair.key, self.mismatch):
            given = slip.mended(given)
            method = replace(method, note=f"{method.note} Mended: {slip.cause}.")
        check_inside(given.xy_a, "A", a, self.slack)
        check_inside(given.xy_b, "B", b, self.slack)
        return replace(method, given=given, arguments=self.keywords)

    def ready(self, run: Runner, pair: Pair) -> Self:
        """`checked`, as a stage. A refusal is cached too, since looking for its cause is slow."""
        if isinstance(outcome := run(type(self)._checked_or_refusal, self, pair), OwnMethod):
            return outcome
        raise outcome()

    def _checked_or_refusal(self, pair: Pair) -> Self | Callable[[], InputError]:
        try:
            return self.checked(pair)
        except MismatchError as error:
            return partial(MismatchError, error.finding, error.slip)

    @property
    def keywords(self) -> dict[str, object]:
        """Those of `match_pair` that give this method."""
        arguments: dict[str, object] = {self.keyword: self.files, "metric": self.metric}
        arguments |= {"swap_features": True} if self.swap else {}
        arguments |= {"matched_size": self.matched_size} if self.matched_size else {}
        return arguments | ({} if self.mismatch == "refuse" else {"mismatch": self.mismatch})

    @property
    def files(self) -> list[str]:
        return [each.name for each in as_files(self.source)]

    def match(self, run: Runner, a: Photo, b: Photo, budget: Budget) -> Matches:
        assert self.given, "It has not been checked against a pair."
        return run(self.given.match, a, b, budget.distinct)


@dataclass(frozen=True, kw_only=True)
class OwnFeatures(OwnMethod):
    keyword = "features"
    nothing_found = " have no keypoints where photo {} allows them."

    label: str = "Your features"
    name: str = "own"
    family: str = name
    scores: tuple[str, ...] = NearestNeighbourMatcher.scores

    def read(self, photos: list[str]) -> tuple[Self, Given]:
        raw, order = load_features(self.contents, photos), slice(None, None, -1 if self.swap else 1)
        (xy_a, a), (xy_b, b) = map(checked, raw, "AB"[order], strict=True)
        descriptors = for_metric(a, b, self.metric)
        note = f"Compared by {metric_of(descriptors[0]).capitalize()} distance."
        if raw[0].file != raw[1].file:
            note = "A: {}. B: {}. ".format(*(each.file for each in raw[order])) + note
        warning = MATCHES_IGNORED if any(each.has_matches for each in raw) else ""
        frames = tuple(each.ignores_exif for each in raw)
        given = GivenFeatures(xy_a, xy_b, descriptors, ignores_exif=frames)
        return replace(self, note=note, warning=warning), given


@dataclass(frozen=True, kw_only=True)
class OwnMatches(OwnMethod):
    keyword = "matches"
    slack = EDGE - 1

    label: str = "Your matches"
    name: str = "matches"
    is_backwards: bool = False
    """Whether the scores are known to mean the opposite of their name."""
    agreed_score: str = ""
    """That of a set's other files, without which its pairs could not be added up."""

    def read(self, photos: list[str]) -> tuple[Self, Given]:
        given, files = load_matches(self.contents, photos), " and ".join(self.files)
        given = given.reversed() if self.is_backwards else given
        note = f"{len(given.rows)} matches{files and f' from {files}'}."
        return replace(self, note=note, scores=(given.score, "consistency")), given

    def checked(self, pair: Pair) -> Self:
        method = super().checked(pair)
        assert method.given
        if slip := merit_slip(method.given.match(pair.a, pair.b), pair.key, self.mismatch):
            given, note = slip.mended(method.given), f"{method.note} Mended: {slip.cause}."
            method = replace(method, given=given, note=note, is_backwards=not self.is_backwards)
            method = replace(method, scores=(given.score, "consistency"))
        if self.agreed_score not in ("", method.scores[0]):
            raise InputError(
                f"It has a {method.scores[0]}, where other pairs have a {self.agreed_score}."
            )
        return method


OWN_METHODS: dict[str, type[OwnMethod]] = {each.name: each for each in (OwnFeatures, OwnMatches)}


def own_methods(
    features: Any, matches: Any, matched_size: SizeSource = None, **options: Any
) -> tuple[OwnMethod, ...]:
    """From the arguments of those names. hloc's features only serve its matches."""
    files, options["matched_size"] = as_files(matches), spelled(matched_size)
    if matched_size and not features and matches is None:
        raise InputError("A matched size is for your own features or matches.")
    if features and any(each.name.lower().endswith(HDF5_SUFFIXES) for each in files):
        return (OwnMatches(source=[*files, *as_files(features)], **options),)
    sources = ((OwnFeatures, features or None), (OwnMatches, matches))
    return tuple(kind(source=each, **options) for kind, each in sources if each is not None)
