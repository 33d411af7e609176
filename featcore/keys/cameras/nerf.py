"""The cameras in a NeRF's `transforms.json`, as Blender, Instant-NGP and Nerfstudio write it."""

import json
import math
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np

from featcore.base.delimited import decode
from featcore.base.errors import InputError, refusing
from featcore.images.photo import Photo
from featcore.keys.cameras.camera import Camera, pinhole
from featcore.keys.cameras.colmap import colmap_camera

MAX_BYTES = 10_000_000
_TERMS = {
    "OPENCV": ("k1", "k2", "p1", "p2", "k3"),
    "OPENCV_FISHEYE": ("k1", "k2", "k3", "k4"),
    **dict.fromkeys(("PINHOLE", "SIMPLE_PINHOLE"), ()),
}


class CentredCamera(Camera):
    """Its file gives an angle of view and no size, so its focal length is in photo widths."""

    def for_photo(self, photo: Photo) -> Self:
        if self.size:
            return super().for_photo(photo)
        width, height = photo.original_size
        to_photo = pinhole(width, width, (width - 1) / 2, (height - 1) / 2)
        return replace(self, intrinsics=to_photo @ self.intrinsics, size=photo.original_size)


def is_transforms(start: str) -> bool:
    return '"transform_matrix"' in start


def read_transforms(content: bytes) -> dict[str, Camera]:
    """By the photo's name. Each matrix leads from the camera, with OpenGL's axes, to the world."""
    if len(content) > MAX_BYTES:
        raise InputError(f"It is larger than the limit of {MAX_BYTES // 10**6} MB for JSON.")
    with refusing("Each of its frames needs a file_path, a transform_matrix and a focal length."):
        with refusing("Its JSON is damaged or cut short."):
            text = decode(content)
            scene = json.loads(text[text.index("{") : text.rindex("}") + 1])
        return {
            str(frame["file_path"]): _lens(ChainMap(frame, scene))
            .posed(np.array(frame["transform_matrix"], float))
            .inverse()
            .with_other_axes()
            for frame in scene["frames"]
        }


def _lens(given: Mapping[str, Any]) -> Camera:
    model = given.get("camera_model", "OPENCV_FISHEYE" if given.get("is_fisheye") else "OPENCV")
    size = (int(given["w"]), int(given["h"])) if "w" in given else None
    if model == "EQUIRECTANGULAR" and size:
        return colmap_camera(model, *size, size)
    if model not in _TERMS:
        raise InputError(f"Its camera model {str(model)[:30]} is not one of {', '.join(_TERMS)}.")
    lens = "fisheye" if "FISHEYE" in model else "pinhole"
    terms = tuple(float(given.get(name, 0)) for name in _TERMS[model])
    if "fl_x" in given:
        fx = float(given["fl_x"])
    else:
        fx = (size[0] if size else 1) / 2 / math.tan(float(given["camera_angle_x"]) / 2)
        if not size:
            return CentredCamera(pinhole(fx, fx, 0, 0), distortion=terms, lens=lens)
    cx, cy = (
        float(given[n] if n in given else given[side] / 2) for n, side in (("cx", "w"), ("cy", "h"))
    )
    intrinsics = pinhole(
        fx, float(given.get("fl_y", fx)), cx - 0.5, cy - 0.5
    )  # centres are on halves
    return Camera(intrinsics, distortion=terms, lens=lens, size=size)
