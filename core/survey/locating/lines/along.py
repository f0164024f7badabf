"""Lane and edge lines: each track of strokes, cut where its paint stops or its look changes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from ....common.classes import (
    DASHED,
    DOUBLE,
    EDGE_LINE,
    LANE_LINE,
    LINE_COLOURS,
    LINE_PATTERNS,
    SOLID,
)
from ..found import Found
from .strokes import Strokes
from .tracks import STEP_M, Sampled, track_strokes

SHORTEST_M = 5.0
_HIDDEN_GAP_M = 6.0  # a parked car; in an unbroken line, a longer gap is a junction
_VOTE_OVER_M = 10.0
_SHORTEST_LOOK_M = 8.0  # a change of look that lasts less is a misreading
# Wear breaks a solid line into dashes and blur joins a double one, but hardly the other way round.
_PATTERN_SAY = {SOLID: 1.0, DASHED: 0.7, DOUBLE: 1.6}
_EDGE_SHARE = {SOLID: 0.5, DASHED: 0.8, DOUBLE: 0.7}  # of the views; traffic looks like a verge
_SMOOTH_M = 1.5
_SIMPLIFY_M = 0.03
_WEAR_OVER_VIEWS = 5
_WORN_QUANTILE = 0.25


def lines_along(strokes: Strokes, rows: np.ndarray) -> Iterator[Found]:
    for track in track_strokes(strokes, rows):
        runs = [run for run in _runs(track) if strokes.are_borne_out(_rows(run))]
        if runs:
            pieces = _Line(strokes, [stroke for run in runs for stroke in run]).pieces()
            yield from (piece for piece in pieces if strokes.are_sure(piece.rows))


def simplified(points_m: np.ndarray) -> np.ndarray:
    return shapely.get_coordinates(shapely.simplify(shapely.linestrings(points_m), _SIMPLIFY_M))


def _runs(track: Sequence[Sampled]) -> Iterator[list[Sampled]]:
    """The strokes of each unbroken stretch of paint."""
    run: list[Sampled] = []
    end = 0
    for stroke in track:
        if run and stroke.first > end:
            yield run
            run = []
        end = max(end, stroke.end) if run else stroke.end
        run.append(stroke)
    yield run


def _rows(strokes: Sequence[Sampled]) -> np.ndarray:
    return np.array([stroke.row for stroke in strokes])


class _Line:
    """The arrays have a value for each station from its first."""

    def __init__(self, strokes: Strokes, own: list[Sampled]) -> None:
        self._strokes, self._own, self._rows = strokes, own, _rows(own)
        self._first = own[0].first
        self._spans = np.array([(stroke.first, stroke.end) for stroke in own]) - self._first
        self._steps = np.concatenate([np.arange(*span) for span in self._spans])
        self._weights = np.concatenate([stroke.weights for stroke in own])
        self._painted = np.flatnonzero(np.bincount(self._steps))

    def pieces(self) -> Iterator[Found]:
        patterns = self._voted("pattern", LINE_PATTERNS, [_PATTERN_SAY[p] for p in LINE_PATTERNS])
        colours = self._voted("colour", LINE_COLOURS, [1.0] * len(LINE_COLOURS))
        patterns[patterns == ""] = SOLID
        at, offsets_m = self._painted, self._offsets_m()
        is_gap = np.diff(at) * STEP_M > _HIDDEN_GAP_M
        is_gap &= (patterns[at[:-1]] != DASHED) | (patterns[at[1:]] != DASHED)
        is_change = (patterns[at[:-1]] != patterns[at[1:]]) | (colours[at[:-1]] != colours[at[1:]])
        for steps in np.split(at, np.flatnonzero(is_gap | is_change) + 1):
            first, last = steps[[0, -1]]
            if (last - first) * STEP_M >= SHORTEST_M:
                yield self._piece(first, last, offsets_m, patterns[first], colours[first])

    def _offsets_m(self) -> np.ndarray:
        weighted = self._weights * np.concatenate([stroke.offsets_m for stroke in self._own])
        sums = [
            np.bincount(self._steps, values)[self._painted] for values in (weighted, self._weights)
        ]
        every = np.interp(np.arange(self._painted[-1] + 1), self._painted, sums[0] / sums[1])
        return gaussian_filter1d(every, _SMOOTH_M / STEP_M, mode="nearest")

    def _voted(self, field: str, names: Sequence[str], says: Sequence[float]) -> np.ndarray:
        """Where no view can tell, the nearest station decides. Empty if none can anywhere."""
        said = np.repeat(self._strokes.detections[field][self._rows], np.diff(self._spans).ravel())
        votes = np.array(
            [
                np.bincount(self._steps, self._weights * (said == name)) * say
                for name, say in zip(names, says, strict=True)
            ]
        )
        known = np.flatnonzero(votes.any(axis=0))
        if not len(known):
            return np.full(votes.shape[1], "", object)
        # Shares, so that a stretch with many views does not outvote its neighbour.
        shares = votes[:, known] / votes[:, known].sum(axis=0)
        nearest = np.rint(
            np.interp(np.arange(votes.shape[1]), known, np.arange(len(known)))
        ).astype(int)
        smooth = uniform_filter1d(shares[:, nearest], round(_VOTE_OVER_M / STEP_M), axis=1)
        return np.array(names, object)[_without_blips(smooth.argmax(axis=0))]

    def _piece(
        self, first: int, last: int, offsets_m: np.ndarray, pattern: str, colour: str
    ) -> Found:
        middles = self._spans.mean(axis=1)
        inside = np.abs(middles - np.clip(middles, first, last))
        rows = self._rows[inside == inside.min()]
        detections, weights = self._strokes.detections, self._strokes.weights[rows].max(axis=1)
        at_the_edge = np.average(detections["class"][rows] == EDGE_LINE, weights=weights)
        screening, shown = _wear(detections["screening"][rows], weights)
        steps = np.arange(first, last + 1)
        points_m = self._strokes.route.place((self._first + steps) * STEP_M, offsets_m[steps])
        name = EDGE_LINE if at_the_edge > _EDGE_SHARE[pattern] else LANE_LINE
        item = self._strokes.as_found(
            np.r_[rows[shown], np.delete(rows, shown)], name, simplified(points_m)
        )
        item.dist_m = (self._first + first) * STEP_M
        reached_m = np.r_[0, np.cumsum(np.hypot(*np.diff(points_m, axis=0).T))]
        stations_m = self._strokes.stations_m[item.rows].mean(axis=1)
        item.views_along_m = np.interp(stations_m, (self._first + steps) * STEP_M, reached_m)
        item.values = {"pattern": pattern, "colour": colour, "screening": screening}
        return item


def _without_blips(numbers: np.ndarray) -> np.ndarray:
    """A short stretch takes the number of the nearest long one."""
    edges = np.r_[0, np.flatnonzero(np.diff(numbers)) + 1, len(numbers)]
    long = [np.arange(a, b) for a, b in pairwise(edges) if (b - a) * STEP_M >= _SHORTEST_LOOK_M]
    if not long:
        return np.full(len(numbers), np.bincount(numbers).argmax())
    kept = np.concatenate(long)
    return numbers[
        kept[np.rint(np.interp(np.arange(len(numbers)), kept, np.arange(len(kept)))).astype(int)]
    ]


def _wear(screenings: np.ndarray, weights: np.ndarray) -> tuple[float, int]:
    """That of its more worn stretches, and a near view that shows such a stretch."""
    near = np.flatnonzero((weights >= np.median(weights)) & np.isfinite(screenings))
    if not len(near):
        return np.nan, int(weights.argmax())
    smooth = uniform_filter1d(screenings[near], _WEAR_OVER_VIEWS, mode="nearest")
    screening = float(np.quantile(smooth, _WORN_QUANTILE))
    likeness = weights[near] / (0.1 + np.abs(screenings[near] - screening))
    return round(screening, 3), int(near[likeness.argmax()])
