"""All of a visitor's work. The address and the browser's backup are written from it.

It names files, and holds none. The bounds on its fields are for when it comes back from a browser.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal, Self

from msgspec import Meta

from featcore.base.errors import InputError
from featcore.base.parameters import spell
from featcore.evaluation.own_methods import OWN_METHODS
from featcore.keys.kinds.clicked import MAX_PAIRS
from featcore.lab.exercises.answers import Answer, Ids, pair_name
from featcore.lab.live.view import Pick
from featcore.lab.ui.state.catalogue import CONTROLS, FROM_SET, OWN, WARP_CONTROLS
from featcore.lab.ui.state.choices import Choices
from featcore.lab.ui.state.uploads import MAX_SET, File

KEY, DOUBTED_KEY = "key", "doubted key"
"""A doubted key has contradicted the photos, and so has not replaced the key."""
MAX_COORDINATE = 999_999
_NEW_PAIR = {"key": "auto", "warped": "a"}

type Coordinate = Annotated[float, Meta(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
type Points = Annotated[tuple[tuple[Coordinate, Coordinate], ...], Meta(max_length=MAX_PAIRS)]
"""In a photo's original pixels."""
type Files = Annotated[tuple[File, ...], Meta(max_length=MAX_SET)]
type SetRole = Literal["cameras", "matrices", "list"]


@dataclass(frozen=True)
class Given:
    """Files for one purpose, and what the visitor has said of them."""

    files: Files
    mismatch: str = "refuse"
    is_swapped: bool = False
    """Whether they were given while B was photo A."""
    is_reversed: bool = False
    """Whether the visitor says that B's part comes first."""
    matched_size: str = ""


@dataclass(frozen=True)
class PairWork:
    given: dict[str, Given] = field(default_factory=dict)
    """Under `KEY`, `DOUBTED_KEY`, "features" and "matches"."""
    regions: tuple[Points, Points] = (), ()
    clicks: tuple[Points, Points] = (), ()

    def __post_init__(self) -> None:
        if len(self.clicks[0]) != len(self.clicks[1]):
            raise InputError("Each point clicked in A needs one in B.")

    @property
    def files(self) -> list[File]:
        return [file for each in self.given.values() for file in each.files]

    def swapped(self) -> Self:
        given = {role: replace(g, is_swapped=not g.is_swapped) for role, g in self.given.items()}
        return type(self)(given, self.regions[::-1], self.clicks[::-1])


@dataclass(frozen=True)
class Detour:
    """What "See for yourself" has done to the choices, to be undone on the way back."""

    origin: str
    before: str
    after: str
    row: int | None = None
    """The keypoint of A whose match to show."""


