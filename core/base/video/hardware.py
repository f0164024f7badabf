"""Finds out whether a graphics chip can decode a video, and does so correctly."""

from __future__ import annotations

import os
from functools import lru_cache
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.codec.hwaccel import HWAccel, hwdevices_available

from ...common.errors import UserError
from .container import is_video, open_container

_DEVICES = ("videotoolbox", "d3d11va", "cuda", "vaapi")
_LARGEST_DIFFERENCE = 2.0


def decoder_name(path: Path) -> str:
    device = _working_device(path) if is_video(path) else None
    return f"on the graphics chip ({device})" if device else "on the CPU"


def acceleration(path: Path) -> HWAccel | None:
    device = _working_device(path)
    return HWAccel(device, allow_software_fallback=True) if device else None


@lru_cache(maxsize=64)
def _working_device(path: Path) -> str | None:
    """A driver may accept a format and then return rubbish, so its first picture is checked."""
    if os.environ.get("ROAD_ASSET_MAPPER_DECODER") == "cpu":
        return None
    for device in (name for name in _DEVICES if name in hwdevices_available()):
        try:
            with open_container(path, HWAccel(device, allow_software_fallback=False)) as container:
                fast = _first_picture(container)
            with open_container(path) as container:
                if np.abs(fast - _first_picture(container)).mean() < _LARGEST_DIFFERENCE:
                    return device
        except (UserError, av.FFmpegError, RuntimeError, ValueError, StopIteration, IndexError):
            continue
    return None


def _first_picture(container: Any) -> np.ndarray:
    return np.asarray(next(container.decode(video=0)).to_ndarray(format="bgr24")[::8, ::8], float)
