"""Chains strokes that lie one behind the other into tracks, across the gaps between dashes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .strokes import Strokes

STEP_M = 0.5  # between the stations at which a line is known
LONGEST_GAP_M = 14.0  # motorways have 12 m between dashes
_STEEPEST = 0.6  # offset over station; a steeper stroke belongs to a road that we are leaving
_STEEPEST_OVER_A_GAP = 0.15  # as in a change of lane
_SLOPE_OVER_M = 10.0
_LEAST_SLOPE_BASE_M = 2.0
# How far aside a stroke may lie: this much, and more with its range and with the gap before it.
_ASIDE_M, _ASIDE_PER_RANGE, _ASIDE_PER_GAP = 0.3, 0.02, 0.03
_NOD_PER_RANGE = 0.006  # a nod of half a degree scales a far point's offset by this much a metre
_YOUNG_M = 25.0  # a track that is this new may turn out to be a stray part of another


@dataclass(frozen=True)
class Sampled:
    """A stroke at whole stations, which are counted in steps."""

    row: int
    first: int
    offsets_m: np.ndarray
    weights: np.ndarray
    range_m: float

    @property
    def end(self) -> int:
        return self.first + len(self.offsets_m)


class Track:
    """Its strokes come in the order of their first stations, so only its tail can still be met."""

    def __init__(self, stroke: Sampled) -> None:
        self.strokes: list[Sampled] = []
        self.end = self._first = stroke.first
        self._sums = np.zeros((2, 0))  # of the weights, and of the weighted offsets
        self.add(stroke)

    def add(self, stroke: Sampled) -> None:
        self.strokes.append(stroke)
        self.end = max(self.end, stroke.end)
        first = max(self._first, stroke.first - round((LONGEST_GAP_M + _SLOPE_OVER_M) / STEP_M))
        sums, kept = np.zeros((2, self.end - first)), self._sums[:, first - self._first :]
        sums[:, : kept.shape[1]] = kept
        own = np.array([stroke.weights, stroke.weights * stroke.offsets_m])
        start, end = max(stroke.first, first), max(stroke.end, first)
        sums[:, start - first : end - first] += own[:, start - stroke.first :]
        self._first, self._sums = first, sums

    def take_in(self, other: Track) -> None:
        for stroke in other.strokes:
            self.add(stroke)
        other.strokes = []

    def misfit(self, stroke: Sampled) -> float:
        """Above 1, the stroke is of another line."""
        per_range = _ASIDE_PER_RANGE + _NOD_PER_RANGE * abs(stroke.offsets_m[0])
        allowed_m = _ASIDE_M + per_range * stroke.range_m
        if stroke.first < self.end:
            weights, sums = self._sums[:, stroke.first - self._first : stroke.end - self._first]
            own = slice(len(weights))
            shared = np.minimum(weights, stroke.weights[own])
            aside_m = np.abs(sums / np.maximum(weights, 1e-9) - stroke.offsets_m[own])
            return float(aside_m @ shared / max(shared.sum(), 1e-9) / allowed_m)
        gap_m = (stroke.first - self.end + 1) * STEP_M
        weights, sums = self._sums[:, -round(_SLOPE_OVER_M / STEP_M) :]
        painted = np.flatnonzero(weights)
        # Weighted, because the very end of a track may be known from one far view only.
        steps, tail_m = painted - len(weights) + 1, sums[painted] / weights[painted]
        pull = weights[painted] / (1 - steps * STEP_M)
        tail_at_m, offset_m = (np.average(v, weights=pull) for v in (steps * STEP_M, tail_m))
        slopes = _slopes(steps, tail_m, weights[painted])
        slopes += _slopes(np.arange(len(stroke.weights)), stroke.offsets_m, stroke.weights)
        slope = np.clip(np.mean(slopes or [0]), -_STEEPEST_OVER_A_GAP, _STEEPEST_OVER_A_GAP)
        aside_m = abs(offset_m + slope * (gap_m - tail_at_m) - stroke.offsets_m[0])
        return float(aside_m / (allowed_m + _ASIDE_PER_GAP * gap_m))


def track_strokes(strokes: Strokes, rows: np.ndarray) -> list[list[Sampled]]:
    tracks: list[Track] = []
    open_tracks: list[Track] = []
    for stroke in sorted(_sampled(strokes, rows), key=lambda each: (each.first, each.range_m)):
        open_tracks = [t for t in open_tracks if (stroke.first - t.end) * STEP_M <= LONGEST_GAP_M]
        misfits = {track: track.misfit(stroke) for track in open_tracks}
        fitting = [track for track in open_tracks if misfits[track] <= 1]
        if not fitting:
            open_tracks.append(Track(stroke))
            tracks.append(open_tracks[-1])
            continue
        oldest, *others = fitting
        for track in others:
            if (stroke.first - track.strokes[0].first) * STEP_M < _YOUNG_M:
                oldest.take_in(track)
                open_tracks.remove(track)
        min((track for track in fitting if track.strokes), key=misfits.__getitem__).add(stroke)
    return [sorted(t.strokes, key=lambda each: each.first) for t in tracks if t.strokes]


def _slopes(steps: np.ndarray, offsets_m: np.ndarray, weights: np.ndarray) -> list[float]:
    """One, or none if the stretch is too short to have one."""
    if (steps[-1] - steps[0]) * STEP_M < _LEAST_SLOPE_BASE_M:
        return []
    along_m = (steps - np.average(steps, weights=weights)) * STEP_M
    return [float((weights * along_m) @ offsets_m / (weights @ along_m**2))]


def _sampled(strokes: Strokes, rows: np.ndarray) -> Iterator[Sampled]:
    for row in rows.tolist():
        order = np.argsort(strokes.stations_m[row])
        stations_m, offsets_m = strokes.stations_m[row, order], strokes.offsets_m[row, order]
        if np.ptp(offsets_m) <= _STEEPEST * np.ptp(stations_m):
            first, last = np.rint(stations_m[[0, -1]] / STEP_M).astype(int)
            at_m = np.arange(first, last + 1) * STEP_M
            weights = np.interp(at_m, stations_m, strokes.weights[row, order])
            range_m = float(strokes.ranges_m[row].mean())
            yield Sampled(row, int(first), np.interp(at_m, stations_m, offsets_m), weights, range_m)
