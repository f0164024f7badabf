"""Drops fixes that cannot be right, and keeps every good stretch."""

from __future__ import annotations

from bisect import bisect, insort
from collections import Counter
from itertools import pairwise

import numpy as np

from ...base.geodesy import Plane, distances_m
from .fixes import Fixes, lon_lat

_FASTEST_MS = 70
_JITTER_M = 12
_HARDEST_MS2 = 8


def good_rows(fixes: Fixes, times_s: np.ndarray, dropped: Counter[str]) -> np.ndarray:
    """The rows to keep, in order of time. Counts the others by reason."""
    points = lon_lat(fixes)
    on_earth = (np.abs(points) <= (180, 90)).all(axis=1) & points.any(axis=1)
    rows = np.arange(len(fixes))

    def keep(chosen: np.ndarray, reason: str) -> np.ndarray:
        dropped[reason] += len(rows) - len(rows[chosen])
        return rows[chosen]

    rows = keep((fixes["locked"] > 0) & on_earth, "without lock")
    rows = keep(np.abs(times_s[rows]) < 5e9, "without a time")
    rows = keep(np.unique(times_s[rows], return_index=True)[1], "with a repeated time")
    if len(rows) > 2:
        rows = keep(_reachable(points[rows], times_s[rows]), "in wild jumps")
    if len(rows) > 2:
        rows = keep(~_spikes(points[rows], times_s[rows]), "in wild jumps")
    return rows


def _reachable(points: np.ndarray, times_s: np.ndarray) -> np.ndarray:
    """Cut the track at impossible steps, then keep the pieces that fit the longer ones."""

    def excess_m(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        allowed = _FASTEST_MS * np.abs(times_s[b] - times_s[a]) + _JITTER_M
        return distances_m(points[a], points[b]) - allowed

    rows = np.arange(len(points))
    cuts = np.flatnonzero(excess_m(rows[:-1], rows[1:]) > 0) + 1
    pieces = [(start, end - 1) for start, end in pairwise([0, *cuts, len(rows)])]
    ends = np.array(pieces)
    travelled_m = distances_m(points[ends[:, 0]], points[ends[:, 1]])
    lasted_s = times_s[ends[:, 1]] - times_s[ends[:, 0]]
    # A receiver without a real lock sits on one place, so a piece that moves is trusted first.
    driven = (lasted_s > 5) & (travelled_m > 20)
    kept: list[tuple[int, int]] = []
    keep = np.zeros(len(rows), bool)
    for index in np.lexsort((ends[:, 0] - ends[:, 1], ~driven)):
        first, last = pieces[index]
        at = bisect(kept, (first, last))
        links = [(end, first) for _, end in kept[max(at - 1, 0) : at]]
        links += [(last, start) for start, _ in kept[at : at + 1]]
        excess = excess_m(*np.array(links).T).max() if links else 0
        if excess <= 0 or (driven[index] and (excess < 200 or lasted_s[index] > 30)):
            insort(kept, (first, last))
            keep[first : last + 1] = True
    return keep


def _spikes(points: np.ndarray, times_s: np.ndarray) -> np.ndarray:
    """Single fixes further from their neighbours' line than braking or steering could explain."""
    xy = Plane(points).to_metres(points)
    before, after = np.diff(times_s)[:-1], np.diff(times_s)[1:]
    expected = xy[:-2] + (xy[2:] - xy[:-2]) * (before / (before + after))[:, None]
    off_m = np.hypot(*(xy[1:-1] - expected).T)
    excess = np.pad(off_m - _JITTER_M - _HARDEST_MS2 * before * after / 2, 2)
    # A spike pulls its neighbours' lines half as far; a step pulls one of them just as far.
    return excess[1:-1] > 1.5 * np.maximum(np.maximum(excess[:-2], excess[2:]), 0)
