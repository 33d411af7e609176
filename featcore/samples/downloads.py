"""Public data sets and trained weights, fetched into the user's cache only when asked for."""

import os
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from featcore.base.errors import InputError
from featcore.features import weights
from featcore.features.weights import Weights
from featcore.images.photo import load_photo

USER_AGENT = "featcore/0.1 (a teaching lab for image features; fetches a sample on request)"
TIMEOUT_SECONDS = 20
PAUSES = (1, 4)  # seconds before each further try
_COMPLETE = "complete"
_CAUSES = {
    "timed out": "the server stopped answering",
    "SSLError": "the server's certificate was not accepted",
    "ProxyError": "the proxy cannot be reached",
    "NameResolutionError": "the server's name was not found, so this computer may be offline",
    "refused": "the connection was refused",
    "IncompleteRead": "the connection was cut off before the end",
}

_COMMONS = "https://commons.wikimedia.org/wiki/Special:FilePath/"
_OXFORD = "https://www.robots.ox.ac.uk/~vgg/research/affine/det_eval_files/"
_MIDDLEBURY = "https://vision.middlebury.edu/mview/data/data/"

TEMPLE_CHECKSUM = "5f871fe96d25f510eac026c66c3a4c38229326260986e9926cba8a64e88c8359"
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
    query: str = ""


DATA_SETS = {
    # Wikimedia turns many requests for originals away, and asks for one of its standard widths.
    "barcelona": DataSet(
        _COMMONS, {"BarcelonaHarbour1.jpg": None, "BarcelonaHarbour2.jpg": None}, "?width=1920"
    ),
    **{
        name: DataSet(_OXFORD, {f"{name}.tar.gz": f"md5:{md5}"})
        for name, md5 in OXFORD_CHECKSUMS.items()
    },
    "temple": DataSet(_MIDDLEBURY, {"templeRing.zip": f"sha256:{TEMPLE_CHECKSUM}"}),
}


def folder_of(name: str) -> Path:
    import pooch  # slow to import, and most runs do without

    return Path(os.environ.get("FEATCORE_CACHE") or pooch.os_cache("featcore")) / name


def is_fetched(name: str) -> bool:
    return (folder_of(name) / _COMPLETE).exists()


def fetch(name: str, progress: Any = False) -> Path:
    """Download and unpack a data set, unless it is there. `progress` is pooch's `progressbar`."""
    data_set, folder = DATA_SETS[name], folder_of(name)
    if not is_fetched(name):
        for file, checksum in data_set.checksums.items():
            url = data_set.address + file + data_set.query
            _retrieve(url, checksum, folder / file, progress, _unpack)
        (folder / _COMPLETE).touch()
    return folder


def fetch_weights(needs: Iterable[Weights], progress: Any = False) -> Path:
    """Download those that are not there. Returns their folder."""
    for each in needs:
        if not each.path.is_file():
            _retrieve(each.url, f"sha256:{each.sha256}", each.path, progress, weights.read)
    return weights.folder()


def _retrieve(
    url: str, checksum: str | None, path: Path, progress: Any, use: Callable[[Path], object]
) -> None:
    """`use` raises if the file is not what it should be: a login page can pass for a download."""
    import pooch
    from requests import RequestException

    pooch.get_logger().setLevel("WARNING")
    if mirror := os.environ.get("FEATCORE_MIRROR"):
        url = f"{mirror.rstrip('/')}/{url.rpartition('/')[2]}"
    downloader = pooch.HTTPDownloader(
        progress, headers={"User-Agent": USER_AGENT}, timeout=TIMEOUT_SECONDS
    )
    for pause in (*PAUSES, None):
        try:
            pooch.retrieve(url, checksum, path.name, path.parent, downloader=downloader)
            path.chmod(0o644)  # pooch leaves it to its owner alone, who may not be the server
            use(path)
            return
        except RequestException as error:
            cause, may_pass = _cause(error)
            if pause is None or not may_pass:
                raise InputError(f"Cannot download {url}: {cause}.") from error
            time.sleep(pause)
        except Exception as error:
            if isinstance(error, OSError) and error.errno:
                raise InputError(f"Cannot write to {path.parent}: {error.strerror}.") from error
            path.unlink(missing_ok=True)
            raise InputError(f"What {url} sent is not the expected file.") from error


def _cause(error: Any) -> tuple[str, bool]:
    """In words, and whether another try might do better."""
    if (response := error.response) is not None:
        status = response.status_code
        return f"the server answered {status} {response.reason}", status == 429 or status >= 500
    account = f"{type(error).__name__} {error}"
    known = (words for sign, words in _CAUSES.items() if sign in account)
    return next(known, "the connection failed"), True


def _unpack(path: Path) -> None:
    import pooch

    if unpacker := {".gz": pooch.Untar, ".zip": pooch.Unzip}.get(path.suffix):
        unpacker(extract_dir=".")(str(path), "download", None)
    else:
        load_photo(path, max_size=64)
