"""Training pictures for the marking model.

Paint is laid on real road surfaces, photographed by a random camera, and warped back to the
top-down view with slightly wrong angles, so it carries the blur and skew of real footage.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from ...common.classes import BOX_JUNCTION
from ...survey.camera.lens import Lens
from ...survey.camera.mount import Camera
from ...survey.recognition.surfaces import LINE_ACROSS, LINE_ALONG, ROAD, SURFACES
from ...survey.recognition.top_down import COLUMNS, ROWS, road_to_view, view_to_road
from . import effects, raster, road_paint
from .effects import Rng, log_uniform, pick
from .labels import IGNORE, Label, Photo
from .marking_layout import Layout, lay_out, paint_opacity
from .road_photos import from_above, ground_from
from .road_scenes import (
    NO,
    UNKNOWN,
    YES,
    RoadScene,
    homography,
    in_view,
    label_round,
    mapped,
    mark,
    seen_road,
    unknown_surfaces,
    warp_to_view,
)

_WHITE, _YELLOW = np.array([1.0, 1.0, 1.0]), np.array([0.3, 0.78, 1.0])
_VERGE_COLOURS = ((55, 110, 80), (50, 125, 105), (85, 135, 150), (70, 95, 125))
_LINES = (LINE_ALONG, LINE_ACROSS)
_LINE_MARGIN_M = 0.07  # makes a double line one band, and a single one as wide as real labels are
Shown = Callable[[BaseGeometry], BaseGeometry]  # from metres to what the view shows, in its pixels


@dataclass
class MarkingScenes:
    roads: Sequence[Photo]  # photographs of roads without markings
    labelled: Sequence[Photo] = ()  # photographs whose markings are all outlined
    scenery: Sequence[Photo] = ()  # any street photographs, used for what stands on the road

    def __call__(self, rng: Rng) -> tuple[np.ndarray, list[Label]]:
        """A square picture for a dataset, with its outlines."""
        roll = rng.random()
        if self.labelled and (roll < 0.3 or not self.roads):
            scene = from_above(rng, pick(rng, self.labelled))
        elif roll > 0.88:
            scene = from_above(rng, pick(rng, self.roads))
        else:
            scene = self.painted(rng)
        tile = scene.tile(rng, (ROWS, ROWS))
        markings = [label for label in tile.labels if label.asset_class != IGNORE]
        return effects.relight(rng, tile.view), markings

    def painted(self, rng: Rng) -> RoadScene:
        camera = _random_camera(rng)
        seen = seen_road(camera)
        ground, edges_m, is_drawn = self._surface(rng)
        layout = lay_out(rng, seen, edges_m)
        ground = _with_paint(rng, ground, layout)
        if rng.random() < 0.4:
            light = effects.shadow(rng, ROWS, COLUMNS, pick(rng, [25, 55, 55, 90]))
            ground = cv2.multiply(ground, cv2.merge([light**0.85, light, light]), dtype=cv2.CV_8U)

        size = (camera.lens.width, camera.lens.height)
        to_picture = homography(camera)
        picture = cv2.warpPerspective(ground, to_picture, size, borderMode=cv2.BORDER_REPLICATE)
        hidden = self._obstruct(rng, picture, camera)
        believed = replace(
            camera,
            pitch_deg=camera.pitch_deg + rng.normal(0, pick(rng, [0.3, 0.7, 1.5])),
            roll_deg=camera.roll_deg + rng.normal(0, 1),
            height_m=camera.height_m * np.exp(rng.normal(0, 0.1)),
        )
        view = warp_to_view(effects.degrade(rng, picture), believed)
        to_view = np.linalg.inv(homography(believed))
        visible = mapped(in_view(seen_road(believed)), homography(believed)).difference(hidden)
        visible_m = shapely.transform(
            mapped(
                visible.intersection(mapped(in_view(seen), to_picture)), np.linalg.inv(to_picture)
            ),
            view_to_road,
        )

        def shown(shape_m: BaseGeometry) -> BaseGeometry:
            inside = shapely.get_parts(shape_m.intersection(visible_m))
            areas = shapely.multipolygons(inside[shapely.area(inside) > 0])
            return mapped(in_view(areas), to_view @ to_picture)

        labels = []
        for marking in layout.markings:
            if (outline := shown(marking.outline)).area > 1:
                share = marking.telltale.intersection(visible_m).area / marking.telltale.area
                needed = 0.15 if marking.asset_class == "pedestrian_crossing" else 0.45
                is_plain = share > needed and _stands_out(view, shown(marking.paint))
                labels.append(
                    label_round(outline, marking.asset_class if is_plain else IGNORE, marking.kind)
                )
        carriageway_m = shapely.box(edges_m[0], seen.bounds[1], edges_m[1], seen.bounds[3])
        return RoadScene(
            view, labels, _surfaces(view, layout, carriageway_m, seen, shown, is_drawn)
        )

    def _surface(self, rng: Rng) -> tuple[np.ndarray, tuple[float, float], bool]:
        """The bare ground from above, where the carriageway ends, and whether that is drawn."""
        u = rng.uniform
        ground = ground_from(rng, pick(rng, self.roads))
        edges_m = (-pick(rng, [u(2, 6), u(5, 9), 9]), pick(rng, [u(2, 3), u(3, 7), 9]))
        if rng.random() < 0.2:
            return cv2.convertScaleAbs(ground, alpha=u(0.5, 0.9)), edges_m, False
        has_verges = rng.random() < 0.35
        if has_verges:
            ground = _verge(rng)
        elif self.scenery:
            ground = ground_from(rng, pick(rng, self.scenery), skyline=True)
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
        if has_verges:
            return ground, edges_m, True
        for x, side in zip(edges_m, (-1, 1), strict=True):  # kerbs and pavements
            kerb = shapely.box(x, 0, x + side * pick(rng, [0.15, 0.3, u(1, 3)]), 26)
            raster.fill(ground, kerb, tuple(level * u(0.9, 1.7)), road_to_view)
        for shape, brightness in road_paint.lookalikes(rng, edges_m):
            raster.fill(ground, shape, tuple(level * brightness), road_to_view)
        return ground, edges_m, True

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


def _verge(rng: Rng) -> np.ndarray:
    """Grass, dry grass or earth."""
    colour = np.array(pick(rng, _VERGE_COLOURS)) * rng.uniform(0.6, 1.4) + rng.normal(0, 6, 3)
    grain = effects.blotches(rng, ROWS, COLUMNS, log_uniform(rng, 1.5, 12)) * rng.uniform(
        0.02, 0.25
    )
    return np.clip((1 + grain[..., None]) * colour, 0, 255).astype(np.uint8)


def _with_paint(rng: Rng, ground: np.ndarray, layout: Layout) -> np.ndarray:
    shapes = [stripes.paint for stripes in layout.stripes] + [m.paint for m in layout.markings]
    yellow_chances = [0.3] * len(layout.stripes)
    yellow_chances += [0.9 if m.kind == BOX_JUNCTION else 0.07 for m in layout.markings]
    is_yellow = rng.random(len(shapes)) < yellow_chances
    for tint, has_it in ((_YELLOW, is_yellow), (_WHITE, ~is_yellow)):
        if has_it.any():
            opacity = paint_opacity(rng, [shapes[index] for index in np.flatnonzero(has_it)])
            road_level = ground[ROWS // 2 :, 160:352].mean()
            level = min(255, road_level * rng.uniform(1.2, 1.9) + rng.uniform(35, 100))
            if tint is _YELLOW and rng.random() < 0.5:  # old paint on a pale road
                level = road_level * rng.uniform(0.95, 1.35)
                tint = np.array([rng.uniform(0.3, 0.65), rng.uniform(0.75, 0.92), 1])
            colour = cv2.add(np.zeros_like(ground), (*(tint * level), 0))
            ground = effects.blend(ground, colour, opacity)
    return ground


def _surfaces(
    view: np.ndarray,
    layout: Layout,
    carriageway_m: BaseGeometry,
    seen_m: BaseGeometry,
    shown: Shown,
    is_drawn: bool,
) -> np.ndarray:
    """Ground that is not drawn may hold real lines, and real road beside the carriageway."""
    surfaces = unknown_surfaces()
    if is_drawn:
        surfaces[:] = NO
        mark(surfaces, [ROAD], shown(carriageway_m), YES)
    else:
        mark(surfaces, SURFACES, shapely.box(0, 0, COLUMNS, ROWS).difference(shown(seen_m)), NO)
    for stripes in layout.stripes:
        band_px = shown(stripes.paint.buffer(_LINE_MARGIN_M, 1))
        mark(surfaces, _LINES, band_px, NO if stripes.is_no_line else UNKNOWN)
        if stripes.surface and _stands_out(view, shown(stripes.paint)):
            mark(surfaces, _LINES, band_px, NO)
            mark(surfaces, [ROAD, stripes.surface], band_px, YES)
    for marking in layout.markings:
        mark(surfaces, _LINES, shown(marking.outline), NO)
        mark(surfaces, [ROAD], shown(marking.outline), YES)
    return surfaces


def _stands_out(view: np.ndarray, paint_px: BaseGeometry) -> bool:
    """Labelling paint that has faded into its surroundings would teach the model to guess."""
    paint = np.zeros(view.shape[:2], np.uint8)
    raster.fill(paint, paint_px, 1)
    around = cv2.dilate(paint, np.ones((9, 9), np.uint8)) - paint
    inside, outside = (np.array(cv2.mean(view, mask)[:3]) for mask in (paint, around))
    blue, _, red = inside - outside
    return bool(inside.sum() > outside.sum() * 1.04 + 9 or red - blue > 12)
