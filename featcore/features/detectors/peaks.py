"""From a response map to a few well-spread points."""

import cv2
import numpy as np

from featcore.base.arrays import Array, Floats, Integers

ROBUSTNESS = 0.9  # ANMS: a neighbour suppresses only if 0.9 of its strength is still stronger
_BATCH = 2048
_BRUTE_FORCE = 192


def largest(response: Array, border: int) -> float:
    """The largest response inside the border, or 1 where none is positive."""
    return float(response[border:-border, border:-border].max(initial=0)) or 1.0


def local_maxima(
    response: Array, size: int, threshold: float, border: int
) -> tuple[Integers, Floats]:
    """Pixels that top their size × size neighbourhood and exceed `threshold` × the largest.

    Returns their (x, y) and their fraction of the largest response, strongest first.
    """
    inner = np.s_[border:-border, border:-border]
    inside = response[inner]
    is_peak = inside == cv2.dilate(response, np.ones((size, size), np.uint8))[inner]
    rows, columns = np.divmod(np.flatnonzero(is_peak & (inside > 0)), max(inside.shape[1], 1))
    strength = inside[rows, columns].astype(float) / largest(response, border)
    order = np.argsort(-strength, kind="stable")[: np.count_nonzero(strength > threshold)]
    return np.column_stack([columns, rows])[order] + border, strength[order]


def refine(response: Array, pixels: Integers) -> Floats:
    """The top of the quadratic through each 3 × 3 neighbourhood: the pixel − H⁻¹ ∇R."""
    x, y = pixels.T

    def at(dx: int, dy: int) -> Floats:
        return np.asarray(response[y + dy, x + dx], float)

    gx, gy = (at(1, 0) - at(-1, 0)) / 2, (at(0, 1) - at(0, -1)) / 2
    hxx, hyy = at(1, 0) - 2 * at(0, 0) + at(-1, 0), at(0, 1) - 2 * at(0, 0) + at(0, -1)
    hxy = (at(1, 1) - at(1, -1) - at(-1, 1) + at(-1, -1)) / 4
    determinant = hxx * hyy - hxy**2
    determinant[determinant <= 0] = np.inf  # a ridge or a saddle has no top: stay on the pixel
    shift = np.column_stack([hxy * gy - hyy * gx, hxy * gx - hxx * gy]) / determinant[:, None]
    return np.asarray(pixels + shift.clip(-0.5, 0.5))


def keep_apart(xy: Array, distance: float, limit: int) -> Integers:
    """Going from the strongest, keep each point that is `distance` from all those kept so far."""
    from scipy.spatial import KDTree  # slow to import, and SIFT and ORB do without

    reach = distance * (1 - 1e-9)
    kept = np.empty(0, int)
    for start in range(0, len(xy), _BATCH):
        rows = np.arange(start, min(start + _BATCH, len(xy)))
        rows = rows[np.isinf(KDTree(xy[kept]).query(xy[rows], distance_upper_bound=reach)[0])]
        stronger, weaker = KDTree(xy[rows]).query_pairs(reach, output_type="ndarray").T
        survives = np.ones(len(rows), bool)
        while len(stronger):
            # A point that nothing stronger threatens any more is safe, and removes its neighbours.
            survives[weaker[~np.isin(stronger, weaker)]] = False
            undecided = survives[stronger] & survives[weaker]
            stronger, weaker = stronger[undecided], weaker[undecided]
        kept = np.append(kept, rows[survives])
        if len(kept) >= limit:
            break
    return kept[:limit]


def suppression_radii(xy: Array, strength: Floats) -> Floats:
    """Adaptive non-maximal suppression: each point's distance to the nearest clearly stronger one.

    Points come strongest first, so those that suppress point i are the first `rivals[i]`. Halving
    that range again and again takes n log² n, where comparing all pairs would take n².
    """
    from scipy.spatial import KDTree
    from scipy.spatial.distance import cdist

    rivals = np.searchsorted(-ROBUSTNESS * strength, -strength)
    radii = np.full(len(xy), np.inf)

    def search(low: int, high: int) -> None:
        """Hold the points whose rivals end within low..high against their rivals from `low` on."""
        middle = (low + high) // 2
        first, split, last = np.searchsorted(rivals, [low, middle, high], side="right")
        if high - low <= _BRUTE_FORCE:
            is_rival = np.arange(low, high) < rivals[first:last, None]
            found = cdist(xy[first:last], xy[low:high]).min(axis=1, where=is_rival, initial=np.inf)
            radii[first:last] = np.minimum(radii[first:last], found)
        elif first < last:
            tree = KDTree(xy[low:middle], balanced_tree=False)
            radii[split:last] = np.minimum(radii[split:last], tree.query(xy[split:last])[0])
            search(low, middle)
            search(middle, high)

    search(0, len(xy))
    return radii
