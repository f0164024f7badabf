"""Draws what a camera sees of a made-up world."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
import shapely

from ...base.video.photos import resize
from ...common.classes import DASHED, DOUBLE, STOP_LINE
from ...survey.camera.mount import Camera
from ..synthesis import effects, raster
from ..synthesis.sign_faces import Face, draw_back
from .world import LANE_M, PaintedLine, Panel, World

_TEXEL_M = 0.025
_TILE_PX, _TILES = 256, 14
_CANVAS_M = _TEXEL_M * _TILE_PX * _TILES
_LINE_M, _STOP_LINE_M = 0.12, 0.4
_SHARP_WITHIN_M = 16.0
_DRAWN_WITHIN_M = 75.0
_GRASS, _ASPHALT, _PAINT = (62, 112, 84), (88, 86, 85), (222, 226, 226)
_KERB_COLOURS = {
    "red": (48, 52, 185),
    "yellow": (50, 185, 220),
    "green": (85, 135, 50),
    "white": _PAINT,
    "grey": (150, 153, 155),
    "pavement": (120, 126, 132),
}


class Painter:
    def __init__(self, world: World, camera: Camera) -> None:
        self._world, self._camera = world, camera
        rng, lens = np.random.default_rng(0), camera.lens
        grid = np.stack(np.meshgrid(np.arange(lens.width), np.arange(lens.height)), -1) + 0.5
        road_m = camera.pixels_to_road(grid)
        ranges_m = np.nan_to_num(np.hypot(road_m[..., 0], road_m[..., 1]), nan=np.inf)
        self._is_ground = (ranges_m < 1e4).astype(np.uint8)
        self._horizon = int(self._is_ground.any(axis=1).argmax())
        self._sharp_from = max(
            int((ranges_m.min(axis=1) < _SHARP_WITHIN_M).argmax()), self._horizon
        )
        self._road_m = np.nan_to_num(road_m, nan=1e4).clip(-1e4, 1e4).astype(np.float32)
        rise = camera.directions(grid)[..., 2:].clip(0, 1) ** 0.6
        self._sky = ((232, 222, 210) - rise * (10, 65, 115)).astype(np.uint8)

        grain = sum(effects.blotches(rng, _TILE_PX, _TILE_PX, px) * s for px, s in ((2, 5), (9, 3)))
        tile = cv2.merge([np.clip(np.asarray(grain) + 24, 0, 48).astype(np.uint8)] * 3)
        self._grain = np.tile(tile, (_TILES, _TILES, 1))
        self._corner_m = np.full(2, np.inf)
        self._canvas = self._blurred = self._grain

        # Everything upright is a flat picture, with another for its back.
        self._boards = [(panel, draw_back(rng, panel.face)) for panel in world.panels]
        post = Face("", np.full((64, 2, 4), (120, 122, 124, 255), np.uint8))
        for panel in world.panels:
            centre_m = panel.centre_m * (1, 1, 0.5) - np.r_[panel.normal, 0] * 0.05
            self._boards.append((Panel(post, centre_m, panel.centre_m[2], panel.facing_deg), post))
        trees = [Face("", _tree(rng)) for _ in range(6)]
        for at_m in np.arange(world.along_m[0], world.along_m[-1], 6):
            right_m = world.other_lane_m / 2 + effects.pick(rng, [-1, 1]) * rng.uniform(12, 24)
            tree, height_m = effects.pick(rng, trees), rng.uniform(5, 10)
            centre_m = np.r_[world.place(at_m, right_m), height_m / 2]
            self._boards.append(
                (Panel(tree, centre_m, height_m, float(world.heading_at(at_m))), tree)
            )
        self._centres_m = np.array([board.centre_m[:2] for board, _ in self._boards])

    def __call__(self, antenna_m: np.ndarray, heading_deg: float) -> np.ndarray:
        origin_m, to_world = self._camera.placed(antenna_m, heading_deg)
        picture = self._ground(origin_m, to_world)
        distances_m = np.hypot(*(self._centres_m - origin_m).T)
        for index in np.argsort(-distances_m)[(distances_m > _DRAWN_WITHIN_M).sum() :]:
            board, back = self._boards[index]
            corners_m = board.corners_m()
            corners_m[:, :2] = (corners_m[:, :2] - origin_m) @ to_world
            face = board.face if board.faces(origin_m) else back
            _paste(picture, face.picture, self._camera.project(corners_m))
        return picture

    def _ground(self, origin_m: np.ndarray, to_world: np.ndarray) -> np.ndarray:
        focus_m = origin_m + to_world @ self._camera.rotation[:2, 2] * 25
        if np.abs(focus_m - self._corner_m - _CANVAS_M / 2).max() > 12:
            self._draw_canvas(focus_m)
        to_texels = np.c_[to_world, origin_m - self._corner_m] / _TEXEL_M
        picture = self._sky.copy()
        for rows, canvas, scale in (
            (slice(self._horizon, self._sharp_from), self._blurred, 0.25),
            (slice(self._sharp_from, None), self._canvas, 1),
        ):
            if self._road_m[rows].size:
                texels = cv2.transform(self._road_m[rows], to_texels * scale - (0, 0, 0.5))
                ground = cv2.remap(canvas, texels, None, cv2.INTER_LINEAR, borderValue=_GRASS)
                cv2.copyTo(ground, self._is_ground[rows], picture[rows])
        return picture

    def _draw_canvas(self, focus_m: np.ndarray) -> None:
        """The ground round a point. It starts on a whole tile, so the grain stays in place."""
        tile_m, world = _TILE_PX * _TEXEL_M, self._world
        self._corner_m = np.round((focus_m - _CANVAS_M / 2) / tile_m) * tile_m
        near_m = world.along_m[np.hypot(*(world.route_m - focus_m).T) < _CANVAS_M]
        middle_m = world.other_lane_m / 2

        def strip(along_m: np.ndarray, right_m: float, width_m: float) -> shapely.Polygon:
            left, right = (world.place(along_m, right_m + s * width_m / 2) for s in (-1, 1))
            return shapely.Polygon([*left, *right[::-1]])

        markings = [
            m for m in world.markings if m.outline.distance(shapely.Point(focus_m)) < _CANVAS_M
        ]
        lines = [
            (shape, _KERB_COLOURS[line.colour])
            for line in world.lines
            for shape in _paint_of(world, line, near_m[0], near_m[-1])
            if line.pattern != DASHED or not any(m.outline.intersects(shape) for m in markings)
        ]
        canvas = cv2.add(np.zeros_like(self._grain), (*_GRASS, 0))
        for shape, colour in (
            (strip(near_m, middle_m, 2 * LANE_M + 1.2), _ASPHALT),
            *lines,
            *((marking.paint, _PAINT) for marking in markings),
            *(
                (strip(along_m, right_m, width_m), colour)
                for along_m, right_m, width_m, colour in self._kerb_bands(near_m)
            ),
        ):
            raster.fill(canvas, shape, colour, lambda xy: (xy - self._corner_m) / _TEXEL_M)
        self._canvas = cv2.addWeighted(canvas, 1, self._grain, 1, -24)
        self._blurred = resize(self._canvas, 0.25)

    def _kerb_bands(
        self, near_m: np.ndarray
    ) -> Iterator[tuple[np.ndarray, float, float, tuple[float, ...]]]:
        """The camera keeps to the route, so a kerb's face is drawn on the ground it hides."""
        for kerb in self._world.kerbs:
            along_m, side = (
                near_m[(near_m >= kerb.from_m - 0.5) & (near_m <= kerb.to_m)],
                np.sign(kerb.right_m),
            )
            foot_m, spread = abs(kerb.right_m), 1 / (1 - kerb.height_m / self._camera.height_m)
            line_m = foot_m - kerb.line_gap_m
            for start_m, end_m, name in (
                (foot_m, foot_m + 3, "pavement"),
                (foot_m, (foot_m + 0.15) * spread, kerb.colour),
                (line_m - 0.12, line_m, kerb.line),
            ):
                if name and len(along_m) > 1:
                    colour = tuple(kerb.shade * np.array(_KERB_COLOURS[name]))
                    yield along_m, side * (start_m + end_m) / 2, end_m - start_m, colour


