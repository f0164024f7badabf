"""A smooth path through noisy fixes: position, heading, slope and distance at any time."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.linalg import solveh_banded

from .geodesy import turn_deg

_STEP_S = 0.1
_JERK_M2_S5 = 2.0  # how freely a car's acceleration changes
_CREEP_MS = 0.3
_SHORTEST_MOVE_M = 6.0
_LONGEST_REVERSE_M = 150.0
_SLOPE_OVER_M = 15.0


@dataclass(frozen=True)
class Trajectory:
    """Samples on an even time grid, in a plane."""

    times_s: np.ndarray
    xy_m: np.ndarray
    heading_deg: np.ndarray  # where the vehicle points; not wrapped, so it can be interpolated
    dist_m: np.ndarray  # does not grow while standing
    noise_m: float  # scatter of the fixes

    @staticmethod
    def through(times_s: np.ndarray, xy_m: np.ndarray) -> Trajectory:
        """`times_s` rises strictly and has no long gap."""
        noise_m = _noise_m(times_s, xy_m)
        times_s, xy_m = _bridge_stops(times_s, xy_m)
        count = max(int(np.ceil(np.ptp(times_s) / _STEP_S)) + 1, 4)
        grid_s = np.linspace(times_s[0], max(times_s[-1], times_s[0] + 1e-3), count)
        speeds = np.hypot(*np.diff(xy_m, axis=0).T) / np.diff(times_s)
        top_ms = np.quantile(speeds, 0.8) if len(speeds) else 0
        jerk = _JERK_M2_S5 * np.clip(top_ms / 8, 0.1, 1) ** 3  # a walker changes pace less
        path = _smooth(times_s, xy_m, grid_s, noise_m**2 / jerk)
        return Trajectory(grid_s, path, *_heading_and_distance(grid_s, path, noise_m), noise_m)

    def position_at(self, times_s: np.ndarray) -> np.ndarray:
        return np.stack([np.interp(times_s, self.times_s, axis) for axis in self.xy_m.T], -1)

    def heading_at(self, times_s: np.ndarray) -> np.ndarray:
        return np.interp(times_s, self.times_s, self.heading_deg)

    def distance_at(self, times_s: np.ndarray) -> np.ndarray:
        return np.interp(times_s, self.times_s, self.dist_m)


def stretches(times_s: np.ndarray, xy_m: np.ndarray, shortest_gap_s: float = 4.0) -> list[slice]:
    """Cuts where the road in between is unknown: a long silence over which the vehicle moved."""
    steps_s, steps_m = np.diff(times_s), np.hypot(*np.diff(xy_m, axis=0).T)
    usual_s = np.median(steps_s) if len(steps_s) else 0
    silent = steps_s > np.clip(10 * usual_s, shortest_gap_s, 15)
    cuts = (silent & (steps_m > 30)) | (steps_s > 900) | (steps_m > 70 * steps_s + 12)
    return [slice(a, b) for a, b in pairwise([0, *(np.flatnonzero(cuts) + 1), len(times_s)])]


def road_profile(dist_m: np.ndarray, alt_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Smoothed altitude and slope (rise over run) at each distance. Flat where there is none."""
    known = np.isfinite(alt_m)
    if known.sum() < 2 or np.ptp(dist_m) < _SLOPE_OVER_M:
        return np.zeros(len(dist_m)), np.zeros(len(dist_m))
    along_m, first = np.unique(dist_m[known], return_index=True)
    grid_m = np.linspace(dist_m.min(), dist_m.max(), int(np.ptp(dist_m) / 3) + 2)
    measured = alt_m[known][first, None]
    rough_m = max(_noise_m(along_m, measured), 0.05)
    level = _smooth(along_m, measured, grid_m, rough_m**2 * _SLOPE_OVER_M**5 * 4)[:, 0]
    slope = np.clip(np.gradient(level, grid_m), -0.2, 0.2)
    level = np.r_[0, np.cumsum((slope[1:] + slope[:-1]) / 2 * np.diff(grid_m))]
    return np.interp(dist_m, grid_m, level), np.interp(dist_m, grid_m, slope)


def _noise_m(times_s: np.ndarray, values: np.ndarray) -> float:
    """Scatter, from how far each fix lies off the cubic through its four neighbours."""
    if len(times_s) < 7:
        return 0.3
    times = np.lib.stride_tricks.sliding_window_view(times_s, 5)
    weights = 1 / np.prod(times[:, :, None] - times[:, None, :] + np.eye(5), axis=2)
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    windows = np.lib.stride_tricks.sliding_window_view(values, 5, axis=0)
    off = np.abs(np.einsum("nk,nak->na", weights, windows - windows[..., :1]))
    return float(np.clip(np.quantile(off, 0.8) / 1.28, 0.02, 5))


