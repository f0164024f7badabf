"""Makes one record of a line that several passes or cameras saw.

The pass that saw it first gives its course. A later one only adds what lies beyond that.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import shapely

from ....base.tables import groups
from ..found import Found
from ..passes import CEP_PER_SIGMA, SAME_DRIFT_S, SAME_PASS_M
from .along import SHORTEST_M, simplified
from .overlaps import SHORTEST_STRETCH, STRETCH_M, Samples, are_alike, match_samples, stretches_of

_OTHER_PASS_M = 400.0  # a stretch meets at most two such parts of an earlier pass
_MEETS_WITHIN_M = 12.0  # of an end of the earlier record
_BLEND_M = 60.0  # over which a continuation returns to its own course
_CAMERAS_APART_M = 0.3  # two on one vehicle share the receiver's error


def join_passes(found: list[Found]) -> list[Found]:
    if not found:
        return []
    found = sorted(found, key=lambda item: (item.drive, item.dist_m))
    courses = [shapely.linestrings(item.course_m) for item in found]
    samples = Samples.of(courses, [_look(item) for item in found])
    joiner = _Joiner(samples, _earlier_matches(found, samples))
    for item, rows in zip(found, groups(samples.lines), strict=True):
        joiner.add(item, rows)
    return joiner.records


def _look(item: Found) -> tuple[str, str]:
    return item.values["pattern"], item.values["colour"]


def _earlier_matches(found: list[Found], samples: Samples) -> np.ndarray:
    drives, starts_m, ceps_m = (
        np.array([getattr(item, name) for item in found])[samples.lines]
        for name in ("drive", "dist_m", "cep_m")
    )
    stations_m = starts_m + samples.along_m

    def stretch_of(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        came_by_before = (drives[b] == drives[a]) & (stations_m[b] < stations_m[a] - SAME_PASS_M)
        keys = np.c_[
            drives[a], stations_m[a] // STRETCH_M, drives[b], stations_m[b] // _OTHER_PASS_M
        ]
        numbers = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
        return np.where((drives[b] < drives[a]) | came_by_before, numbers, -1)

    sigmas_m = np.hypot(np.sqrt(2) * ceps_m / CEP_PER_SIGMA, _CAMERAS_APART_M)
    return match_samples(samples, samples, sigmas_m, stretch_of)


class _Joiner:
    def __init__(self, samples: Samples, matches: np.ndarray) -> None:
        self._samples, self._matches = samples, matches
        self._record_of = np.full(len(samples), -1)
        self.records: list[Found] = []

    def add(self, item: Found, rows: np.ndarray) -> None:
        """`rows` are its samples."""
        is_repeat = self._matches[rows] >= 0
        for stretch in stretches_of(is_repeat, SHORTEST_STRETCH):
            if is_repeat[stretch].mean() > 0.5:
                self._repeat(item, rows[stretch][is_repeat[stretch]])
            elif not self._continue(item, rows, stretch):
                piece = self._piece(item, rows[stretch])
                if len(piece.rows) and np.ptp(self._samples.along_m[rows[stretch]]) >= SHORTEST_M:
                    self._record_of[rows[stretch]] = len(self.records)
                    self.records.append(piece)

    def _repeat(self, item: Found, rows: np.ndarray) -> None:
        self._record_of[rows] = self._record_of[self._matches[rows]]
        for own in groups(self._record_of[rows]):
            if (index := self._record_of[rows[own[0]]]) >= 0:
                record, piece = self.records[index], self._piece(item, rows[own])
                is_another_trip = not abs(record.utc_s - item.utc_s) < SAME_DRIFT_S + _duration_s(
                    item
                )
                is_another_trip |= record.drive == item.drive
                passes = record.passes + (is_another_trip and len(own) >= SHORTEST_STRETCH)
                self.records[index] = replace(_with_views(record, piece), passes=passes)

    def _continue(self, item: Found, rows: np.ndarray, stretch: slice) -> bool:
        """Lengthens the record that this line repeats just before or just after the stretch."""
        for beside, fresh in (
            (rows[: stretch.start][::-1], rows[stretch]),
            (rows[stretch.stop :], rows[stretch][::-1]),
        ):
            met = self._matches[beside[:SHORTEST_STRETCH]]
            met = met[met >= 0]
            if not len(met) or (index := self._record_of[met[0]]) < 0:
                continue
            record = self.records[index]
            apart_m = np.hypot(*(record.course_m[[0, -1]] - self._samples.xy_m[met[0]]).T)
            if apart_m.min() < _MEETS_WITHIN_M and are_alike(
                np.array(_look(record)), np.array(_look(item))
            ):
                known_m = record.course_m if apart_m.argmin() else record.course_m[::-1]
                course_m = _lengthened(known_m, self._samples.xy_m[fresh])
                self.records[index] = _along(
                    _with_views(record, self._piece(item, fresh)), course_m
                )
                self._record_of[fresh] = index
                return True
        return False

    def _piece(self, item: Found, rows: np.ndarray) -> Found:
        """The part of a line at these samples, with the views that show it."""
        along_m, every_m = self._samples.along_m[rows], item.views_along_m
        length_m = shapely.linestrings(item.course_m).length
        if np.isclose(np.ptp(along_m), length_m):
            return item
        is_own = (
            np.abs(np.clip(every_m, 0, length_m) - along_m.mean()) <= np.ptp(along_m) / 2 + 1e-6
        )
        order = np.flatnonzero(is_own)[np.argsort(-item.weights[is_own], kind="stable")]
        piece = replace(item, rows=item.rows[order], weights=item.weights[order])
        return _along(piece, self._samples.xy_m[rows]) if len(rows) > 1 else piece


def _duration_s(item: Found) -> float:
    return item.span_s[1] - item.span_s[0]


def _with_views(record: Found, other: Found) -> Found:
    return replace(
        record, rows=np.r_[record.rows, other.rows], weights=np.r_[record.weights, other.weights]
    )


def _along(item: Found, course_m: np.ndarray) -> Found:
    return replace(
        item, xy_m=course_m.mean(axis=0), ring_m=simplified(course_m) - course_m.mean(axis=0)
    )


def _lengthened(known_m: np.ndarray, further_m: np.ndarray) -> np.ndarray:
    """The further points are moved sideways to meet the end, less and less with distance."""
    way = (known_m[-1] - known_m[-2]) / np.hypot(*(known_m[-1] - known_m[-2]))
    across = np.array([way[1], -way[0]])
    reached_m = np.r_[0, np.cumsum(np.hypot(*np.diff(further_m, axis=0).T))]
    shares = np.clip(1 - reached_m / _BLEND_M, 0, 1)
    moved_m = further_m + shares[:, None] * across * ((known_m[-1] - further_m[0]) @ across)
    is_beyond = ((moved_m - known_m[-1]) @ way > 0) | (reached_m > _MEETS_WITHIN_M)
    return np.r_[known_m, moved_m[is_beyond]]
