"""Public data sets, fetched into the user's cache only when asked for."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from featcore.base.errors import InputError
from featcore.images.photo import load_photo

USER_AGENT = "featcore/0.1 (a teaching lab for image features; fetches a sample on request)"
TIMEOUT_SECONDS = 20
_COMPLETE = "complete"

_COMMONS = "https://commons.wikimedia.org/wiki/Special:FilePath/"
_OXFORD = "https://www.robots.ox.ac.uk/~vgg/research/affine/det_eval_files/"
_MIDDLEBURY = "https://vision.middlebury.edu/mview/data/data/"

OXFORD_CHECKSUMS = {
    "bark": "83718e945463cdbe5ca687af125331af",
    "bikes": "2809210051e160009c972595dfa42166",
    "boat": "d0d4c590adf5ab9a4f7aa39955022f7c",
    "graf": "5fba3852d4c0855f8756ad8e1998efed",
    "leuven": "b0fe0574b1fb14599a44eedeb087fb8d",
    "trees": "359991610db765c5ea42197734d2fa1f",
    "ubc": "3ff19120715b59ed8ea1bf5346ba99c0",
    "wall": "6b7b381313864458580b6c580bfbf30b",
}


@dataclass(frozen=True)
class DataSet:
    address: str
    checksums: Mapping[str, str | None]
    """By file name; None where no checksum is published."""


DATA_SETS = {
    "barcelona": DataSet(_COMMONS, {"BarcelonaHarbour1.jpg": None, "BarcelonaHarbour2.jpg": None}),
    **{
        name: DataSet(_OXFORD, {f"{name}.tar.gz": f"md5:{md5}"})
        for name, md5 in OXFORD_CHECKSUMS.items()
    },
    "temple": DataSet(_MIDDLEBURY, {"templeRing.zip": None}),
}


def folder_of(name: str) -> Path:
    import pooch  # slow to import, and most runs do without

    return Path(os.environ.get("FEATCORE_CACHE") or pooch.os_cache("featcore")) / name


def is_fetched(name: str) -> bool:
    return (folder_of(name) / _COMPLETE).exists()


def fetch(name: str, progress: Any = False) -> Path:
    """Download and unpack a data set, unless it is there. `progress` is pooch's `progressbar`."""
    import pooch

    data_set, folder = DATA_SETS[name], folder_of(name)
    if is_fetched(name):
        return folder
    pooch.get_logger().setLevel("WARNING")
    address = os.environ.get("FEATCORE_MIRROR") or data_set.address
    downloader = pooch.HTTPDownloader(
        progress, headers={"User-Agent": USER_AGENT}, timeout=TIMEOUT_SECONDS
    )
    for file, checksum in data_set.checksums.items():
        unpack = {".gz": pooch.Untar, ".zip": pooch.Unzip}.get(Path(file).suffix)
        url = f"{address.rstrip('/')}/{file}"
        try:
            pooch.retrieve(
                url, checksum, file, folder, unpack and unpack(extract_dir="."), downloader
            )
            if not unpack:
                load_photo(folder / file, max_size=64)  # a login page can pass for a download
        except OSError as error:  # requests' errors are among these
            raise InputError(f"Cannot download {url}. Is this computer online?") from error
        except Exception as error:  # a wrong checksum, or no archive or photo at all
            (folder / file).unlink(missing_ok=True)
            raise InputError(f"What {url} sent is not the expected file.") from error
    (folder / _COMPLETE).touch()
    return folder
