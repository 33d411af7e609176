"""What every answer key provides, and the key that knows nothing."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np

from featcore.base.arrays import Floats, Integers, Mask, ReadOnly
from featcore.base.runner import Runner
from featcore.images.photo import Photo
from featcore.keys.cameras.camera import Cameras
from featcore.keys.evidence.scene import Scene
from featcore.keys.geometry.anchors import NO_ANCHORS, SELF, Anchors
from featcore.keys.geometry.findings import FAILED, Findings, Outcome
from featcore.keys.kinds.slips import Slip
from featcore.keys.kinds.verdicts import Judgement
from featcore.keys.reading.formats import KeyInput
from featcore.matching.matches import Matches
from featcore.matching.models import Model

THIN = 250  # anchors: so few cover a corner of the photos, and a learned matcher may see more


@dataclass(frozen=True, eq=False, kw_only=True)
class AnswerKey(ReadOnly, ABC):
    """Says where points of A lie in B, in original pixels."""

    kind: ClassVar[str]
    """Its name in JSON and on the page. Code asks what a key can do, never which kind it is."""
    model: ClassVar[str] = "fundamental"
    """What a robust fit to this scene's matches should use."""

    source: Literal["given", "estimated"] | None = "given"
    reason: str = ""
    """Where the key comes from, or why there is none, in a sentence fit to show."""
    evidence: tuple[str, ...] = ()
    """For an estimated key, what was found on the way."""
    cameras: Cameras | None = None
    """The true ones, if it knows them, by which a pose can be judged."""
    has_baseline: bool = True
    """Whether the photos show that the camera moved. If not, the move has no direction."""
    clicked: Anchors = NO_ANCHORS
    """The pairs that the user gave, which are right whatever was fitted to them."""
    support: float = math.inf
    """How many anchors it has, if another matcher's matches could add to them, or make a key."""
    rests_on: str | None = None
    """The name of the method whose matches did."""
    audit: str = ""
    """What fresh spots say of it, if enough were found."""

    @property
    def exists(self) -> bool:
        return self.source is not None

    @property
    def is_thin(self) -> bool:
        return self.support < THIN

    @property
    def title(self) -> str:
        return f"{self.source} {self.kind} key".capitalize()

    @property
    def file_name(self) -> str:
        return "key.json"

    @property
    def checks(self) -> tuple[str, ...]:
        """The pictures by which it can be checked by eye."""
        return "blend", "checkerboard"

    @property
    def trust(self) -> str:
        """How far to trust the verdicts, in one line."""
        return self.audit or "Unchecked: too few fresh spots could be found in both photos."

    @property
    def rule(self) -> str:
        """When a match is correct, with {} for the tolerance."""
        return "A match is correct within {} of the true position."

    @property
    def uncertainty(self) -> float:
        """By how many original pixels it may be off through the way in which it was given."""
        return 0.0

    @property
    def doubt(self) -> float:
        """In original pixels: a match that is no further from its place may still be right."""
        return 0.0

    @property
    def blind_spot(self) -> str:
        """What it cannot tell, if it does not know where partners are."""
        return ""

    @property
    def can_confirm(self) -> bool:
        """Whether it can call any match correct."""
        return self.exists

    @property
    def geometry(self) -> Model | None:
        """Its matrix, if it has one."""
        return None

    @abstractmethod
    def locate(self, xy_a: Floats) -> Floats:
        """Where points of A lie in B: (n, 2), NaN where the key cannot name one place."""

    def directions(self, xy_a: Floats) -> Floats | None:
        """Unit vectors along each point's epipolar line in B, if the key has such lines."""
        return None

    def nearest_allowed(self, xy_a: Floats, xy_b: Floats) -> Floats:
        """Of the places in B where the key allows each point of A to be, the nearest to `xy_b`."""
        return self.locate(xy_a)

    def errors(self, xy_a: Floats, xy_b: Floats) -> Floats:
        return np.asarray(np.hypot(*(xy_b - self.nearest_allowed(xy_a, xy_b)).T))

    def judge(self, matches: Matches, tolerance: float) -> Judgement:
        """The verdict on each match. `tolerance` is in pixels of B's working copy."""
        findings, true_xy, is_located = self.test(matches, tolerance)
        is_excused = findings.among(FAILED)
        is_excused[is_excused] = self.excuses(matches, np.flatnonzero(is_excused), tolerance)
        findings = findings.overruled(
            (is_excused, Outcome.EXCUSED, findings.measured, findings.limit)
        )
        if len(self.clicked) and len(matches):
            clicked = self.clicked.in_working(matches.a.photo, matches.b.photo)
            distance, rows = clicked.nearest(matches.xy_a, 1)
            partner = clicked.xy_b[rows[:, 0]]
            miss = np.hypot(*(matches.xy_b - partner).T)
            is_clicked = (distance[:, 0] <= SELF) & (miss <= tolerance)
            findings = findings.overruled((is_clicked, Outcome.CLICKED, miss, tolerance))
            true_xy = np.where(is_clicked[:, None], partner, true_xy)
            is_located = is_located | is_clicked
        return Judgement.of(matches, findings, true_xy, is_located)

    def test(self, matches: Matches, tolerance: float) -> tuple[Findings, Floats, Mask]:
        """The key's own rule, with a `Judgement`'s `true_xy` and `is_located`."""
        true_xy = matches.b.photo.to_working(self.locate(matches.a.photo.to_original(matches.xy_a)))
        error = np.hypot(*(matches.xy_b - true_xy).T)
        limit = max(tolerance, self.doubt * matches.b.photo.shrinking[0, 0])
        near = error <= tolerance, Outcome.NEAR, error, tolerance
        unsure = error <= limit, Outcome.NEAR_FIT, error, limit
        far = error > limit, Outcome.FAR, error, limit
        return Findings.first_of([near, unsure, far]), true_xy, np.isfinite(true_xy[:, 0])

    def excuses(self, matches: Matches, rows: Integers, tolerance: float) -> Mask:
        """Which of these matches, though not where the key says, may still be right."""
        return np.zeros(len(rows), bool)

    def prepared(
        self, a: Photo, b: Photo, line_only: bool = False, run: Runner | None = None
    ) -> Self:
        """The key as it should judge these two working copies. This may take a while."""
        return self

    def anchored(self, scene: Scene) -> Self:
        """With the anchors that this scene adds to a given key, or else the very same key."""
        return self

    def corner_error(self, fitted: Model, a: Photo) -> float:
        """A fit's mean error at A's corners. NaN unless both are homographies."""
        return math.nan

    @abstractmethod
    def swapped(self) -> Self:
        """The key from B to A."""

    def slips(self, seen: Anchors, a: Photo, b: Photo) -> Iterator[Slip[AnswerKey]]:
        """What the user may have meant, if the key misses the matches `seen` in the photos."""
        yield self.inversion

    @property
    def inversion(self) -> Slip[AnswerKey]:
        cause = "it is inverted, as it seems to lead from B to A"
        return Slip(cause, "Invert the key", self.swapped())

    def conventions(self) -> Iterator[Slip[AnswerKey]]:
        """The other ways to read what it adds to its cameras."""
        return iter(())

    def reposed(self, posed: AnswerKey) -> AnswerKey:
        """With the cameras of a key that has nothing else."""
        return replace(posed, reason=self.reason)

    @classmethod
    def read(cls, given: KeyInput) -> Self | None:
        """The key, if the input is of this kind. Raises `InputError` if it is, but is faulty."""
        return None

    def write(self) -> bytes:
        """The content of a file that reads back as this key."""
        return json.dumps(self.summary(), indent=2).encode()

    def summary(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "source": self.source,
            "a_to_b": None,
            "reason": self.reason,
            "trust": self.trust,
            "rests_on": self.rests_on,
            "evidence": list(self.evidence),
        }


@dataclass(frozen=True, eq=False, kw_only=True)
class NoKey(AnswerKey):
    kind = "none"
    title = "No answer key"
    checks = ("photos",)
    trust = "No match is judged."
    blind_spot = "Without an answer key, nothing says where a partner is."
    model = "homography"

    source: None = None

    def locate(self, xy_a: Floats) -> Floats:
        return np.full(xy_a.shape, np.nan)

    def swapped(self) -> Self:
        return self


UNWANTED = NoKey(reason="No answer key was asked for.")
