"""Real photographs as road scenes, warped with a guessed camera. More paint can be laid on them."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from ...common.classes import LINE
from ...survey.camera.lens import Lens
from ...survey.camera.mount import Camera
from ...survey.recognition.surfaces import LINE_ACROSS, LINE_ALONG, ROAD, SURFACES
from ...survey.recognition.top_down import COLUMNS, ROWS, view_to_road
from . import effects
from .effects import Rng, pick
from .labels import IGNORE, Label, Photo
from .marking_layout import draw_any_marking, paint_opacity
from .marking_shapes import Marking
from .road_scenes import (
    NO,
    UNKNOWN,
    YES,
    RoadScene,
    clipped,
    homography,
    in_view,
    label_round,
    mapped,
    mark,
    seen_road,
    shape_of,
    unknown_surfaces,
    warp_to_view,
)

_LINES = (LINE_ALONG, LINE_ACROSS)
_ROAD_EDGE_DOUBT_PX = 10
_ALONG_DEG, _ACROSS_DEG = 40, 60  # from straight ahead; a line between the two is neither
_PLACING_TRIES = 14
_FAR_AHEAD_M = shapely.box(-100, 100, 100, 110)


def from_above(rng: Rng, photo: Photo, add_paint: bool = False) -> RoadScene:
    """`add_paint` needs the outline of the road among the labels."""
    picture = photo.read()
    camera = _guessed_camera(rng, photo, *picture.shape[1::-1])
    to_picture = homography(camera)
    # Far beyond the view, to tell how much of a marking lies outside it, but short of the horizon.
    far_px = shapely.get_coordinates(mapped(in_view(_FAR_AHEAD_M), to_picture))[:, 1].max()
    ahead = shapely.box(0, far_px, *picture.shape[1::-1])
    seen = in_view(seen_road(camera))
    shapes = [
        (label, mapped(shape_of(label).intersection(ahead), np.linalg.inv(to_picture)))
        for label in photo.labels
    ]
    shapes = [(label, shape) for label, shape in shapes if shape.area > 1]
    markings = [
        label_round(shape, label.asset_class, label.sign_type)
        for label, shape in shapes
        if label.asset_class not in (ROAD, LINE)
    ]
    if add_paint:
        road = shapely.union_all([shape for label, shape in shapes if label.asset_class == ROAD])
        taken = shapely.union_all([shape for label, shape in shapes if label.asset_class != ROAD])
        added = _placed(rng, road.intersection(seen).difference(taken.buffer(6, 1)))
        picture = _with_paint(rng, picture, added, to_picture)
        markings += [label_round(in_view(m.outline), m.asset_class, m.kind) for m in added]
    surfaces = _surfaces(photo, shapes, markings, seen)
    return RoadScene(warp_to_view(picture, camera), clipped(markings, seen), surfaces)


def ground_from(rng: Rng, photo: Photo, skyline: bool = False) -> np.ndarray:
    """A view without empty corners: of the road, or of what stands beside it."""
    picture = photo.read()
    height, width = picture.shape[:2]
    # Only the lower half is sure to be road, and only the upper part to be free of paint.
    picture = picture[: height * 3 // 5] if skyline else picture[height // 2 :]
    if rng.random() < 0.5:
        picture = cv2.flip(picture, 1)
    lens = Lens.from_hfov(rng.uniform(55, 95), width, len(picture))
    if skyline:
        horizon_px = len(picture) * rng.uniform(-0.3, 0.55)
    else:
        lens, horizon_px = replace(lens, cy=0), -lens.fy * rng.uniform(0.01, 0.06)
    return warp_to_view(picture, _looking_at(rng, lens, horizon_px), fill=True)


def _guessed_camera(rng: Rng, photo: Photo, width: int, height: int) -> Camera:
    lens = Lens.from_hfov(rng.uniform(62, 105), width, height)
    if photo.horizon is not None:
        horizon_px = height * (photo.horizon + rng.normal(0, 0.008))
    elif photo.labels:  # so that the markings are within the view
        top_px = min(label.points[:, 1].min() for label in photo.labels)
        horizon_px = top_px - lens.fy * 1.5 / rng.uniform(7, 22)
    else:
        horizon_px = height * rng.uniform(-0.3, 0.55)
    return _looking_at(rng, lens, horizon_px)


def _looking_at(rng: Rng, lens: Lens, horizon_px: float) -> Camera:
    pitch_deg = np.degrees(np.arctan((horizon_px - lens.cy) / lens.fy))
    return Camera(lens, rng.uniform(0.95, 1.65), pitch_deg, rng.normal(0, 3), rng.normal(0, 0.7))


def _surfaces(
    photo: Photo,
    shapes: list[tuple[Label, BaseGeometry]],
    markings: list[Label],
    seen: BaseGeometry,
) -> np.ndarray:
    surfaces, whole = unknown_surfaces(), shapely.box(0, 0, COLUMNS, ROWS)
    if LINE in photo.complete:
        mark(surfaces, _LINES, whole, NO)
    for label, shape in shapes:
        if label.asset_class == ROAD:
            beside = whole.difference(shape.buffer(_ROAD_EDGE_DOUBT_PX, 1))
            mark(surfaces, SURFACES, beside, NO)
            mark(surfaces, [ROAD], shape, YES)
    for label in markings:
        is_doubt = label.asset_class == IGNORE
        mark(surfaces, _LINES, shape_of(label), UNKNOWN if is_doubt else NO)
        if label.asset_class.startswith("arrow"):
            mark(surfaces, [ROAD], shape_of(label).convex_hull, YES)
    for label, shape in shapes:
        if label.asset_class == LINE and (inside := shape.intersection(whole)).area > 1:
            mark(surfaces, _LINES, inside.buffer(2, 1), UNKNOWN)
            mark(surfaces, [ROAD, *_way_of(inside)], inside, YES)
    mark(surfaces, SURFACES, whole.difference(seen.buffer(12, 1)), NO)
    return surfaces


def _way_of(line_px: BaseGeometry) -> list[str]:
    corners_m = view_to_road(shapely.get_coordinates(line_px.oriented_envelope))
    across_m, along_m = np.abs(max(np.diff(corners_m, axis=0), key=np.linalg.norm))
    off_deg = np.degrees(np.arctan2(across_m, along_m))
    return [LINE_ALONG] if off_deg < _ALONG_DEG else [LINE_ACROSS] if off_deg > _ACROSS_DEG else []


def _placed(rng: Rng, free_px: BaseGeometry) -> list[Marking]:
    placed: list[Marking] = []
    shapely.prepare(free_px)
    for _ in range(pick(rng, [2, 3, 4])):
        marking = draw_any_marking(rng)
        for _ in range(_PLACING_TRIES):
            turn_deg = pick(rng, [0, 0, 0, 180]) + rng.normal(0, 3)
            moved = marking.moved(rng.normal(0, 2), rng.uniform(4, 20), turn_deg)
            is_clear = all(moved.outline.distance(other.outline) > 0.4 for other in placed)
            if is_clear and free_px.contains(in_view(moved.outline)):
                placed.append(moved)
                break
    return placed


def _with_paint(
    rng: Rng, picture: np.ndarray, markings: list[Marking], to_picture: np.ndarray
) -> np.ndarray:
    """Paint brightens what is there, so it lies in the same light and shade."""
    opacity = paint_opacity(rng, [marking.paint for marking in markings], least_freshness=0.8)
    opacity = cv2.warpPerspective(cv2.blur(opacity, (1, 3)), to_picture, picture.shape[1::-1])
    opacity = cv2.GaussianBlur(opacity, (0, 0), rng.uniform(0.5, 1))
    bright = cv2.convertScaleAbs(picture, alpha=rng.uniform(1.3, 2), beta=rng.uniform(15, 50))
    return effects.blend(picture, effects.saturate(bright, 0.5), opacity)
