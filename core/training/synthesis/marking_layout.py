"""Where drawn markings and lines go on a stretch of road, and how their paint wears."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from ...common.classes import MARKING_CLASSES, OTHER
from ...survey.recognition.top_down import COLUMNS, ROWS, road_to_view
from . import effects, raster, road_paint
from .effects import Rng, pick
from .marking_shapes import Marking, draw_marking
from .road_paint import Stripes

_CLASS_DRAW = (*MARKING_CLASSES, OTHER, OTHER, "arrow_left", "arrow_straight")
_PIVOT_M = 10  # ahead of the camera, where a skewed road crosses the straight one


@dataclass(frozen=True)
class Layout:
    markings: list[Marking]
    stripes: list[Stripes]


def draw_any_marking(rng: Rng) -> Marking:
    return draw_marking(rng, pick(rng, _CLASS_DRAW))


def lay_out(rng: Rng, seen: BaseGeometry, edges_m: tuple[float, float]) -> Layout:
    u = rng.uniform
    lane_m, shift_m = u(2.7, 3.9), u(-1, 1)
    skew_deg = rng.normal(0, pick(rng, [1.5, 4, 12]))
    lanes = [x for x in shift_m + lane_m * np.arange(-2, 3) if edges_m[0] < x < edges_m[1]]
    _, near, _, far = seen.bounds
    markings: list[Marking] = []
    y = u(near, far)
    for _ in range(rng.integers(2, 14)):
        marking = draw_any_marking(rng)
        y = y if rng.random() < 0.35 else near - 1 + (far - near + 1) * rng.random() ** 1.2
        turn_deg = pick(rng, [0] * 12 + [180] * 7 + [u(0, 360)]) + rng.normal(0, 2)
        x = pick(rng, [*lanes, shift_m]) + rng.normal(0, 0.25)
        marking = marking.moved(x, y - _PIVOT_M, turn_deg).moved(0, _PIVOT_M, skew_deg)
        if all(marking.outline.distance(other.outline) > 0.5 for other in markings):
            markings.append(marking)

    bend = rng.normal(0, pick(rng, [0.002, 0.002, 0.008]))
    stripes = [
        road_paint.lane_line(rng, x, bend)
        for x in shift_m + lane_m * (np.arange(-2, 4) - 0.5)
        if edges_m[0] - 0.3 < x < edges_m[1] + 0.3 and rng.random() < 0.7
    ]
    for edge_m, side in zip(edges_m, (-1, 1), strict=True):
        if rng.random() < 0.35:  # an edge line
            stripes.append(road_paint.lane_line(rng, edge_m - side * u(0.25, 0.7), 0))
    for _ in range(rng.integers(3)):
        piece = road_paint.clutter(rng)
        paint = affinity.rotate(piece.paint, pick(rng, [0, 180]) + rng.normal(0, 5))
        stripes.append(replace(piece, paint=affinity.translate(paint, u(*edges_m), u(near, far))))
    kept_clear = shapely.union_all([m.outline.convex_hull.buffer(0.2, 1) for m in markings])
    skewed = [affinity.rotate(s.paint, -skew_deg, (0, _PIVOT_M)).buffer(0) for s in stripes]
    return Layout(
        markings,
        [replace(s, paint=p.difference(kept_clear)) for s, p in zip(stripes, skewed, strict=True)],
    )


def paint_opacity(
    rng: Rng, shapes_m: list[BaseGeometry], least_freshness: float = 0.55
) -> np.ndarray:
    """For each pixel of the view from above."""
    u = rng.uniform
    canvas = np.zeros((ROWS * 2, COLUMNS * 2), np.uint8)
    freshness = u(least_freshness, 1.2)
    for shape in shapes_m:
        strength = 255 * min(1, freshness * u(0.7, 1.5))
        raster.fill(canvas, shape, strength, lambda points: road_to_view(points) * 2)
    opacity = cv2.resize(canvas, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA) / np.float32(255)
    if rng.random() < 0.5:
        wear = effects.blotches(rng, ROWS, COLUMNS, u(1.5, 4))
        wear += effects.blotches(rng, ROWS, COLUMNS, u(8, 40)) * u(0.3, 1)
        opacity *= np.clip(wear * u(0.1, 0.4) + u(0.7, 1.3), 0.15, 1)
    return opacity
