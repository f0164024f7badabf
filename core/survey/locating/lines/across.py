"""Stop lines: the strokes across the road that several frames put in one place."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ....common.classes import SOLID, STOP_LINE
from ..found import Found, vote
from ..marking_views import range_spread_m
from .strokes import Strokes

_SAME_LINE_M, _SAME_LINE_SIGMAS = 0.6, 2.5
_BUCKET_M = 10.0
_NEAR_SPREADS = 2.5  # views with up to this many times the best one's spread give the ends


def lines_across(strokes: Strokes, rows: np.ndarray) -> Iterator[Found]:
    heights_m = np.array([camera.height_m for camera in strokes.rig.cameras])[strokes.rig.which]
    spreads_m = range_spread_m(strokes.ranges_m.mean(axis=1), heights_m)
    for group in _grouped(strokes, rows[np.argsort(spreads_m[rows])], spreads_m):
        if strokes.are_borne_out(group) and strokes.are_sure(group):
            near = group[spreads_m[group] <= _NEAR_SPREADS * spreads_m[group[0]]]
            item = strokes.as_found(group, STOP_LINE, _ends_m(strokes.points_m[near]))
            item.spread_m = float(np.hypot(item.spread_m, spreads_m[group[0]]))
            item.values = {
                "pattern": SOLID,
                "colour": vote(strokes.detections["colour"][group], item.weights),
                "screening": round(float(np.median(strokes.detections["screening"][near])), 3),
            }
            yield item


def _grouped(strokes: Strokes, rows: np.ndarray, spreads_m: np.ndarray) -> list[np.ndarray]:
    """The rows come nearest first, so each group is founded by its most exact view."""
    stations_m = strokes.stations_m.mean(axis=1)
    lefts_m, rights_m = strokes.offsets_m.min(axis=1), strokes.offsets_m.max(axis=1)
    by_bucket: dict[int, list[list[int]]] = {}
    for row in rows.tolist():
        bucket = int(stations_m[row] // _BUCKET_M)
        beside = [
            group
            for step in (-1, 0, 1)
            for group in by_bucket.get(bucket + step, [])
            if lefts_m[row] < rights_m[group].max() and rights_m[row] > lefts_m[group].min()
        ]
        apart_m = [abs(stations_m[group[0]] - stations_m[row]) for group in beside]
        if min(apart_m, default=np.inf) < _SAME_LINE_M + _SAME_LINE_SIGMAS * spreads_m[row]:
            beside[int(np.argmin(apart_m))].append(row)
        else:
            by_bucket.setdefault(bucket, []).append([row])
    return [np.array(group) for groups in by_bucket.values() for group in groups]


def _ends_m(points_m: np.ndarray) -> np.ndarray:
    """The first stroke's line, as long as all of them together show it. Near ones are cut off."""
    start_m, end_m = points_m[0, [0, -1]]
    way = (end_m - start_m) / np.hypot(*(end_m - start_m))
    along_m = (points_m - start_m) @ way
    return start_m + np.array([[along_m.min()], [along_m.max()]]) * way
