"""A lens on a vehicle. Vehicle axes: x right, y forward, z up, from the road below the lens."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .lens import Lens


def rotations(angles_deg: np.ndarray) -> np.ndarray:
    """Matrices (..., 3, 3) from camera to vehicle axes, for rows of pitch, yaw and roll."""
    pitch, yaw, roll = np.moveaxis(np.radians(angles_deg), -1, 0)
    ahead = np.stack([np.sin(yaw) * np.cos(pitch), np.cos(yaw) * np.cos(pitch), np.sin(pitch)], -1)
    right = np.stack([np.cos(yaw), -np.sin(yaw), np.zeros_like(yaw)], -1)
    down = np.stack([np.sin(yaw) * np.sin(pitch), np.cos(yaw) * np.sin(pitch), -np.cos(pitch)], -1)
    cos, sin = np.cos(roll)[..., None], np.sin(roll)[..., None]
    return np.stack([right * cos + down * sin, down * cos - right * sin, ahead], axis=-1)


@dataclass(frozen=True)
class Camera:
    lens: Lens
    height_m: float = 1.35
    pitch_deg: float = 0.0  # up is positive
    yaw_deg: float = 0.0  # clockwise from the direction of travel
    roll_deg: float = 0.0  # right side down is positive
    forward_m: float = 0.0  # from the GPS antenna
    right_m: float = 0.0

    @cached_property
    def rotation(self) -> np.ndarray:
        """Takes camera axes to vehicle axes."""
        return rotations(np.array([self.pitch_deg, self.yaw_deg, self.roll_deg]))

    @property
    def looks_back(self) -> bool:
        return bool(np.cos(np.radians(self.yaw_deg)) < 0)

    def placed(self, antenna_m: np.ndarray, heading_deg: float) -> tuple[np.ndarray, np.ndarray]:
        """On level ground: the point below the lens, and the turn from vehicle to world axes."""
        cos, sin = np.cos(np.radians(heading_deg)), np.sin(np.radians(heading_deg))
        to_world = np.array([[cos, sin], [-sin, cos]])
        return antenna_m + to_world @ (self.right_m, self.forward_m), to_world

    def directions(self, pixels: np.ndarray) -> np.ndarray:
        """Unit directions in vehicle axes."""
        return self.lens.rays(pixels) @ self.rotation.T

    def project(self, points_m: np.ndarray) -> np.ndarray:
        """Pixels of points (..., 3) in vehicle axes."""
        return self.lens.pixels((points_m - (0, 0, self.height_m)) @ self.rotation)

    def road_to_pixels(self, road_m: np.ndarray) -> np.ndarray:
        return self.project(np.concatenate([road_m, np.zeros_like(road_m[..., :1])], -1))

    def pixels_to_road(self, pixels: np.ndarray) -> np.ndarray:
        """Where pixels meet the road; NaN at and above the horizon."""
        directions = self.directions(pixels)
        drop = np.where(directions[..., 2:] < -1e-3, -directions[..., 2:], np.nan)
        return directions[..., :2] * self.height_m / drop
