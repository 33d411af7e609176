"""From a few correspondences to thousands: corners are followed from where the anchors put them."""

import math
from dataclasses import replace

import cv2
import numpy as np

from featcore.base.arrays import Floats
from featcore.images.patches import blur
from featcore.images.photo import Photo
from featcore.keys.evidence.tracking import Tracker
from featcore.keys.geometry.anchors import Anchors
from featcore.keys.geometry.curves import Curves

CORNERS = 4000  # one for every 12 px or so, which puts anchors beside any keypoint
ROUNDS = 3  # a fourth adds few
REACH = 80  # px from an anchor, in one round: further, its guess is beyond the search
MIN_CELL = 6  # px: nearer corners share their pixels
MIN_TEXTURE = 1e-5  # the smaller eigenvalue, as OpenCV scales it: about a grey level
NEW_GUESS = 4  # px from the last guess, for a corner to be tried again


def corners_of(photo: Photo) -> Floats:
    """The best-textured pixel in each cell of a grid, so that faint surfaces get theirs too."""
    cell = max(round(math.sqrt(photo.grey.size / CORNERS) * 0.8), MIN_CELL)
    texture = cv2.cornerMinEigenVal(blur(photo.grey, 1.0), 7)
    rows, columns = (side // cell for side in texture.shape)
    blocks = texture[: rows * cell, : columns * cell].reshape(rows, cell, columns, cell)
    cells = blocks.swapaxes(1, 2).reshape(rows * columns, cell**2)
    row, column = np.divmod(np.arange(len(cells)), columns)
    y, x = np.divmod(cells.argmax(axis=1), cell)
    xy = np.column_stack([column * cell + x, row * cell + y]).astype(float)
    strength = cells.max(axis=1)
    best = np.argsort(-strength, kind="stable")[
        : min(CORNERS, np.count_nonzero(strength > MIN_TEXTURE))
    ]
    return np.asarray(xy[best][photo.contains(xy[best], margin=4)])


def grow(tracker: Tracker, curves: Curves, anchors: Anchors, pending: Floats) -> Anchors:
    """The anchors, and those of the `pending` corners that are found and that others second."""
    tried = np.full(pending.shape, np.inf)
    for _ in range(ROUNDS if len(anchors) else 0):
        distance, nearest = anchors.nearest(pending, 1)
        guess = anchors.predict(pending, nearest)[:, 0]
        is_untried = np.hypot(*(guess - tried).T) > NEW_GUESS
        rows = np.flatnonzero(is_untried & (distance[:, 0] < REACH))
        tried[rows] = guess[rows]
        stretch = anchors.stretch[nearest[rows, 0]]
        found, is_found = tracker.follow(pending[rows], guess[rows], stretch, curves)
        old, stretch = len(anchors), np.concatenate([anchors.stretch, stretch[is_found]])
        joined = replace(anchors + found[is_found], inherited=stretch)
        stays = np.append(np.ones(old, bool), joined.are_seconded(start=old))
        anchors = replace(joined[stays], inherited=stretch[stays])
        done = rows[is_found][stays[old:]]
        pending, tried = np.delete(pending, done, axis=0), np.delete(tried, done, axis=0)
    return anchors
