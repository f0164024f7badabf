"""Finds the panels that hang one above the other, and puts them on one spot.

A small plate is placed far less surely than the sign above it, and may be seen only once. That it
touches that sign in the picture says more about where it is than its own views do.
"""

from __future__ import annotations

from collections import Counter

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ...base.tables import groups
from ...common.classes import SAME_POST_M
from .sign_fit import Sightings

_LARGEST_GAP = 0.5  # between two panels, in heights of the taller one
_LEAST_SHARED_WIDTH = 0.5  # of the narrower one
_USUALLY = 0.7  # of the frames that show both; panels at different distances drift apart
_LARGEST_OVERLAP = 0.5  # in heights of the lower one
_SAME_SPOT_SIGMAS = 3.0


def anchors(
    boxes: np.ndarray,
    frames: np.ndarray,
    tracks: list[np.ndarray],
    xy_m: np.ndarray,
    spreads_m: np.ndarray,
) -> np.ndarray:
    """For each track, the most surely placed track of its stack, which may be itself."""
    owners = np.empty(len(frames), int)
    for index, rows in enumerate(tracks):
        owners[rows] = index
    touching: Counter[tuple[int, int]] = Counter()
    for rows in groups(frames):
        upper, lower = np.nonzero(_is_just_above(boxes[rows]))
        touching.update(zip(owners[rows[upper]], owners[rows[lower]], strict=True))
    pairs = []
    for (a, b), count in touching.items():
        together = len(np.intersect1d(frames[tracks[a]], frames[tracks[b]]))
        allowed_m = SAME_POST_M + _SAME_SPOT_SIGMAS * np.hypot(spreads_m[a], spreads_m[b])
        if count >= _USUALLY * together and np.hypot(*(xy_m[a] - xy_m[b])) < allowed_m:
            pairs.append((a, b))
    ends = np.array(pairs, int).reshape(-1, 2).T
    links = coo_array((np.ones(len(pairs)), tuple(ends)), shape=(len(tracks),) * 2)
    result = np.arange(len(tracks))
    for members in groups(connected_components(links, directed=False)[1]):
        result[members] = members[spreads_m[members].argmin()]
    return result


def on_the_spot(seen: Sightings, xy_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sign that these sightings show if it stands there, and its distance from each."""
    distances_m = np.hypot(*(xy_m - seen.origins_m[:, :2]).T)
    _, slopes, log_sizes = seen.measured.T
    levels_m = seen.origins_m[:, 2] + slopes * distances_m
    level_m = np.average(levels_m, weights=1 / (seen.variances[:, 1] * distances_m**2))
    log_height = np.average(log_sizes + np.log(distances_m), weights=1 / seen.variances[:, 2])
    return np.r_[xy_m, level_m, log_height], distances_m


def _is_just_above(boxes: np.ndarray) -> np.ndarray:
    """For every pair of one frame's boxes: whether the row's is just above the column's."""
    left, top, right, bottom = boxes.T
    shared_px = np.minimum.outer(right, right) - np.maximum.outer(left, left)
    in_line = shared_px > _LEAST_SHARED_WIDTH * np.minimum.outer(right - left, right - left)
    gaps_px, heights_px = top - bottom[:, None], bottom - top
    near = gaps_px < _LARGEST_GAP * np.maximum.outer(heights_px, heights_px)
    return in_line & near & (gaps_px > -_LARGEST_OVERLAP * np.minimum.outer(heights_px, heights_px))
