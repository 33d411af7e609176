"""An estimated key's own file: JSON that holds its anchors, and so gives the same verdicts."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from featcore.base.arrays import Floats
from featcore.base.delimited import decode
from featcore.base.errors import InputError, refusing
from featcore.keys.cameras.camera import Camera, Cameras
from featcore.keys.geometry.anchors import NO_ANCHORS, Anchors
from featcore.keys.geometry.curves import Curves
from featcore.keys.geometry.lens import Lens
from featcore.matching.models import Fundamental

FORMAT = 2  # format 1 holds a matrix alone, and is read as any other JSON is
MAX_BYTES = 5_000_000
DAMAGED = "It is a saved key, but damaged or cut short."


def write_saved(summary: dict[str, Any], **parts: Anchors | Curves) -> bytes:
    def plain(part: Anchors | Curves) -> dict[str, Any]:
        if isinstance(part, Anchors):
            return {"pixel": part.pixel, "points": np.hstack([part.xy_a, part.xy_b]).tolist()}
        lenses = [{"size": lens.size, "k": lens.k} for lens in (part.lens_a, part.lens_b)]
        return {"matrix": part.fundamental.matrix.tolist(), "lenses": lenses}

    saved = {name: plain(part) for name, part in parts.items()}
    return json.dumps(
        {"featcore_key": FORMAT, **summary, **saved}, default=np.ndarray.tolist
    ).encode()


def read_saved(content: bytes) -> dict[str, Any] | None:
    """None for any other file."""
    if len(content) > MAX_BYTES or '"featcore_key"' not in (text := decode(content)):
        return None
    with refusing(DAMAGED):
        saved: dict[str, Any] = json.loads(text)
        if saved["featcore_key"] != FORMAT:
            raise InputError("A later version of featcore saved it.")
    return saved


def saved_anchors(saved: dict[str, Any]) -> Anchors:
    points = _numbers(saved["points"]).reshape(-1, 4)
    pixel_a, pixel_b = _numbers(saved["pixel"]).clip(1).tolist()
    return Anchors(points[:, :2], points[:, 2:], (pixel_a, pixel_b))


def saved_origin(saved: Mapping[str, Any]) -> dict[str, Any]:
    """What the key was made from, as far as the file says."""
    clicked = saved_anchors(saved["clicked"]) if "clicked" in saved else NO_ANCHORS
    return {"clicked": clicked, "rests_on": str(saved.get("rests_on") or "") or None}


def saved_curves(saved: dict[str, Any]) -> Curves:
    def lens(size: list[int], k: float) -> Lens:
        width, height = _numbers(size).clip(1).astype(int).tolist()
        return Lens((width, height), float(_numbers(k)))

    lens_a, lens_b = (lens(**each) for each in saved["lenses"])
    return Curves(Fundamental(_numbers(saved["matrix"]).reshape(3, 3)), lens_a, lens_b)


def saved_cameras(saved: list[dict[str, Any]]) -> Cameras:
    def camera(each: dict[str, Any]) -> Camera:
        intrinsics, rotation = (_numbers(each[n]).reshape(3, 3) for n in ("intrinsics", "rotation"))
        terms = tuple(_numbers(each["distortion"]).tolist())
        lens = each.get("lens") or ("fisheye" if each["is_fisheye"] else "pinhole")
        size = each["size"] and (int(each["size"][0]), int(each["size"][1]))
        translation = _numbers(each["translation"]).reshape(3)
        return Camera(intrinsics, rotation, translation, terms, lens, size)

    a, b = map(camera, saved)
    return a, b


def _numbers(values: object) -> Floats:
    numbers = np.array(values, float)
    if not (np.abs(numbers) < 1e9).all():
        raise ValueError("not finite")
    return numbers