def _bridge_stops(times_s: np.ndarray, xy_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A smooth curve would swing wide across a pause in the log, so pin it down there."""
    steps_s = np.diff(times_s)
    pauses = np.flatnonzero((steps_s > 3) & (np.hypot(*np.diff(xy_m, axis=0).T) < 1.5 * steps_s))
    extra = [np.arange(times_s[i] + 1.5, times_s[i + 1] - 1, 1.0) for i in pauses]
    filled_s = np.unique(np.concatenate([times_s, *extra]))
    return filled_s, np.stack([np.interp(filled_s, times_s, axis) for axis in xy_m.T], -1)


def _smooth(at: np.ndarray, values: np.ndarray, grid: np.ndarray, stiffness: float) -> np.ndarray:
    """The curve on an even grid that balances its misfit against its third derivative."""
    straight = np.stack([np.interp(grid, at, axis) for axis in values.T], -1)
    if len(at) < 3:
        return straight
    count, step = len(grid), grid[1] - grid[0]
    place = np.clip((at - grid[0]) / step, 0, count - 1 - 1e-9)
    left, share = place.astype(int), place % 1
    bands, target = np.zeros((4, count)), np.zeros((count, values.shape[1]))
    centred = values - values[0]
    for offset, weight in ((0, 1 - share), (1, share)):
        np.add.at(bands[0], left + offset, weight**2)
        np.add.at(target, left + offset, weight[:, None] * centred)
    np.add.at(bands[1], left, share * (1 - share))
    third = np.array([-1, 3, -3, 1]) * np.sqrt(min(stiffness / step**5, 1e8))
    for i in range(4):
        for j in range(i, 4):
            bands[j - i, i : count - 3 + i] += third[i] * third[j]
    bands[0] += 1e-6  # keeps the system solvable however sparse the fixes are
    target += 1e-6 * (straight - values[0])
    return solveh_banded(bands, target, lower=True) + values[0]


def _heading_and_distance(
    times_s: np.ndarray, xy_m: np.ndarray, noise_m: float
) -> tuple[np.ndarray, np.ndarray]:
    velocity = np.gradient(xy_m, times_s, axis=0, edge_order=2)
    speed = np.hypot(*velocity.T)
    course = np.degrees(np.arctan2(*velocity.T))
    moves = _moves(xy_m, speed, noise_m)
    moving, steered = np.zeros(len(speed), bool), np.zeros(len(speed), bool)
    for move in moves:
        moving[move] = True
        # The course means little at a crawl, where the heading cannot change much anyway.
        steered[move] = speed[move] >= min(1 + 2 * noise_m, 0.5 * speed[move].max())
    dist_m = np.r_[0, np.cumsum(np.hypot(*np.diff(xy_m, axis=0).T) * moving[1:])]
    if not moves:
        return np.zeros(len(speed)), dist_m

    # A course that flips across a halt is a change of gear.
    ends = [course[move][steered[move]][[0, -1]] for move in moves]
    lengths_m = np.array([np.ptp(dist_m[move]) for move in moves])
    flips = [abs(turn_deg(after[0] - before[1])) > 130 for before, after in pairwise(ends)]
    backwards = np.zeros(len(moves), bool)
    short = lengths_m < _LONGEST_REVERSE_M
    # A drive may begin by backing out of a parking space.
    backwards[0] = bool(flips) and flips[0] and short[0] and lengths_m[0] < lengths_m[1]
    for index, flip in enumerate(flips, 1):
        backwards[index] = backwards[index - 1] != flip and short[index]
    for move, back in zip(moves, backwards, strict=True):
        course[move] += 180 * back
    heading = np.interp(times_s, times_s[steered], np.unwrap(course[steered], period=360))
    return heading, dist_m


def _moves(xy_m: np.ndarray, speed: np.ndarray, noise_m: float) -> list[slice]:
    """The spells of real travel. A receiver's wander never gets far without turning about."""
    rows, reach = np.arange(len(speed)), round(2 / _STEP_S)
    before, after = xy_m[np.maximum(rows - reach, 0)], xy_m[np.minimum(rows + reach, len(rows) - 1)]
    going_m = np.maximum(np.hypot(*(after - xy_m).T), np.hypot(*(xy_m - before).T))
    moving = (speed > _CREEP_MS) & (going_m > 1.0 + noise_m)
    edges = np.flatnonzero(np.diff(np.r_[False, moving, False])).reshape(-1, 2)
    shortest_m = _SHORTEST_MOVE_M + 2 * noise_m
    return [
        slice(start, end)
        for start, end in edges
        if np.hypot(*np.ptp(xy_m[start:end], axis=0))
        > (3 if speed[start:end].max() > 2.5 + 2 * noise_m else shortest_m)
    ]
