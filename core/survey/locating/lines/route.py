"""Places as a road engineer gives them: a station along the drive, and an offset to its right."""

from __future__ import annotations

import numpy as np
from scipy.interpolate import CubicSpline

from ..poses import Poses

_LEAST_STEP_M = 1.0  # closer frames add only the receiver's noise to the direction
_RUN_OUT_M = np.array([5.0, 10, 20, 40])  # cameras see beyond both ends of the drive
_PROJECTION_ROUNDS = 4


class Route:
    def __init__(self, poses: Poses, lag_s: float) -> None:
        x, y, heading_deg = poses.at(np.arange(len(poses.dist_m)), lag_s)[:, :3].T
        _, kept = np.unique(poses.dist_m // _LEAST_STEP_M, return_index=True)
        kept = kept[np.r_[True, np.diff(poses.dist_m[kept]) > _LEAST_STEP_M / 2]]
        stations_m, points_m = poses.dist_m[kept], np.c_[x, y][kept]
        angles = np.radians(heading_deg[kept[[0, -1]]])
        first_way, last_way = np.c_[np.sin(angles), np.cos(angles)]
        self._curve = CubicSpline(
            np.r_[stations_m[0] - _RUN_OUT_M[::-1], stations_m, stations_m[-1] + _RUN_OUT_M],
            np.r_[
                points_m[0] - _RUN_OUT_M[::-1, None] * first_way,
                points_m,
                points_m[-1] + _RUN_OUT_M[:, None] * last_way,
            ],
        )

    def place(self, stations_m: np.ndarray, offsets_m: np.ndarray) -> np.ndarray:
        return self._curve(stations_m) + offsets_m[..., None] * self._axes(stations_m)[1]

    def locate(self, points_m: np.ndarray, guesses_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Stations and offsets. Where a drive comes by twice, the guesses choose the pass."""
        stations_m = guesses_m
        for _ in range(_PROJECTION_ROUNDS):
            ahead, _ = self._axes(stations_m)
            stations_m = stations_m + np.sum((points_m - self._curve(stations_m)) * ahead, axis=-1)
        _, right = self._axes(stations_m)
        return stations_m, np.sum((points_m - self._curve(stations_m)) * right, axis=-1)

    def _axes(self, stations_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ahead = self._curve(stations_m, 1)
        ahead /= np.maximum(np.linalg.norm(ahead, axis=-1, keepdims=True), 1e-9)
        return ahead, ahead[..., ::-1] * (1, -1)
