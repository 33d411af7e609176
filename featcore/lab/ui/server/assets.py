"""Serves the live view's JavaScript and Plotly, so that the browser needs no other host."""

import gzip
import hashlib
from functools import cache
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from featcore.lab.live.files import FILES

_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css"}
_VERSION = hashlib.sha256(b"".join(path.read_bytes() for path in FILES.values())).hexdigest()[:12]

FOLDER = f"featcore-live/{_VERSION}"
"""Changes with the content, so browsers may cache it for good."""


@cache
def compressed(name: str) -> bytes:
    return gzip.compress(FILES[name].read_bytes(), compresslevel=6)


def _serve(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in FILES:
        return Response(status_code=404)
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "Content-Encoding": "gzip"}
    return Response(compressed(name), headers=headers, media_type=_MEDIA_TYPES[Path(name).suffix])


# Under any prefix, so that it works behind `server.baseUrlPath` too.
ROUTES = [Route("/{prefix:path}featcore-live/{version}/{name:path}", _serve)]
