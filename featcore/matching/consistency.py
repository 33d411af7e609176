"""How well each match agrees with the motion of the confident matches around it.

Nearby points of one surface move almost affinely, even in a scene with depth. So: find confident
matches that agree with each other (the seeds), fit a robust affine map to the seeds around every
match, and see how far the match is from it. The idea is AdaLAM's (Cavalli et al., 2020).

That alone keeps only dense patches, whereas a pose rests on the matches that lie far apart. So a
match far from any seed may stray further from the map, provided that it is on its epipolar line.
"""

import numpy as np

from featcore.base.arrays import Array, Floats, Integers, Mask, one_to_one
from featcore.matching.fitting import Fitter, fit_geometry, solve
from featcore.matching.matches import Matches

SEED_RATIO = 0.92
MIN_SEEDS = 12
NEIGHBOURS = 16
TURN, ZOOM = 0.5, 0.75  # how far neighbours may differ: radians, and log of the scale
AGREED = 4.0  # px
RELIEF = 0.12  # how far depth may move a point from the map, for each pixel that the seeds are away
FEW = 150  # agreed matches: fewer fix no epipolar lines that could overrule a confident match
CONFIDENT_RATIO = 0.8
COARSE = 0.5  # px for each time that a keypoint is larger than the seeds: it is placed less exactly
ODD = 1.0  # px, for failing the cross-check, and for being turned or scaled unlike its peers
PEERS = 8  # the nearest seeds


def inconsistency(matches: Matches, ratio: Floats) -> Floats | None:
    """`disagreement`, with allowance for matches that stand alone. None without enough seeds."""
    if (seeds := _seeds(matches, ratio)) is None:
        return None
    pixels, reach = _residuals(matches, np.arange(len(matches)), seeds)
    relaxed = pixels / (1 + RELIEF * reach)
    rows = np.flatnonzero((pixels < AGREED) | ((relaxed < AGREED - 1) & (ratio < SEED_RATIO)))
    likely = _separate(matches, rows[np.argsort((relaxed * ratio)[rows], kind="stable")])
    xy_a, xy_b = matches.xy_a, matches.xy_b
    if lines := solve(xy_a[likely], xy_b[likely], Fitter("fundamental", inlier_distance=1)):
        # Such a match ranks a pixel behind one that its neighbours vouch for.
        pixels = np.fmin(pixels, 1 + np.hypot(relaxed, lines.errors(xy_a, xy_b)), dtype=float)
    if np.count_nonzero(pixels + ratio < AGREED) < FEW:
        is_confident = matches.neighbours.mutual & (ratio < CONFIDENT_RATIO)
        pixels = np.where(is_confident, pixels.clip(max=AGREED - 1), pixels)
    return np.asarray(pixels + _doubt(matches, seeds))


def _doubt(matches: Matches, seeds: Integers) -> Floats:
    """Pixels added for what a match's own keypoints show. A near miss tilts a pose the most."""
    scale = matches.b.keypoints.scale[matches.neighbours.nearest]
    coarseness = (scale / np.median(scale[seeds]) - 1).clip(0)
    turn, zoom = _turn_and_zoom(matches, np.arange(len(matches)))
    around = seeds[_nearest(matches.xy_a[seeds], matches.xy_a, PEERS + 1)[1][:, 1:]]
    is_odd = _are_alike(turn, zoom, around).sum(axis=1) < 2
    return np.asarray(COARSE * coarseness + ODD * is_odd + ODD * ~matches.neighbours.mutual)


def disagreement(matches: Matches, ratio: Floats) -> Floats | None:
    """Pixels of B between each match and where its neighbours put it. None without enough seeds."""
    seeds = _seeds(matches, ratio)
    return None if seeds is None else _residuals(matches, np.arange(len(matches)), seeds)[0]


def _seeds(matches: Matches, ratio: Floats) -> Integers | None:
    if not len(matches.b):
        return None
    confident = np.flatnonzero(matches.neighbours.mutual & (ratio < SEED_RATIO))
    seeds = _agreeing(matches, _separate(matches, confident))
    if len(seeds) >= MIN_SEEDS:
        seeds = seeds[_residuals(matches, seeds, seeds)[0] < 10]
    if len(seeds) < MIN_SEEDS:
        seeds = _faint_plane(matches)
    if len(seeds) < MIN_SEEDS:
        return None
    # Whatever the seeds vouch for joins them, which fills in where confident matches are scarce.
    others = np.setdiff1d(np.arange(len(matches)), seeds)
    vouched = others[_residuals(matches, others, seeds, passes=2)[0] < AGREED]
    return _separate(matches, np.append(seeds, vouched))


