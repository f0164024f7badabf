"""Recognises the same line on two passes, each shifted by its own GPS error.

That error can be a lane wide. But it moves neighbouring lines alike, so each stretch of a pass gets
the one sideways shift under which most of its lines meet lines that look like them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely
from scipy.spatial import KDTree

from ....base.tables import groups

SAMPLE_M = 2.0
STRETCH_M = 40.0  # within which a receiver's error hardly changes
SHORTEST_STRETCH = 5  # samples; passes disagree by this much on where a line ends
_SAME_LINE_M = 0.8
_REACH_SIGMAS = 3.0
_FURTHEST_M = 9.0
_PARALLEL = np.cos(np.radians(20))
_UNLIKE_SAY = 0.2  # of a line with another pattern or colour
_PRIOR_SAY = 0.15  # against the evidence of all samples of a stretch
_SHIFT_STEP_M = 0.1
Look = tuple[str, str]  # pattern and colour


@dataclass(frozen=True)
class Samples:
    """Points along lines, in order."""

    lines: np.ndarray  # the index of each point's line
    along_m: np.ndarray
    xy_m: np.ndarray
    ways: np.ndarray
    looks: np.ndarray  # rows of pattern and colour

    @staticmethod
    def of(lines_m: Sequence[shapely.LineString], looks: Sequence[Look]) -> Samples:
        shapes = np.array(lines_m, object)
        lengths_m = shapely.length(shapes)
        along = [np.linspace(0, each, int(each / SAMPLE_M) + 2) for each in lengths_m]
        lines = np.repeat(np.arange(len(along)), list(map(len, along)))
        points = [_points_at(shape, at_m) for shape, at_m in zip(shapes, along, strict=True)]
        ways = np.concatenate([np.gradient(each, axis=0) for each in points])
        ways /= np.maximum(np.linalg.norm(ways, axis=1, keepdims=True), 1e-9)
        return Samples(
            lines,
            np.concatenate(along),
            np.concatenate(points),
            ways,
            np.array(looks, object)[lines],
        )

    def __len__(self) -> int:
        return len(self.lines)


def match_samples(
    new: Samples,
    old: Samples,
    sigmas_m: np.ndarray,
    stretch_of: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> np.ndarray:
    """For each new sample, the old one that is the same paint, or -1.

    `sigmas_m` is each new sample's error against the old ones. `stretch_of` numbers pairs of
    samples, so that those with one number share a shift. It gives -1 to pairs that cannot match.
    """
    reach_m = np.minimum(_SAME_LINE_M + _REACH_SIGMAS * sigmas_m, _FURTHEST_M)
    nearby = KDTree(old.xy_m).query_ball_point(new.xy_m, np.hypot(reach_m, SAMPLE_M))
    a = np.repeat(np.arange(len(new)), list(map(len, nearby)))
    b = np.concatenate(nearby).astype(int)
    steps_m, stretches = old.xy_m[b] - new.xy_m[a], stretch_of(a, b)
    is_abreast = np.abs(np.sum(steps_m * new.ways[a], axis=1)) <= SAMPLE_M * 0.6
    is_parallel = np.abs(np.sum(old.ways[b] * new.ways[a], axis=1)) > _PARALLEL
    usable = is_abreast & is_parallel & (stretches >= 0)
    a, b, steps_m, stretches = a[usable], b[usable], steps_m[usable], stretches[usable]
    matches = np.full(len(new), -1)
    for pairs in groups(stretches):
        ways = new.ways[a[pairs]]
        ways = ways * np.where(ways @ ways[0] < 0, -1, 1)[:, None]  # lines run either way
        asides_m = steps_m[pairs, 0] * ways[:, 1] - steps_m[pairs, 1] * ways[:, 0]
        says = np.where(are_alike(new.looks[a[pairs]], old.looks[b[pairs]]), 1, _UNLIKE_SAY)
        misfits_m = np.abs(asides_m - _best_shift_m(asides_m, says, sigmas_m[a[pairs[0]]]))
        order = np.argsort(-misfits_m)
        met = pairs[order[misfits_m[order] < _SAME_LINE_M]]
        matches[a[met]] = b[met]  # the best fit comes last, and stays
    for rows in groups(new.lines):
        matches[rows] = _steadied(matches[rows], old.lines)
    return matches


def are_alike(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Of looks. What is unknown differs from nothing."""
    return np.asarray(((a == b) | (a == "") | (b == "")).all(axis=-1))


def stretches_of(labels: np.ndarray, shortest: int) -> list[slice]:
    """The runs of one label. A run with fewer samples counts as part of the one before it."""
    starts = np.r_[0, np.flatnonzero(labels[1:] != labels[:-1]) + 1]
    starts = starts[np.diff(np.r_[starts, len(labels)]) >= shortest]
    starts = np.r_[0, starts[1:][labels[starts[1:]] != labels[starts[:-1]]]]
    return [slice(a, b) for a, b in zip(starts, [*starts[1:], len(labels)], strict=True)]


def _steadied(matches: np.ndarray, old_lines: np.ndarray) -> np.ndarray:
    """Along one line. It does not leave an old line for a moment, nor touch one in passing."""
    matches, met = matches.copy(), np.where(matches >= 0, old_lines[matches], -1)
    for line in np.unique(met[met >= 0]):
        if np.sum(met == line) < min(SHORTEST_STRETCH, len(met) / 2):
            matches[met == line], met[met == line] = -1, -1
    lines, counts = np.unique(met[met >= 0], return_counts=True)
    for line in lines[np.argsort(-counts)]:
        for before, after in pairwise(np.flatnonzero(met == line)):
            if 1 < after - before <= 1.5 * STRETCH_M / SAMPLE_M:
                matches[before:after], met[before:after] = matches[before], line
    return matches


def _best_shift_m(asides_m: np.ndarray, says: np.ndarray, sigma_m: float) -> float:
    shifts_m = np.unique(np.rint(asides_m / _SHIFT_STEP_M)) * _SHIFT_STEP_M
    support = np.exp(-2 * ((asides_m - shifts_m[:, None]) / _SAME_LINE_M) ** 2) @ says
    prior = np.exp(-0.5 * _PRIOR_SAY * (shifts_m / max(sigma_m, _SHIFT_STEP_M)) ** 2)
    return float(shifts_m[np.argmax(support * prior)])


def _points_at(line_m: shapely.LineString, at_m: np.ndarray) -> np.ndarray:
    corners_m = shapely.get_coordinates(line_m)
    reached_m = np.r_[0, np.cumsum(np.hypot(*np.diff(corners_m, axis=0).T))]
    return np.stack([np.interp(at_m, reached_m, axis) for axis in corners_m.T], -1)
