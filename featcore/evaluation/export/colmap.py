"""Keypoints and kept matches as a database that COLMAP opens, ready for it to map."""

import sqlite3
import zlib
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import PurePath

import numpy as np

from featcore.base.arrays import Array, Floats, Integers, Mask
from featcore.base.errors import InputError
from featcore.evaluation.results import Result
from featcore.features.keypoints import Features
from featcore.images.coordinates import project
from featcore.images.decoding import Size
from featcore.matching.fitting import Fitter, solve

SIMPLE_RADIAL = 2
GUESSED_FOCAL = 1.2  # of the longer side, as COLMAP guesses without EXIF
MAX_IMAGES = 2**31 - 1
UNCALIBRATED = 3  # a pair whose matches fit a fundamental matrix
MIN_INLIERS = 15  # as COLMAP asks

# COLMAP adds its other tables when it opens the file.
_TABLES = """
CREATE TABLE cameras (camera_id INTEGER PRIMARY KEY, model INTEGER, width INTEGER, height INTEGER,
    params BLOB, prior_focal_length INTEGER);
CREATE TABLE images (image_id INTEGER PRIMARY KEY, name TEXT UNIQUE, camera_id INTEGER);
CREATE TABLE keypoints (image_id INTEGER PRIMARY KEY, rows INTEGER, cols INTEGER, data BLOB);
CREATE TABLE matches (pair_id INTEGER PRIMARY KEY, rows INTEGER, cols INTEGER, data BLOB);
CREATE TABLE two_view_geometries (pair_id INTEGER PRIMARY KEY, rows INTEGER, cols INTEGER,
    data BLOB, config INTEGER, F BLOB, E BLOB, H BLOB, qvec BLOB, tvec BLOB);
"""


def colmap_database(results: Result | Iterable[Result]) -> bytes:
    """Keypoints and kept matches as the content of a COLMAP ``database.db``.

    Parameters
    ----------
    results : Result, or several
        From `match_pair`. Photos are named from the nearest folder above them all that is called
        ``images``, or else from the innermost one that holds them all.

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
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(_TABLES)

        def insert(table: str, *values: object) -> None:
            marks = ", ".join("?" * len(values))
            database.execute(f"INSERT OR REPLACE INTO {table} VALUES ({marks})", values)

        for result in [results] if isinstance(results, Result) else results:
            found = result.evaluation.matches
            rows = result.evaluation.ranking.kept_rows(result.threshold)
            sides, partners = {}, found.neighbours.nearest[rows]
            for side, features, kept in (("a", found.a, rows), ("b", found.b, partners)):
                path = features.photo.path or f"{side}.png"
                image = images.setdefault(path, _Image(len(images) + 1))
                sides[image.id] = image.add(features, kept)
            if len(sides) < 2:
                raise InputError("COLMAP needs two photos with different names.")
            first, second = sorted(sides)
            pair_id, indices = first * MAX_IMAGES + second, np.c_[sides[first], sides[second]]
            insert("matches", pair_id, *_blob(indices, "<u4"))
            if (
                len(inliers := indices[_verified(found.xy_a[rows], found.xy_b[rows])])
                >= MIN_INLIERS
            ):
                insert(
                    "two_view_geometries",
                    pair_id,
                    *_blob(inliers, "<u4"),
                    UNCALIBRATED,
                    *[None] * 5,
                )

        root = image_folder(images)
        for path, image in images.items():
            width, height = image.size
            guess = np.array([GUESSED_FOCAL * max(width, height), width / 2, height / 2, 0])
            insert("cameras", image.id, SIMPLE_RADIAL, width, height, guess.tobytes(), False)
            name = PurePath(path).relative_to(root) if root else PurePath(path)
            insert("images", image.id, name.as_posix(), image.id)
            insert("keypoints", image.id, *_blob(image.xy, "<f4"))
        database.commit()
        return database.serialize()


def image_folder(paths: Iterable[str]) -> PurePath | None:
    """What COLMAP's `image_path` must be for these photos. None if some have no folder."""
    above = [PurePath(each).parents for each in paths]
    common = [
        f for f in (above[0] if above else ()) if all(f in each for each in above) and f.parts
    ]
    return next((folder for folder in common if folder.name == "images"), next(iter(common), None))


def _blob(values: Array, dtype: str) -> tuple[int, int, bytes]:
    return len(values), 2, values.astype(dtype).tobytes()


def _verified(xy_a: Floats, xy_b: Floats) -> Mask:
    fitter = Fitter("fundamental")
    lines = solve(xy_a, xy_b, fitter) if len(xy_a) >= MIN_INLIERS else None
    return (
        lines.errors(xy_a, xy_b) <= fitter.inlier_distance if lines else np.zeros(len(xy_a), bool)
    )


@dataclass
class _Image:
    """It keeps no pixels, so that a set may be large."""

    id: int
    checksum: int | None = None
    size: Size = (0, 0)
    xy: Floats = field(default_factory=lambda: np.empty((0, 2)))

    def add(self, features: Features, rows: Integers) -> Integers:
        """Returns its own rows for these keypoints."""
        photo = features.photo
        if self.checksum not in (None, checksum := zlib.crc32(photo.pixels.tobytes())):
            raise InputError(f"Two different photos are called {photo.name}. Rename one.")
        # COLMAP ignores EXIF's orientation, and puts pixel centres on halves.
        xy = project(photo.to_stored, photo.to_original(features.keypoints.xy)) + 0.5
        if self.checksum is None:
            self.checksum, self.size, self.xy = checksum, photo.stored_size, xy
        if np.array_equal(xy, self.xy[: len(xy)]):
            return rows
        # A dense matcher has other points in each pair. Those on one pixel make one track.
        every = np.vstack([self.xy, xy[rows]])
        cells = np.rint(photo.to_working(every)) @ np.array([1, 1j])
        _, firsts, cell_of = np.unique(cells, return_index=True, return_inverse=True)
        stays = np.arange(len(every)) < len(self.xy)
        stays[firsts] = True
        own = (stays.cumsum() - 1)[firsts[cell_of[len(self.xy) :]]]
        self.xy = every[stays]
        return np.asarray(own)
