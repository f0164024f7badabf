"""A stretch of road from above with what is known of it, and the geometry that makes one."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from ...common.classes import OTHER
from ...survey.camera.mount import Camera
from ...survey.recognition.surfaces import SURFACES
from ...survey.recognition.top_down import COLUMNS, ROWS, road_to_view, view_to_road
from . import raster
from .effects import Rng, pick
from .labels import IGNORE, Label

NO, UNKNOWN, YES = 0, 128, 255
_SMALLEST_PX2 = 25
_OTHER_SIDE = {"left": "right", "right": "left"}


@dataclass(frozen=True)
class RoadScene:
    view: np.ndarray
    labels: list[Label]  # markings, and regions to ignore
    surfaces: np.ndarray  # for each of SURFACES and each pixel: NO, UNKNOWN or YES

    def tile(self, rng: Rng, size_px: tuple[int, int]) -> RoadScene:
        """Near a marking, so that little of a small tile is empty."""
        size = np.array(size_px)
        markings = [label for label in self.labels if label.asset_class != IGNORE]
        centre = np.array([COLUMNS / 2, ROWS * 0.65])
        if markings and rng.random() < 0.8:
            centre = pick(rng, markings).points.mean(axis=0)
        corner = centre + size * (rng.uniform(-0.35, 0.35, 2) - 0.5)
        x, y = np.clip(corner, 0, np.array([COLUMNS, ROWS]) - size).astype(int)
        window = shapely.box(x, y, *(size + (x, y)))
        rows, columns = slice(y, y + size[1]), slice(x, x + size[0])
        labels = [label.moved((-x, -y)) for label in clipped(self.labels, window)]
        return RoadScene(self.view[rows, columns], labels, self.surfaces[:, rows, columns])

    def mirrored(self) -> RoadScene:
        labels = [
            replace(
                label.moved((self.view.shape[1], 0), np.array([-1, 1])),
                asset_class=mirrored_class(label.asset_class),
            )
            for label in self.labels
        ]
        return RoadScene(cv2.flip(self.view, 1), labels, self.surfaces[..., ::-1])


def mirrored_class(asset_class: str) -> str:
    if asset_class == "stop":
        return OTHER
    return "_".join(_OTHER_SIDE.get(word, word) for word in asset_class.split("_"))


def unknown_surfaces() -> np.ndarray:
    return np.full((len(SURFACES), ROWS, COLUMNS), UNKNOWN, np.uint8)


def mark(surfaces: np.ndarray, names: Iterable[str], shape_px: BaseGeometry, value: int) -> None:
    for name in names:
        raster.fill(surfaces[SURFACES.index(name)], shape_px, value)


def label_round(outline: BaseGeometry, asset_class: str, kind: str = "") -> Label:
    whole = outline if outline.geom_type == "Polygon" else outline.convex_hull
    return Label(asset_class, shapely.get_coordinates(whole.exterior.simplify(0.3)), kind)


def shape_of(label: Label) -> BaseGeometry:
    return shapely.Polygon(label.as_outline().points).buffer(0)


def clipped(labels: Iterable[Label], window: BaseGeometry) -> list[Label]:
    """What is mostly outside becomes a region to ignore."""
    kept = []
    for label in labels:
        whole = shape_of(label)
        inside = whole.intersection(window)
        needed = 0.15 if label.asset_class == "pedestrian_crossing" else 0.5
        if inside.area > max(needed * whole.area, _SMALLEST_PX2):
            kept.append(label_round(inside, label.asset_class, label.sign_type))
        elif inside.area > 1:
            kept.append(label_round(inside, IGNORE))
    return kept


def homography(camera: Camera) -> np.ndarray:
    """From pixels of the top-down view to pixels of a pinhole camera."""
    lens = camera.lens
    origin, column, row = view_to_road(np.array([[0, 0], [1, 0], [0, 1]]))
    road = np.c_[[*(column - origin), 0], [*(row - origin), 0], [*origin, -camera.height_m]]
    intrinsics = np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]])
    return intrinsics @ camera.rotation.T @ road


def warp_to_view(picture: np.ndarray, camera: Camera, fill: bool = False) -> np.ndarray:
    return cv2.warpPerspective(
        picture,
        homography(camera),
        (COLUMNS, ROWS),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REFLECT if fill else cv2.BORDER_CONSTANT,
    )


def seen_road(camera: Camera) -> BaseGeometry:
    """The part of the top-down view, in metres, that is in the picture."""
    grid = view_to_road(np.mgrid[0 : COLUMNS + 1 : 16, 0 : ROWS + 1 : 12].T)
    return shapely.multipoints(grid[camera.lens.shows(camera.road_to_pixels(grid))]).convex_hull


def in_view(shape_m: BaseGeometry) -> BaseGeometry:
    return shapely.transform(shape_m, road_to_view)


def mapped(shape: BaseGeometry, homography: np.ndarray) -> BaseGeometry:
    def apply(points: np.ndarray) -> np.ndarray:
        projected = np.c_[points, np.ones(len(points))] @ homography.T
        return projected[:, :2] / projected[:, 2:]

    return shapely.transform(shape, apply).buffer(0)
