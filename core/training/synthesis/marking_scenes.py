"""Training pictures for the marking model.

Paint is laid on real road surfaces, photographed by a random camera, and warped back to the
top-down view with slightly wrong angles, so it carries the blur and skew of real footage.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from ...common.classes import MARKING_CLASSES
from ...survey.camera.lens import Lens
from ...survey.camera.mount import Camera
from ...survey.recognition.top_down import COLUMNS, PIXEL_M, ROWS, road_to_view, view_to_road
from . import effects, raster, road_paint
from .effects import Rng, log_uniform, pick
from .labels import Label, Photo
from .marking_shapes import Marking, draw_marking

_CLASS_DRAW = (*MARKING_CLASSES, "other", "other", "arrow_left", "arrow_straight")
_WHITE, _YELLOW = np.array([1.0, 1.0, 1.0]), np.array([0.3, 0.78, 1.0])


@dataclass
class MarkingScenes:
    """Makes square top-down pictures with their outlines."""

    roads: Sequence[Photo]  # photographs of roads without markings
    labelled: Sequence[Photo] = ()  # photographs whose markings are all outlined
    scenery: Sequence[Photo] = ()  # any street photographs, used for what stands on the road
    side_px: int = ROWS

    def __call__(self, rng: Rng) -> tuple[np.ndarray, list[Label]]:
        roll = rng.random()
        if self.labelled and (roll < 0.1 or not self.roads):
            view, labels = _from_above(rng, pick(rng, self.labelled))
            view = effects.relight(rng, view)
        elif roll < 0.22:
            view, labels = _from_above(rng, pick(rng, self.roads))
            view = effects.relight(rng, view)
        else:
            view, labels = self._painted(rng)
        # Centred near a marking, so that little of a small tile is empty.
        centre = (
            pick(rng, labels).points.mean(axis=0) if labels else np.array([COLUMNS / 2, ROWS * 0.7])
        )
        corner = centre + self.side_px * (rng.uniform(-0.3, 0.3, 2) - 0.5)
        x, y = np.clip(corner, 0, np.array([COLUMNS, ROWS]) - self.side_px).astype(int)
        window = shapely.box(x, y, x + self.side_px, y + self.side_px)
        cut = [_clipped(label, window) for label in labels]
        return view[y : y + self.side_px, x : x + self.side_px], [
            c.moved((-x, -y)) for c in cut if c
        ]

    def _painted(self, rng: Rng) -> tuple[np.ndarray, list[Label]]:
        camera = _random_camera(rng)
        seen = _seen_road(camera)
        ground, edges_m = self._surface(rng)
        markings, white, yellow = _lay_out(rng, seen, edges_m)
        ground = _paint(rng, _paint(rng, ground, yellow, _YELLOW), white, _WHITE)
        if rng.random() < 0.3:
            light = effects.shadow(rng, ROWS, COLUMNS, 55)
            ground = cv2.multiply(ground, cv2.merge([light**0.85, light, light]), dtype=cv2.CV_8U)

        size = (camera.lens.width, camera.lens.height)
        to_picture = _homography(camera)
        picture = cv2.warpPerspective(ground, to_picture, size, borderMode=cv2.BORDER_REPLICATE)
        hidden = self._obstruct(rng, picture, camera)
        picture = effects.degrade(rng, effects.relight(rng, picture))

        believed = replace(
            camera,
            pitch_deg=camera.pitch_deg + rng.normal(0, pick(rng, [0.3, 0.7, 1.5])),
            roll_deg=camera.roll_deg + rng.normal(0, 1),
            height_m=camera.height_m * np.exp(rng.normal(0, 0.1)),
        )
        to_view = np.linalg.inv(_homography(believed))
        view = _warp_to_view(picture, believed)
        visible = shapely.box(0, 0, *size).difference(hidden)
        visible = visible.intersection(_mapped(_in_view(seen), to_picture))
        visible = visible.intersection(
            _mapped(_in_view(_seen_road(believed)), _homography(believed))
        )
        labels = []
        for marking in markings:
            outline, telltale = (
                _mapped(_in_view(shape.intersection(seen)), to_picture).intersection(visible)
                for shape in (marking.outline, marking.telltale)
            )
            share = _mapped(telltale, np.linalg.inv(to_picture)).area * PIXEL_M.prod()
            needed = 0.15 if marking.asset_class == "pedestrian_crossing" else 0.35
            if share > needed * marking.telltale.area and not outline.is_empty:
                paint = _mapped(_in_view(marking.paint.intersection(seen)), to_view @ to_picture)
                if _stands_out(view, paint):
                    labels.append(_label(marking.asset_class, _mapped(outline, to_view)))
        return view, labels

    def _surface(self, rng: Rng) -> tuple[np.ndarray, tuple[float, float]]:
        """The bare ground from above, and where the carriageway ends on either side."""
        u = rng.uniform
        ground, _ = _from_above(rng, pick(rng, self.roads), fill=True)
        edges_m = (-pick(rng, [u(2, 6), u(5, 9), 9]), pick(rng, [u(2, 3), u(3, 7), 9]))
        if rng.random() < 0.3:
            return cv2.convertScaleAbs(ground, alpha=u(0.5, 0.9)), edges_m
        if self.scenery and rng.random() < 0.6:
            ground, _ = _from_above(rng, pick(rng, self.scenery), fill=True, skyline=True)
        # The bottom middle of a road photograph is the surface itself.
        photo = pick(rng, self.roads).read()
        h, w = photo.shape[:2]
        patch = photo[int(h * 0.74) : int(h * 0.92), int(w * 0.38) : int(w * 0.62)]
        patch = cv2.resize(patch, (int(rng.integers(60, 260)), int(rng.integers(60, 380))))
        tile = cv2.copyMakeBorder(
            patch, 0, ROWS - len(patch), 0, COLUMNS - patch.shape[1], cv2.BORDER_REFLECT
        )
        contrast = u(0.1, 0.8)
        level = patch.mean(axis=(0, 1)) * 0.3 + patch.mean() * 0.7
        level = level / level.mean() * u(40, 150)
        stains = effects.blotches(rng, ROWS, 1, 60) * u(0, 4)
        stains = stains + effects.blotches(rng, 1, COLUMNS, 25) * u(0, 6)
        stains += effects.blotches(rng, ROWS, COLUMNS, u(8, 60)) * u(0, 5)
        tile = cv2.add(
            cv2.transform(tile, np.c_[np.eye(3) * contrast, level - patch.mean((0, 1)) * contrast]),
            cv2.merge([stains] * 3),
            dtype=cv2.CV_8U,
        )
        for _ in range(rng.integers(5)):  # repairs and manhole covers
            spot = shapely.Point(u(*edges_m), u(2, 24)).buffer(
                log_uniform(rng, 0.25, 2), cap_style=pick(rng, ["round", "square"])
            )
            raster.fill(tile, spot, tuple(level * u(0.65, 1.4)), road_to_view)
        left, right = (int(np.clip(road_to_view(np.array([x, 0]))[0], 0, COLUMNS)) for x in edges_m)
        ground[:, left:right] = tile[:, left:right]
        for x, side in zip(edges_m, (-1, 1), strict=True):  # kerbs and pavements
            kerb = shapely.box(x, 0, x + side * pick(rng, [0.15, 0.3, u(1, 3)]), 26)
            raster.fill(ground, kerb, tuple(level * u(0.9, 1.7)), road_to_view)
        return ground, edges_m

    def _obstruct(self, rng: Rng, picture: np.ndarray, camera: Camera) -> BaseGeometry:
        """Paste stand-ins for vehicles, posts and the bonnet; return what they hide."""
        u = rng.uniform
        height, width = picture.shape[:2]
        blocks = []
        for _ in range(rng.integers(4)):
            foot = np.array([pick(rng, [-1, 1]) * u(1, 8), u(5, 24)])
            half, top = pick(rng, [(u(0.8, 1.3), 1.6), (u(0.8, 1.3), 1.6), (u(0.04, 0.25), 1.5)])
            corners = camera.project(
                np.array([[foot[0] - half, foot[1], top], [foot[0] + half, foot[1], 0]])
            )
            if np.isfinite(corners).all():
                radius = abs(corners[1, 0] - corners[0, 0]) / 6
                blocks.append(shapely.box(*corners.ravel()).buffer(-radius).buffer(radius, 3))
        if rng.random() < 0.35:
            bonnet = shapely.Point(width * u(0.4, 0.6), height).buffer(1, 8)
            blocks.append(affinity.scale(bonnet, width * u(0.45, 1.2), height * u(0.08, 0.3)))
        frame = shapely.box(0, 0, width, height)
        for block in blocks:
            x0, y0, x1, y1 = np.nan_to_num(block.intersection(frame).bounds).astype(int)
            if x1 - x0 < 2 or y1 - y0 < 2:
                continue
            photo = pick(rng, self.scenery or self.roads).read()
            texture = effects.random_window(rng, photo[: len(photo) * 3 // 5], x1 - x0, y1 - y0)
            opacity = np.zeros((y1 - y0, x1 - x0), np.float32)
            raster.fill(opacity, affinity.translate(block, -x0, -y0), 1)
            texture = cv2.convertScaleAbs(texture, alpha=u(0.25, 1.1))
            picture[y0:y1, x0:x1] = effects.blend(picture[y0:y1, x0:x1], texture, opacity)
        return shapely.union_all(blocks)


def _random_camera(rng: Rng) -> Camera:
    u = rng.uniform
    width = int(pick(rng, [u(480, 720), u(640, 960), u(900, 1400)]))
    lens = Lens.from_hfov(u(55, 115), width, int(width * u(0.5, 0.75)))
    pitch = pick(rng, [u(-8, 4), u(-8, 4), u(-8, 4), u(-25, -8), u(-8, 4), u(-48, -25)])
    if pitch > -8:  # the sky is not needed
        sky = int(max(0, lens.cy + lens.fy * np.tan(np.radians(pitch - 4))))
        lens = replace(lens, height=lens.height - sky, cy=lens.cy - sky)
    return Camera(lens, u(1, 2.1), pitch, rng.normal(0, 2), rng.normal(0, 0.7))


def _homography(camera: Camera) -> np.ndarray:
    """From pixels of the top-down view to pixels of a pinhole camera."""
    lens = camera.lens
    origin, column, row = view_to_road(np.array([[0, 0], [1, 0], [0, 1]]))
    road = np.c_[[*(column - origin), 0], [*(row - origin), 0], [*origin, -camera.height_m]]
    intrinsics = np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]])
    return intrinsics @ camera.rotation.T @ road


def _warp_to_view(picture: np.ndarray, camera: Camera, fill: bool = False) -> np.ndarray:
    return cv2.warpPerspective(
        picture,
        _homography(camera),
        (COLUMNS, ROWS),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REFLECT if fill else cv2.BORDER_CONSTANT,
    )


def _seen_road(camera: Camera) -> BaseGeometry:
    """The part of the top-down view, in metres, that is in the picture."""
    grid = view_to_road(np.mgrid[0 : COLUMNS + 1 : 8, 0 : ROWS + 1 : 6].T)
    return shapely.multipoints(grid[camera.lens.shows(camera.road_to_pixels(grid))]).convex_hull


def _in_view(shape_m: BaseGeometry) -> BaseGeometry:
    return shapely.transform(shape_m, road_to_view)


def _mapped(shape: BaseGeometry, homography: np.ndarray) -> BaseGeometry:
    def apply(points: np.ndarray) -> np.ndarray:
        projected = np.c_[points, np.ones(len(points))] @ homography.T
        return projected[:, :2] / projected[:, 2:]

    return shapely.transform(shape, apply).buffer(0)


def _stands_out(view: np.ndarray, paint_px: BaseGeometry) -> bool:
    """Labelling paint that has faded into its surroundings would teach the model to guess."""
    paint = np.zeros(view.shape[:2], np.uint8)
    raster.fill(paint, paint_px, 1)
    around = cv2.dilate(paint, np.ones((9, 9), np.uint8)) - paint
    return sum(cv2.mean(view, paint)) > sum(cv2.mean(view, around)) * 1.04 + 9


def _label(asset_class: str, outline: BaseGeometry) -> Label:
    whole = outline if outline.geom_type == "Polygon" else outline.convex_hull
    return Label(asset_class, shapely.get_coordinates(whole.exterior.simplify(0.3)))


def _clipped(label: Label, window: BaseGeometry) -> Label | None:
    whole = shapely.Polygon(label.points).buffer(0)
    inside = whole.intersection(window)
    needed = 0.15 if label.asset_class == "pedestrian_crossing" else 0.4
    return _label(label.asset_class, inside) if inside.area > max(needed * whole.area, 25) else None


def _from_above(
    rng: Rng, photo: Photo, fill: bool = False, skyline: bool = False
) -> tuple[np.ndarray, list[Label]]:
    """A photograph warped with a guessed camera that keeps its markings within the view."""
    picture, labels = photo.read(), tuple(label.as_outline() for label in photo.labels)
    if skyline:  # what stands beside a road, without the road and its unlabelled paint
        picture, labels = picture[: len(picture) * 3 // 5], ()
    height, width = picture.shape[:2]
    if not labels and rng.random() < 0.5:
        picture = cv2.flip(picture, 1)
    lens = Lens.from_hfov(rng.uniform(55, 95), width, height)
    horizon = height * rng.uniform(-0.3, 0.55)
    if photo.horizon and not skyline:
        horizon = height * (photo.horizon + rng.normal(0, 0.015))
    elif fill and not skyline:  # only the lower half is sure to be road
        picture, horizon = picture[height // 2 :], -lens.fy * rng.uniform(0.01, 0.06)
        lens = replace(lens, height=len(picture), cy=0)
    if labels:
        top = min(label.points[:, 1].min() for label in labels)
        horizon = top - lens.fy * 1.5 / rng.uniform(7, 22)
    pitch = np.degrees(np.arctan((horizon - lens.cy) / lens.fy))
    camera = Camera(lens, rng.uniform(1.3, 1.9), pitch, rng.normal(0, 4), rng.normal(0, 1))
    if not labels:
        return _warp_to_view(picture, camera, fill), []
    to_picture = _homography(camera)
    seen = _mapped(_in_view(_seen_road(camera)), to_picture)
    shown = [c for label in labels if (c := _clipped(label, seen))]
    to_view = np.linalg.inv(to_picture)
    warped = [_label(c.asset_class, _mapped(shapely.Polygon(c.points), to_view)) for c in shown]
    return _warp_to_view(picture, camera, fill), warped


def _lay_out(
    rng: Rng, seen: BaseGeometry, edges_m: tuple[float, float]
) -> tuple[list[Marking], list[BaseGeometry], list[BaseGeometry]]:
    """Markings in lanes, then all white paint and all yellow paint."""
    u = rng.uniform
    lane_m, shift_m = u(2.7, 3.9), u(-1, 1)
    skew = rng.normal(0, pick(rng, [1.5, 4, 12]))
    lanes = [x for x in shift_m + lane_m * np.arange(-2, 3) if edges_m[0] < x < edges_m[1]]
    _, near, _, far = seen.bounds
    markings: list[Marking] = []
    y = u(near, far)
    for _ in range(rng.integers(3, 18)):
        marking = draw_marking(rng, pick(rng, _CLASS_DRAW))
        y = y if rng.random() < 0.35 else near - 1 + (far - near + 1) * rng.random() ** 1.2
        turn = pick(rng, [0] * 12 + [180] * 7 + [u(0, 360)]) + rng.normal(0, 2)
        x = pick(rng, [*lanes, shift_m]) + rng.normal(0, 0.25)
        marking = marking.moved(x, y - 10, turn).moved(0, 10, skew)
        if all(marking.outline.distance(other.outline) > 0.5 for other in markings):
            markings.append(marking)

    bend = rng.normal(0, 0.002)
    lines = [
        road_paint.lane_line(rng, x, bend)
        for x in shift_m + lane_m * (np.arange(-2, 4) - 0.5)
        if edges_m[0] - 0.3 < x < edges_m[1] + 0.3 and rng.random() < 0.7
    ]
    for _ in range(rng.integers(3)):
        piece = affinity.rotate(road_paint.clutter(rng), pick(rng, [0, 180]) + rng.normal(0, 5))
        lines.append(affinity.translate(piece, u(*edges_m), u(near, far)))
    kept_clear = shapely.union_all([m.outline.convex_hull.buffer(0.2, 1) for m in markings])
    lines = [
        affinity.rotate(line, -skew, (0, 10)).buffer(0).difference(kept_clear) for line in lines
    ]
    white: list[BaseGeometry] = []
    yellow: list[BaseGeometry] = []
    for shape, chance in [(s, 0.2) for s in lines] + [(m.paint, 0.07) for m in markings]:
        (yellow if rng.random() < chance else white).append(shape)
    return markings, white, yellow


def _paint(
    rng: Rng, ground: np.ndarray, shapes_m: list[BaseGeometry], tint: np.ndarray
) -> np.ndarray:
    if not shapes_m:
        return ground
    u = rng.uniform
    canvas = np.zeros((ROWS * 2, COLUMNS * 2), np.uint8)
    freshness = u(0.55, 1.2)
    for shape in shapes_m:
        strength = 255 * min(1, freshness * u(0.7, 1.5))
        raster.fill(canvas, shape, strength, lambda points: road_to_view(points) * 2)
    opacity = cv2.resize(canvas, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA) / np.float32(255)
    if rng.random() < 0.5:
        wear = effects.blotches(rng, ROWS, COLUMNS, u(1.5, 4))
        wear += effects.blotches(rng, ROWS, COLUMNS, u(8, 40)) * u(0.3, 1)
        opacity *= np.clip(wear * u(0.1, 0.4) + u(0.7, 1.3), 0.15, 1)
    level = min(255, ground[ROWS // 2 :, 160:352].mean() * u(1.2, 1.9) + u(35, 100))
    colour = cv2.add(np.zeros_like(ground), (*(tint * level), 0))
    return effects.blend(ground, colour, opacity)
