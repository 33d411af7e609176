"""The one rule for how descriptors of unknown origin are compared.

Descriptors that have passed it show their metric by their type: bits are `bool`, or `uint8` if they
are packed, and are compared by Hamming distance. All others are floats, compared by Euclidean.
"""

import numpy as np

from featcore.base.arrays import Array
from featcore.base.errors import InputError

METRICS = ("auto", "euclidean", "hamming")
PACKED_LENGTHS = (32, 61)  # bytes of ORB and BRIEF, and of AKAZE
MAX_PACKED = 64  # bytes of BRISK and FREAK. SIFT's 128 are no bits
PATCH_LENGTHS = (25, 36, 49, 64)


def metric_of(descriptors: Array) -> str:
    return "hamming" if descriptors.dtype in (np.uint8, np.bool_) else "euclidean"


def for_metric(a: Array, b: Array, metric: str = "auto") -> tuple[Array, Array]:
    """Two photos' descriptors, (N, D) and (M, D), in the type that stands for their metric."""
    if metric not in METRICS:
        raise InputError(f"metric must be one of {', '.join(METRICS)}, not {metric!r}.")
    if a.shape[1] != b.shape[1]:
        raise InputError(f"The descriptors differ in length: {a.shape[1]} in A, {b.shape[1]} in B.")
    bits = None if metric == "euclidean" else _as_bits(a, b, is_wanted=metric == "hamming")
    if metric == "hamming" and bits is None:
        raise InputError("Hamming distance needs bits, or whole numbers from 0 to 255.")
    dtype = bits or np.result_type(a, b, np.float32)
    return a.astype(dtype, copy=False), b.astype(dtype, copy=False)


def _as_bits(a: Array, b: Array, is_wanted: bool) -> type | None:
    length, highest = a.shape[1], max(a.max(initial=0), b.max(initial=0))
    if highest > 255 or min(a.min(initial=0), b.min(initial=0)) < 0:
        return None
    is_flags = highest <= 1 and (
        is_wanted or length >= MAX_PACKED or a.dtype == b.dtype == np.bool_
    )
    is_short_bytes = a.dtype == b.dtype == np.uint8 and length < MAX_PACKED
    may_be_packed = is_wanted or is_short_bytes or length in (*PACKED_LENGTHS, MAX_PACKED)
    if not (is_flags or may_be_packed) or any((each % 1).any() for each in (a, b)):
        return None
    if not (is_flags or is_wanted) and length in PATCH_LENGTHS:
        raise InputError(
            f"Descriptors of {length} bytes could be packed bits or a patch of pixels. "
            "Choose the metric: hamming or euclidean."
        )
    return np.bool_ if is_flags else np.uint8
