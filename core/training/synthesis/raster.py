"""Polygons to pixels."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

_SUBPIXEL_BITS = 4
_OVERSAMPLING = 3


def fill(
    canvas: np.ndarray,
    shape: BaseGeometry,
    colour: float | tuple[float, ...],
    to_pixels: Callable[[np.ndarray], np.ndarray] = lambda points: points,
) -> None:
    """Paint a shape with hard edges."""
    rings = [
        np.round((to_pixels(shapely.get_coordinates(ring)) - 0.5) * 2**_SUBPIXEL_BITS).astype("i4")
        for ring in shapely.get_rings(shapely.get_parts(shape))
    ]
    if rings:
        cv2.fillPoly(canvas, rings, np.array(colour, float, ndmin=1).tolist(), shift=_SUBPIXEL_BITS)


def coverage(shape_px: BaseGeometry, height: int, width: int) -> np.ndarray:
    """The share of each pixel that a shape covers."""
    canvas = np.zeros((height * _OVERSAMPLING, width * _OVERSAMPLING), np.uint8)
    fill(canvas, shape_px, 255, lambda points: points * _OVERSAMPLING)
    return cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA) / np.float32(255)
