"""Lists each direction of a road once, however often it was driven."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from scipy.spatial import KDTree

_STEP_M = 5.0
_SAME_ROAD_M = 9.0  # two lanes and the error of two receivers
_OTHER_WAY_M = 14.0  # what a unit of direction counts for, so that a turn of 38° is another road
_SHORTEST_M = 15.0  # of what is left of a line


def each_way_once(
    lines_m: Sequence[np.ndarray], ranks: Sequence[Any]
) -> list[tuple[int, np.ndarray]]:
    """The parts of each line that no line of a lower rank runs along, with that line's index."""
    if not lines_m:
        return []
    dense = [shapely.get_coordinates(shapely.LineString(m).segmentize(_STEP_M)) for m in lines_m]
    middles_m = [(points[1:] + points[:-1]) / 2 for points in dense]
    steps_m = np.concatenate([np.diff(points, axis=0) for points in dense])
    directions = steps_m / np.maximum(np.hypot(*steps_m.T), 1e-9)[:, None]
    places = np.c_[np.concatenate(middles_m), directions * _OTHER_WAY_M]
    counts = list(map(len, middles_m))
    order = np.argsort(sorted(range(len(ranks)), key=ranks.__getitem__))
    rank_of = np.repeat(order, counts)
    a, b = KDTree(places).query_pairs(_SAME_ROAD_M, output_type="ndarray").T
    # A line that begins where another ends does not run along it.
    apart_m = abs(np.sum((places[a, :2] - places[b, :2]) * directions[a], axis=1))
    lengths_m = np.hypot(*steps_m.T)
    beside = (apart_m < 0.49 * (lengths_m[a] + lengths_m[b])) & (rank_of[a] != rank_of[b])
    is_repeat = np.zeros(len(places), bool)
    is_repeat[np.where(rank_of[a] > rank_of[b], a, b)[beside]] = True
    parts = []
    for index, repeats in enumerate(np.split(is_repeat, np.cumsum(counts)[:-1])):
        if not repeats.any():
            parts.append((index, lines_m[index]))
            continue
        edges = np.flatnonzero(np.diff(np.r_[True, repeats, True]))
        for start, end in edges.reshape(-1, 2):
            part_m = dense[index][start : end + 1]
            if np.hypot(*np.diff(part_m, axis=0).T).sum() >= _SHORTEST_M:
                parts.append((index, part_m))
    return parts