@dataclass
class Record:
    choices: Choices = field(default_factory=Choices)
    photos: tuple[File | None, File | None] = None, None
    pairs: dict[str, PairWork] = field(default_factory=dict)
    """By `pair_name`, with the photos in the order of that name."""
    pair_choices: dict[str, dict[str, str]] = field(default_factory=dict)
    """By `origin`: the choices that belong to those photos, for when the visitor comes back."""
    tap: tuple[str, Pick] | None = None
    """The last one, and on which photos."""

    photo_set: Files = ()
    set_files: dict[SetRole, Files] = field(default_factory=dict)
    set_mismatch: str = "refuse"
    results: File | None = None

    worksheet: File | None = None
    student: str = ""
    answers: list[Answer] = field(default_factory=list)
    detour: Detour | None = None

    @property
    def set_photos(self) -> tuple[File, ...]:
        """Those added on the Benchmark page, or else the visitor's pair."""
        return self.photo_set or tuple(filter(None, self.photos))

    @property
    def chosen_photos(self) -> list[File | None]:
        """A and B, before any warp or swap."""
        chosen, photos = self.choices, self.set_photos
        if chosen["sample"] == OWN:
            return [*self.photos]
        if chosen["sample"] == FROM_SET:
            places = chosen["reference"] - 1, chosen["member"] - 1
            return [photos[at] if at < len(photos) else None for at in places]
        return [File.of_sample(*chosen.sample, side) for side in "ab"]

    @property
    def origin(self) -> str:
        """The same photos have another automatic key as two of a set than as a pair."""
        ids = (each.id for each in self.chosen_photos if each)
        return f"{self.choices['sample']} {pair_name(ids)}"

    def shown_photos(self) -> tuple[File, File]:
        """Before any swap. Under a warp, both are the photo that is warped."""
        first, second = self.chosen_photos
        if self.choices["key"] == "warp":
            first = second = second if self.choices["warped"] == "b" else first
        if first is None and second is None:
            raise InputError("Add two photos. A link never carries them.")
        if first is None or second is None:
            raise InputError(
                "Add a second photo, or choose a warp as the answer key on the Photos page."
            )
        return first, second

    def ids(self) -> Ids:
        """Of the photos as they are shown. They are of the files, so outlast the working size."""
        chosen, (first, second) = self.choices, self.shown_photos()
        warp = f" {chosen.warp} {chosen['max_size']}" if chosen["key"] == "warp" else ""
        return (second.id + warp, first.id) if chosen["swap"] else (first.id, second.id + warp)

    @property
    def pair(self) -> PairWork:
        """The work on the photos that are shown, in their order."""
        try:
            a, b = self.ids()
        except InputError:
            return PairWork()
        work = self.pairs.get(pair_name((a, b)), PairWork())
        return work if a <= b else work.swapped()

    @pair.setter
    def pair(self, work: PairWork) -> None:
        a, b = self.ids()
        if work == PairWork():
            self.pairs.pop(pair_name((a, b)), None)
        else:
            self.pairs[pair_name((a, b))] = work if a <= b else work.swapped()

    def give(self, role: str, given: Given | None) -> None:
        """For the photos that are shown. None takes it away."""
        others = {name: each for name, each in self.pair.given.items() if name != role}
        self.pair = replace(self.pair, given=others | ({role: given} if given else {}))

    @property
    def own_methods(self) -> list[str]:
        return [name for name, kind in OWN_METHODS.items() if kind.keyword in self.pair.given]

    def choose(self, values: Mapping[str, object], **fields: object) -> None:
        """Make any change that may bring other photos: to the choices, or to these `fields`."""
        chosen, origin = self.choices, self.origin
        self.remember()
        vars(self).update(fields)
        chosen.update(values)
        if self.origin == origin:
            return
        for name, text in (_NEW_PAIR | self.pair_choices.get(self.origin, {})).items():
            with suppress(InputError, KeyError):  # it has been in the browser's hands
                chosen[name] = values.get(name, text)
        self._drop_lacking_methods()

    def take_away(self, role: str) -> None:
        self.give(role, None)
        self._drop_lacking_methods()

    def _drop_lacking_methods(self) -> None:
        chosen, lacking = self.choices, OWN_METHODS.keys() - self.own_methods
        if chosen["method"] in lacking:
            chosen["method"] = CONTROLS["method"].default
        if not lacking.isdisjoint(chosen["methods"]):
            chosen["methods"] = [each for each in chosen["methods"] if each not in lacking]

    def adopt(self, other: Choices) -> None:
        self.remember()
        self.choices.adopt(other)
        self._drop_lacking_methods()

    def remember(self) -> None:
        if (own := of_the_pair(self.choices)) and any(self.chosen_photos):
            self.pair_choices[self.origin] = own
        else:
            self.pair_choices.pop(self.origin, None)

    @property
    def photo_files(self) -> list[File]:
        return [each for each in (*self.photos, *self.photo_set) if each and not each.sample]

    @property
    def needed_files(self) -> list[File]:
        """Beside the photos. Those of a pair that is neither shown nor at hand can wait."""
        at_hand = {each.id for each in self.photos if each}
        names = (name for name in self.pairs if at_hand.issuperset(_photos_in(name)))
        return self._files_with([self.pair, *(self.pairs[name] for name in names)])

    @property
    def file_ids(self) -> set[str]:
        return {each.id for each in (*self.photo_files, *self._files_with(self.pairs.values()))}

    def _files_with(self, pairs: Iterable[PairWork]) -> list[File]:
        groups = (*(each.files for each in pairs), *self.set_files.values())
        return [*filter(None, (self.results, self.worksheet)), *(f for fs in groups for f in fs)]


def of_the_pair(chosen: Choices) -> dict[str, str]:
    """Those that make sense only for the present photos."""
    names = ["key"] * (chosen["key"] != "auto")
    names += ["warped", *WARP_CONTROLS] * (chosen["key"] == "warp")
    names += ["method", "score", "metric"] * (chosen["method"] in OWN_METHODS)
    return {name: spell(chosen[name]) for name in names}


def _photos_in(name: str) -> list[str]:
    """The ids in a pair's name, without any warp."""
    return [each.partition(" ")[0] for each in name.split("|")]
