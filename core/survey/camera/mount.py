"""A lens on a vehicle. Vehicle axes: x right, y forward, z up, from the road below the lens."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...common.errors import UserError
from ...common.schema import REAR
from .lens import PANORAMA, Lens

MOUNT_KEYS = ("height_m", "pitch_deg", "yaw_deg", "roll_deg", "forward_m", "right_m")
_ROOF_HEIGHT_M = 2.1  # where a 360° camera usually is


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


@dataclass(frozen=True)
class Mount:
    """What is known of how a camera sits on the vehicle. None is unknown."""

    height_m: float | None = None
    pitch_deg: float | None = None
    yaw_deg: float | None = None
    roll_deg: float | None = None
    forward_m: float | None = None
    right_m: float | None = None
    rotate_deg: float | None = None  # clockwise, to make the picture upright
    doubt_deg: float | None = None  # of pitch and yaw, once the footage has shown them
    by_tag: bool | None = None  # whether each panorama's direction tag gives its yaw

    @staticmethod
    def of(values: Mapping[str, Any]) -> Mount:
        """From a user's camera settings, or from what an inventory holds."""
        return Mount(**{field.name: values.get(field.name) for field in fields(Mount)})

    @staticmethod
    def from_text(text: str) -> Mount:
        try:
            return Mount.of(dict(json.loads(text or "{}")))
        except (ValueError, TypeError) as error:
            raise UserError(
                "The detections' `mount` field is cut off. Empty it, or detect again."
            ) from error

    def known(self, digits: int = 3) -> dict[str, Any]:
        values = {name: value for name, value in asdict(self).items() if value is not None}
        return {k: round(v, digits) if isinstance(v, float) else v for k, v in values.items()}

    def to_text(self) -> str:
        """The `mount` field, through which one step tells the next what it found."""
        return json.dumps(self.known(), separators=(",", ":"))

    @property
    def is_measured(self) -> bool:
        return self.doubt_deg is not None

    @property
    def upright_turns(self) -> int:
        """Anticlockwise quarter turns."""
        return -int(self.rotate_deg or 0) // 90

    def upright_size(self, width: int, height: int) -> tuple[int, int]:
        return (height, width) if self.upright_turns % 2 else (width, height)

    def over(self, other: Mount) -> Mount:
        """With the other's values where this one has none."""
        return replace(other, **{k: v for k, v in vars(self).items() if v is not None})

    def camera(self, lens: Lens) -> Camera:
        usual = Camera(lens, _ROOF_HEIGHT_M) if lens.projection == PANORAMA else Camera(lens)
        own = {key: getattr(self, key) for key in MOUNT_KEYS}
        return replace(usual, **{key: value for key, value in own.items() if value is not None})


def usual_mount(position: str) -> Mount:
    """Of the `front` or the `rear` camera."""
    return Mount(yaw_deg=180.0 if position == REAR else 0.0)