def _paint_of(world: World, line: PaintedLine, from_m: float, to_m: float) -> list[shapely.Polygon]:
    """What lies between these stations."""
    from_m, to_m = max(from_m, line.from_m), min(to_m, line.to_m)
    if line.asset_class == STOP_LINE:
        pieces, width_m = [line], _STOP_LINE_M
    elif line.pattern == DASHED:
        period_m = line.dash_m + line.gap_m
        starts_m = np.arange(from_m - (from_m - line.from_m) % period_m, to_m, period_m)
        pieces = [
            replace(line, from_m=at, to_m=min(at + line.dash_m, line.to_m)) for at in starts_m
        ]
        width_m = _LINE_M
    else:
        asides_m = (-_LINE_M, _LINE_M) if line.pattern == DOUBLE else (0,)
        pieces = [
            replace(line, from_m=from_m, to_m=to_m, right_m=line.right_m + m) for m in asides_m
        ]
        width_m = _LINE_M
    courses = [world.course(piece) for piece in pieces if from_m <= to_m]
    return [
        shapely.linestrings(c).buffer(width_m / 2, cap_style="flat") for c in courses if len(c) > 1
    ]


def _tree(rng: effects.Rng) -> np.ndarray:
    y, x = np.mgrid[-1:1:160j, -1:1:112j]
    crown = np.hypot(x, (y + 0.22) * 1.3) + 0.07 * effects.blotches(rng, 160, 112, 9) < 0.85
    trunk = (np.abs(x) < 0.06) & (y > 0) & ~crown
    shade = 1 + 0.2 * effects.blotches(rng, 160, 112, 4)[..., None]
    colour = (
        crown[..., None] * np.array([48, 96, 58]) + trunk[..., None] * np.array([45, 60, 75])
    ) * shade
    return np.dstack([colour.clip(0, 255), 255 * (crown | trunk)]).astype(np.uint8)


def _paste(picture: np.ndarray, face: np.ndarray, quad_px: np.ndarray) -> None:
    size = np.array(picture.shape[1::-1])
    if not np.isfinite(quad_px).all() or np.ptp(quad_px, axis=0).max() > 3 * size[0]:
        return
    low = np.clip(quad_px.min(axis=0) - 1, 0, size).astype(int)
    high = np.clip(quad_px.max(axis=0) + 2, 0, size).astype(int)
    if (high <= low).any():
        return
    face = resize(face, min(1, 1.3 * np.ptp(quad_px[:, 1]) / len(face)))
    height, width = face.shape[:2]
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32) - 0.5
    warp = cv2.getPerspectiveTransform(corners, (quad_px - low - 0.5).astype(np.float32))
    patch = cv2.warpPerspective(face, warp, (high - low).tolist())
    target = picture[low[1] : high[1], low[0] : high[0]]
    clear = cv2.cvtColor(255 - patch[..., 3], cv2.COLOR_GRAY2BGR)
    colour = cv2.cvtColor(patch, cv2.COLOR_BGRA2BGR)
    target[:] = cv2.add(cv2.multiply(target, clear, scale=1 / 255), colour)