def _separate(matches: Matches, rows: Integers) -> Integers:
    """One match for each place, so that a point cannot vouch for its own twin."""
    return np.asarray(rows[one_to_one(matches.xy_a[rows], matches.xy_b[rows])])


def _turn_and_zoom(matches: Matches, rows: Integers) -> tuple[Floats, Floats]:
    a, b, nearest = matches.a.keypoints, matches.b.keypoints, matches.neighbours.nearest[rows]
    return b.angle[nearest] - a.angle[rows], np.log(b.scale[nearest] / a.scale[rows])


def _agreeing(matches: Matches, rows: Integers) -> Integers:
    """Those with two neighbours in A that are neighbours in B too, turned and scaled alike."""
    if len(rows) < MIN_SEEDS:
        return rows
    xy_a, xy_b, (turn, zoom) = matches.xy_a[rows], matches.xy_b[rows], _turn_and_zoom(matches, rows)
    around = _nearest(xy_a, xy_a, 21)[1][:, 1:]
    reach = _nearest(xy_b, xy_b, 30)[0][:, -1:]
    agrees = np.linalg.norm(xy_b[around] - xy_b[:, None], axis=2) <= reach
    return np.asarray(rows[(agrees & _are_alike(turn, zoom, around)).sum(axis=1) >= 2])


def _are_alike(turn: Floats, zoom: Floats, around: Integers) -> Mask:
    is_turned_alike = np.cos(turn[around] - turn[:, None]) > np.cos(TURN)
    return np.asarray(is_turned_alike & (np.abs(zoom[around] - zoom[:, None]) < ZOOM))


def _faint_plane(matches: Matches) -> Integers:
    """From a steep angle, correct matches are few and none is confident, but they crowd together
    in the space of position, turn and zoom. One homography is tried on the most crowded."""
    cells = np.rint(np.hstack([matches.xy_a, matches.xy_b]) / 4)
    rows = np.unique(cells, axis=0, return_index=True)[1]
    if len(rows) < 4 * MIN_SEEDS:
        return np.empty(0, int)
    xy_a, xy_b, (turn, zoom) = matches.xy_a[rows], matches.xy_b[rows], _turn_and_zoom(matches, rows)
    places = [xy / (xy.std() / 3 + 1) for xy in (xy_a, xy_b)]
    space = np.column_stack([*places, np.cos(turn) / TURN, np.sin(turn) / TURN, zoom / ZOOM])
    crowded = np.argsort(_nearest(space, space, 4)[0][:, -1], kind="stable")[:150]
    fit = fit_geometry(xy_a[crowded], xy_b[crowded], Fitter(inlier_distance=4))
    return _separate(matches, rows[crowded[fit.inliers]])


def _residuals(
    matches: Matches, rows: Integers, seeds: Integers, passes: int = 3
) -> tuple[Floats, Floats]:
    """How far each of the rows is from where the seeds put it, and how far those are from it."""
    xy_a, xy_b = matches.xy_a, matches.xy_b
    distance, around = _nearest(xy_a[seeds], xy_a[rows], NEIGHBOURS + 1)
    around, radius = seeds[around], distance[:, -1:] + 1
    is_other = distance > 1

    # Coordinates are relative to the match itself.
    design = np.ones((*around.shape, 3))
    design[..., :2] = (xy_a[around] - xy_a[rows, None]) / radius[..., None]
    motion = xy_b[around] - xy_b[rows, None]
    weight = closeness = is_other / (1 + (2 * distance / radius) ** 2)
    for _ in range(passes):
        weighted = (design * weight[..., None]).transpose(0, 2, 1)
        affine = np.linalg.solve(weighted @ design + 1e-9 * np.eye(3), weighted @ motion)
        miss = motion - design @ affine
        weight = closeness / (1 + (miss[..., 0] ** 2 + miss[..., 1] ** 2) / 1.5**2)

    # At an object's edge no one offset suits all neighbours. So the map only says how the surface
    # stretches, and the match is held against the four neighbours that suit it best.
    apart = miss + affine[:, 2:]
    from_peers = np.where(is_other, np.hypot(apart[..., 0], apart[..., 1]), 1e6)
    reach = np.where(is_other[:, 0], distance[:, :4].mean(axis=1), distance[:, 1:5].mean(axis=1))
    return np.sort(from_peers, axis=1)[:, :4].mean(axis=1), reach


def _nearest(points: Floats, queries: Floats, count: int) -> tuple[Array, Array]:
    from scipy.spatial import KDTree  # slow to import

    distance, rows = KDTree(points).query(queries, min(count, len(points)), workers=-1)
    return np.asarray(distance), np.asarray(rows)
