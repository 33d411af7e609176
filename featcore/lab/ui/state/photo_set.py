"""The visitor's set of photos as pairs, with the keys that its other files give them."""

from dataclasses import dataclass, replace

from featcore.base.errors import InputError
from featcore.base.files import Upload
from featcore.base.names import Names
from featcore.evaluation.benchmark.agreeing import with_keys_checked
from featcore.evaluation.benchmark.measuring import Plan
from featcore.evaluation.benchmark.numbered import Matrices, matrices_among, matrix_sequence, series
from featcore.evaluation.benchmark.sets import (
    Case,
    Sequence,
    View,
    listed_sequence,
    photo_sequence,
    posed_sequence,
)
from featcore.evaluation.settings import Settings
from featcore.images.photo import Photo
from featcore.keys.cameras.rig import Rig
from featcore.keys.checking.fit import MismatchError
from featcore.lab.ui.server.queue import in_turn
from featcore.lab.ui.state import stages

YOURS = "Yours"

read_rig = stages.cached(in_turn(Rig.read))


@dataclass(frozen=True, eq=False)
class PhotoSet:
    sequence: Sequence
    views: list[View]
    """Of all the photos, in their order."""
    used: tuple[Upload, ...] = ()
    """The files that had a say in the pairs or their keys."""
    doubt: MismatchError | None = None
    """Where the keys contradict the photos."""
    is_refused: bool = False
    """Whether that doubt is about the whole set, and not one pair's matrix."""

    def places(self, case: Case) -> tuple[int, int]:
        """Of its photos in the set, from 1."""
        return self.views.index(case.a) + 1, self.views.index(case.b) + 1


@stages.cached
def photo_set(
    photos: tuple[Photo, ...],
    choice: str,
    mismatch: str,
    max_size: int,
    **files: tuple[Upload, ...],
) -> PhotoSet:
    """`files` are by their role. As in a folder, matrices come before cameras."""
    if (matrices := files.pop("matrices", ())) and choice != "listed":
        found = _with_matrices(photos, choice, matrices)
    else:
        found = _with_rig(photos, choice, list(files.values()))
    plan = Plan((), (), Settings(max_size=max_size), mismatch=mismatch, networks=())
    try:
        found = replace(found, sequence=in_turn(with_keys_checked)(found.sequence, plan))
    except MismatchError as error:
        return replace(found, doubt=error.alone(), is_refused=True)
    doubts = (
        stages.contradiction(photos[a - 1], photos[b - 1], case.key, mismatch, max_size)
        for case in found.sequence.cases
        if isinstance(case.key, Matrices) and not case.key.to_a
        for a, b in [found.places(case)]
    )
    return replace(found, doubt=next(filter(None, doubts), None))


def _with_matrices(photos: tuple[Photo, ...], choice: str, files: tuple[Upload, ...]) -> PhotoSet:
    matrices = matrices_among(files)
    by_number = sorted(series(list(photos), matrices).items())
    views = {n: View(n, photo) for n, photo in by_number if n == 1 or n in matrices}
    if len(views) < 2:
        raise InputError("No matrix is for one of the photos: H1to2p leads from 1 to 2.")
    of_photo = {view.source: view for view in views.values()}
    used = tuple(matrices[n] for n in views if n > 1)
    in_order = [of_photo.get(photo) or View(photo.name, photo) for photo in photos]
    return PhotoSet(matrix_sequence(YOURS, views, matrices, choice), in_order, used)


def _with_rig(photos: tuple[Photo, ...], choice: str, groups: list[tuple[Upload, ...]]) -> PhotoSet:
    views = [View(f"{n}: {photo.name}", photo) for n, photo in enumerate(photos, 1)]
    rigs = {files: read_rig(files) for files in groups}
    posing = next((files for files, rig in rigs.items() if rig.has_cameras), ())
    rig = rigs.get(posing, Rig())
    if choice != "listed":
        if sum(rig.camera_of(view.path) is not None for view in views) < 2:
            return PhotoSet(photo_sequence(YOURS, views, choice), views)
        return PhotoSet(posed_sequence(YOURS, views, rig, choice), views, posing)
    listing = next((files for files, each in rigs.items() if each.pairs), ())
    pairs = rigs.get(listing, Rig()).pairs
    listed = Names(name for each in pairs for name in (each.a, each.b))
    named = {listed.find(view.path): view for view in views}
    lines = [
        (number, named[each.a], named[each.b], each.cameras)
        for number, each in enumerate(pairs, 1)
        if each.a in named and each.b in named
    ]
    if not lines:
        raise InputError(
            "Add a list that names two of these photos on each line, or choose other pairs."
        )
    sequence = listed_sequence(YOURS, lines, rig)
    is_posed = any(c.cameras and not line[3] for c, line in zip(sequence.cases, lines, strict=True))
    return PhotoSet(sequence, views, tuple(dict.fromkeys(listing + posing * is_posed)))
