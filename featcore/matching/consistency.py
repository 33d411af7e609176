"""How well each match agrees with the motion of the confident matches around it.

Nearby points of one surface move almost affinely, even in a scene with depth. So: find confident
matches that agree with each other (the seeds), fit a robust affine map to the seeds around every
match, and see how far the match is from it. The idea is AdaLAM's (Cavalli et al., 2020).
"""

import numpy as np

from featcore.base.arrays import Array, Floats, Integers, one_to_one
from featcore.matching.fitting import Fitter, fit_geometry
from featcore.matching.matches import Matches

SEED_RATIO = 0.92
MIN_SEEDS = 12
NEIGHBOURS = 16
TURN, ZOOM = 0.5, 0.75  # how far neighbours may differ: radians, and log of the scale


def disagreement(matches: Matches, ratio: Floats) -> Floats | None:
    """Pixels of B between each match and where its neighbours put it. None without enough seeds."""
    if not len(matches.b):
        return None
    seeds = _agreeing(
        matches,
        _separate(matches, np.flatnonzero(matches.neighbours.mutual & (ratio < SEED_RATIO))),
    )
    if len(seeds) >= MIN_SEEDS:
        seeds = seeds[_residuals(matches, seeds, seeds) < 10]
    if len(seeds) < MIN_SEEDS:
        seeds = _faint_plane(matches)
    if len(seeds) < MIN_SEEDS:
        return None
    # Whatever the seeds vouch for joins them, which fills in where confident matches are scarce.
    everyone = np.arange(len(matches))
    others = np.setdiff1d(everyone, seeds)
    vouched = others[_residuals(matches, others, seeds, passes=2) < 4]
    return _residuals(matches, everyone, _separate(matches, np.append(seeds, vouched)))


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
    agrees &= np.cos(turn[around] - turn[:, None]) > np.cos(TURN)
    agrees &= np.abs(zoom[around] - zoom[:, None]) < ZOOM
    return np.asarray(rows[agrees.sum(axis=1) >= 2])


def _faint_plane(matches: Matches) -> Integers:
    """From a steep angle, correct matches are few and none is confident, but they crowd together
    in the space of position, turn and zoom. One homography is tried on the most crowded."""
    rows = np.arange(len(matches))
    rows = rows[
        np.unique(np.rint(np.hstack([matches.xy_a, matches.xy_b]) / 4), axis=0, return_index=True)[
            1
        ]
    ]
    if len(rows) < 4 * MIN_SEEDS:
        return rows[:0]
    xy_a, xy_b, (turn, zoom) = matches.xy_a[rows], matches.xy_b[rows], _turn_and_zoom(matches, rows)
    places = [xy / (xy.std() / 3 + 1) for xy in (xy_a, xy_b)]
    space = np.column_stack([*places, np.cos(turn) / TURN, np.sin(turn) / TURN, zoom / ZOOM])
    crowded = np.argsort(_nearest(space, space, 4)[0][:, -1], kind="stable")[:150]
    fit = fit_geometry(xy_a[crowded], xy_b[crowded], Fitter(inlier_distance=4))
    return _separate(matches, rows[crowded[fit.inliers]])


def _residuals(matches: Matches, rows: Integers, seeds: Integers, passes: int = 3) -> Floats:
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
    return np.asarray(np.sort(from_peers, axis=1)[:, :4].mean(axis=1))


def _nearest(points: Floats, queries: Floats, count: int) -> tuple[Array, Array]:
    from scipy.spatial import KDTree  # slow to import

    distance, rows = KDTree(points).query(queries, min(count, len(points)), workers=-1)
    return np.asarray(distance), np.asarray(rows)
