"""Where the vehicle was, and which way it pointed, at each frame of a drive."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import PchipInterpolator

from ...base.drives import is_photo
from ...base.geodesy import Plane
from ...base.tables import Table
from ...base.trajectory import Trajectory, road_profile, stretches

_LARGEST_LAG_S = 3.0
_BURST_S = 0.4  # stills that follow each other faster are as steady as video
_WALKING_MS = 3.0
_BEND_OVER_M = 4.0


@dataclass(frozen=True)
class Poses:
    """Frames in order of time. Bearings are in the plane, not from true north."""

    times_s: np.ndarray
    xy_m: np.ndarray
    heading_deg: np.ndarray  # not wrapped
    dist_m: np.ndarray
    level_m: np.ndarray
    slope: np.ndarray
    photos: bool  # their aim and positions are far less sure than a video's

    @staticmethod
    def of(frames: Table, times_s: np.ndarray, plane: Plane) -> Poses:
        xy_m = plane.to_metres(frames.lon_lat)
        times_s = times_s + np.arange(len(times_s)) * 1e-6  # strictly rising
        heading = frames["heading"] - plane.north_deg(xy_m)
        if np.isnan(heading).any():
            for part in stretches(times_s, xy_m):
                path = Trajectory.through(times_s[part], xy_m[part])
                xy_m[part] = path.position_at(times_s[part])
                derived = path.heading_at(times_s[part])
                heading[part] = np.where(np.isnan(heading[part]), derived, heading[part])
        dist_m = np.r_[0, np.cumsum(np.hypot(*np.diff(xy_m, axis=0).T))]
        photos = is_photo(frames["source"][0]) and np.ptp(times_s) >= _BURST_S * (len(times_s) - 1)
        on_foot = photos and np.ptp(dist_m) < _WALKING_MS * np.ptp(
            times_s
        )  # a phone's altitude is no use
        profile = road_profile(dist_m, frames["alt_m"] * (np.nan if on_foot else 1))
        return Poses(times_s, xy_m, np.unwrap(heading, period=360), dist_m, *profile, photos)

    @cached_property
    def steps_m(self) -> np.ndarray:
        return np.gradient(self.dist_m) if len(self.dist_m) > 1 else np.zeros(1)

    @cached_property
    def curvature(self) -> np.ndarray:
        """Radians per metre, clockwise."""
        before, after = (
            np.interp(self.dist_m + d, self.dist_m, self.heading_deg)
            for d in (-_BEND_OVER_M / 2, _BEND_OVER_M / 2)
        )
        return np.radians(after - before) / _BEND_OVER_M

    def at(self, frames: np.ndarray, lag_s: float) -> np.ndarray:
        """Rows of x, y, heading, level, slope and curvature, `lag_s` after these frames."""
        if lag_s == 0 or len(self.times_s) < 2:
            return self._values[frames]
        return np.asarray(self._in_time(self.times_s[frames] + lag_s))

    @cached_property
    def _values(self) -> np.ndarray:
        return np.c_[self.xy_m, self.heading_deg, self.level_m, self.slope, self.curvature]

    @cached_property
    def _in_time(self) -> PchipInterpolator:
        # Beyond either end, the vehicle goes on as it was going.
        ends = self._values[[0, -1]].copy()
        velocities = np.gradient(self.xy_m, self.times_s, axis=0)[[0, -1]]
        ends[:, :2] += velocities * [[-_LARGEST_LAG_S], [_LARGEST_LAG_S]]
        times_s = np.r_[
            self.times_s[0] - _LARGEST_LAG_S, self.times_s, self.times_s[-1] + _LARGEST_LAG_S
        ]
        return PchipInterpolator(times_s, np.r_[ends[:1], self._values, ends[1:]])
