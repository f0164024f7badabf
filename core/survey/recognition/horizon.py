"""Finds the horizon in a single picture, for a camera whose tilt is not known."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from ...base.video.photos import resize
from ...common.locations import HORIZON_MODEL
from ..camera.lens import PANORAMA, Lens
from ..camera.mount import Mount
from .runtime import Network

INPUT_PX = (192, 160)  # width and height, whatever the picture's own shape
_STEEPEST_DEG = 60
_STEP_DEG = 0.25  # so that pictures share cameras, and with them the maps that warp them


def shrunk(picture: np.ndarray) -> np.ndarray:
    scale = min(1, 1.5 * max(np.divide(INPUT_PX, picture.shape[1::-1])))
    return cv2.resize(resize(picture, scale), INPUT_PX, interpolation=cv2.INTER_AREA)


class HorizonFinder:
    def __init__(self) -> None:
        self._network = Network(HORIZON_MODEL)

    def __call__(self, picture: np.ndarray) -> float:
        """From the top, as a share of the height. It may lie outside the picture."""
        small = shrunk(picture)
        both_ways = (small, cv2.flip(small, 1))
        return float(np.mean([self._network(each[None])[0] for each in both_ways]))

    def aimed(self, picture: np.ndarray, lens: Lens, mount: Mount) -> Mount:
        """The mount, with this picture's own pitch if it has none."""
        if mount.pitch_deg is not None or lens.projection == PANORAMA:
            return mount
        _, down, ahead = lens.rays(np.array([lens.cx, self(picture) * lens.height]))
        pitch_deg = np.clip(np.degrees(np.arctan2(down, ahead)), -_STEEPEST_DEG, _STEEPEST_DEG)
        return replace(mount, pitch_deg=round(pitch_deg / _STEP_DEG) * _STEP_DEG)
