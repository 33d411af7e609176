"""Keypoints and kept matches as a database that COLMAP opens, ready for it to verify and map."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np

from featcore.base.arrays import Floats
from featcore.base.errors import InputError
from featcore.evaluation.results import Result
from featcore.features.keypoints import Features
from featcore.images.coordinates import project
from featcore.images.photo import Photo

SIMPLE_RADIAL = 2
GUESSED_FOCAL = 1.2  # of the longer side, as COLMAP guesses without EXIF
MAX_IMAGES = 2**31 - 1

# COLMAP adds its other tables when it opens the file.
_TABLES = """
CREATE TABLE cameras (camera_id INTEGER PRIMARY KEY, model INTEGER, width INTEGER, height INTEGER,
    params BLOB, prior_focal_length INTEGER);
CREATE TABLE images (image_id INTEGER PRIMARY KEY, name TEXT UNIQUE, camera_id INTEGER);
CREATE TABLE keypoints (image_id INTEGER PRIMARY KEY, rows INTEGER, cols INTEGER, data BLOB);
CREATE TABLE matches (pair_id INTEGER PRIMARY KEY, rows INTEGER, cols INTEGER, data BLOB);
"""


def colmap_database(results: Result | Iterable[Result]) -> bytes:
    """Keypoints and kept matches as the content of a COLMAP ``database.db``.

    Parameters
    ----------
    results : Result, or several
        From `match_pair`, on files with distinct names.

    Returns
    -------
    content : bytes

    Examples
    --------
    >>> import featcore
    >>> pair = featcore.load_sample("motorcycle")
    >>> featcore.colmap_database(featcore.match_pair(pair.a, pair.b, key="none"))[:6]
    b'SQLite'
    """
    images: dict[str, _Image] = {}
    matches = {}
    for result in [results] if isinstance(results, Result) else results:
        found = result.evaluation.matches
        rows = result.evaluation.ranking.kept_rows(result.threshold)
        sides = {}
        partners = found.neighbours.nearest[rows]
        for side, features, kept in (("a", found.a, rows), ("b", found.b, partners)):
            name = features.photo.name or f"{side}.png"
            image = images.setdefault(name, _Image(len(images) + 1, features.photo))
            sides[image.id] = image.add(features) + kept
        if len(sides) < 2:
            raise InputError("COLMAP needs two photos with different names.")
        first, second = sorted(sides)
        matches[first * MAX_IMAGES + second] = np.column_stack([sides[first], sides[second]])

    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(_TABLES)

        def insert(table: str, *values: object) -> None:
            database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", values)

        for name, image in images.items():
            (width, height), xy = image.photo.stored_size, np.vstack(image.parts)
            guess = np.array([GUESSED_FOCAL * max(width, height), width / 2, height / 2, 0])
            insert("cameras", image.id, SIMPLE_RADIAL, width, height, guess.tobytes(), False)
            insert("images", image.id, name, image.id)
            insert("keypoints", image.id, *xy.shape, xy.astype("<f4").tobytes())
        for pair_id, indices in matches.items():
            insert("matches", pair_id, *indices.shape, indices.astype("<u4").tobytes())
        database.commit()
        return database.serialize()


@dataclass
class _Image:
    id: int
    photo: Photo
    parts: list[Floats] = field(default_factory=list)
    """A matcher without a detector gives a photo other keypoints in each pair."""

    def add(self, features: Features) -> int:
        """Returns the row at which these keypoints start."""
        photo = features.photo
        if not np.array_equal(photo.pixels, self.photo.pixels):
            raise InputError(f"Two different photos are called {photo.name}. Rename one.")
        # COLMAP ignores EXIF's orientation, and puts pixel centres on halves.
        xy = project(photo.to_stored, photo.to_original(features.keypoints.xy)) + 0.5
        at = next((n for n, each in enumerate(self.parts) if np.array_equal(each, xy)), None)
        if at is None:
            at = len(self.parts)
            self.parts.append(xy)
        return sum(map(len, self.parts[:at]))
