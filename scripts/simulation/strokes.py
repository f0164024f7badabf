"""The strokes of line that a flawless model would report of a made-up world."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely

from ...core.common.classes import DASHED, LINE, SOLID, STOP_LINE
from ...core.common.schema import BOX
from ...core.survey.camera.mount import Camera
from ...core.survey.recognition.strokes import FURTHEST_M, STATIONS
from ...core.training.rendering.world import PaintedLine, World

_STEP_M = 0.25
_HALF_WIDTH_M = 0.15
_ASIDE_M = 8.0
_SURELY_SOLID_M = 7.5


def simulate_strokes(
    world: World, camera: Camera, antenna_m: np.ndarray, heading_deg: float, nod_px: np.ndarray
) -> Iterator[dict[str, Any]]:
    origin_m, to_world = camera.placed(antenna_m, heading_deg)
    here_m = world.along_m[np.hypot(*(world.route_m - origin_m).T).argmin()]
    for line in world.lines:
        for points_m in _paint_near(world, line, here_m):
            road_m = (points_m - origin_m) @ to_world
            is_shown = camera.lens.shows(camera.road_to_pixels(road_m), 4)
            is_shown &= (np.abs(road_m) < (_ASIDE_M, FURTHEST_M)).all(axis=1)
            if is_shown.sum() < STATIONS:
                continue
            centre_m = road_m[is_shown][np.linspace(0, is_shown.sum() - 1, STATIONS).astype(int)]
            across_m = np.array([0, 1] if line.asset_class == STOP_LINE else [1, 0]) * _HALF_WIDTH_M
            pixels = camera.road_to_pixels(np.r_[centre_m - across_m, (centre_m + across_m)[::-1]])
            pixels += nod_px
            is_cut_dash = line.pattern == DASHED and not is_shown.all()
            is_short = line.pattern == SOLID and is_shown.sum() * _STEP_M < _SURELY_SOLID_M
            yield {
                "kind": LINE,
                "class": line.asset_class,
                "pattern": "" if is_cut_dash or is_short else line.pattern,
                "colour": line.colour,
                "score": 0.9,
                "screening": 0.9,
                "outline": shapely.Polygon(pixels).wkt,
                **dict(zip(BOX, (*pixels.min(axis=0), *pixels.max(axis=0)), strict=True)),
            }


def _paint_near(world: World, line: PaintedLine, here_m: float) -> list[np.ndarray]:
    """Points along each unbroken piece."""
    reach_m = 2 * FURTHEST_M
    stations_m = np.arange(
        max(line.from_m, here_m - reach_m), min(line.to_m, here_m + reach_m), _STEP_M
    )
    if line.asset_class == STOP_LINE:
        left_m, right_m = world.course(line)
        return [np.linspace(left_m, right_m, 15)] if abs(line.from_m - here_m) < reach_m else []
    if line.pattern != DASHED:
        return [world.place(stations_m, line.right_m)]
    dashes, within_m = np.divmod(stations_m - line.from_m, line.dash_m + line.gap_m)
    return [
        world.place(stations_m[(dashes == dash) & (within_m <= line.dash_m)], line.right_m)
        for dash in np.unique(dashes)
    ]
