"""What every way from two photos to their matches provides, and the usual one."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import ClassVar, Self

from featcore.base.parameters import Parameter
from featcore.base.runner import Runner
from featcore.base.threads import parallel_map
from featcore.features.extractor import Budget, Extractor, Part
from featcore.features.keypoints import Features
from featcore.features.pairing import Pairing
from featcore.features.weights import Weights
from featcore.images.photo import Photo
from featcore.matching.matcher import Matcher, NearestNeighbourMatcher
from featcore.matching.matches import Matches


@dataclass(frozen=True)
class Method(ABC):
    nothing_found: ClassVar[str] = ": there are none between these photos."
    """Follows the label, where a photo has no points."""

    label: str
    _: KW_ONLY
    name: str = ""
    scores: tuple[str, ...] = ("confidence", "consistency")
    """Those of `SCORES` that its matches can be ranked by. The first is the default."""
    family: str = "matches"
    """Methods of one family have distances on one scale, and so share a threshold."""
    usual_ratio: float | None = None
    parts: tuple[Part, ...] = ()
    """What has parameters or needs weights."""
    pairing: Pairing | None = None
    """Its detector and descriptor, if it can be taken apart."""
    arguments: Mapping[str, object] = field(default_factory=dict, compare=False)
    """What `match_pair` takes to run this method."""
    code: object = field(default=None, compare=False)
    """The function or `cv2.Feature2D` that it stands for, if it is a user's."""
    note: str = field(default="", compare=False)
    """For a user's own: what was read from where."""
    warning: str = field(default="", compare=False)

    @abstractmethod
    def match(self, run: Runner, a: Photo, b: Photo, budget: Budget) -> Matches: ...

    def features(self, run: Runner, photo: Photo, budget: Budget) -> Features:
        """What it finds in one photo alone, which that photo's pairs can then share."""
        return Features.none(photo)

    @property
    def needs(self) -> tuple[Weights, ...]:
        return tuple(each for part in self.parts for each in part.needs)

    @property
    def obstacle(self) -> str:
        """Why it cannot run on this computer, if it cannot."""
        return next((each.obstacle for each in self.needs if each.obstacle), "")

    def parameters(self) -> dict[str, Parameter]:
        return {name: each for part in self.parts for name, each in part.parameters().items()}

    def offered(self, score: str | None) -> str:
        """This score if the method offers it, and otherwise its default."""
        return score if score in self.scores else self.scores[0]


@dataclass(frozen=True)
class FeatureMethod(Method):
    """Each photo's features are extracted, and then matched."""

    nothing_found = (
        " finds no usable keypoints in photo {}: it is too plain, too blurred or too small."
    )

    extractor: Extractor
    matcher: Matcher = field(default_factory=NearestNeighbourMatcher)

    def __post_init__(self) -> None:
        vars(self).update(
            scores=self.matcher.scores,
            family=self.extractor.name,
            usual_ratio=self.extractor.usual_ratio,
            parts=(self.extractor, self.matcher),
            pairing=self.extractor.pairing,
        )

    def features(self, run: Runner, photo: Photo, budget: Budget) -> Features:
        return self.extractor.extract_with(run, photo, budget)

    def match(self, run: Runner, a: Photo, b: Photo, budget: Budget) -> Matches:
        each = parallel_map if run.parallel and not self.extractor.uses_all_cores else map
        found = each(lambda photo: self.features(run, photo, budget), (a, b))
        return run(type(self.matcher).match, self.matcher, *found)

    def configured(self, values: Mapping[str, object]) -> Self:
        extractor, matcher = self.extractor.configured(values), self.matcher.configured(values)
        return replace(self, extractor=extractor, matcher=matcher)
