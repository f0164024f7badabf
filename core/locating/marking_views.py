"""Each sighting of a marking, laid on the road."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely

from ..errors import UserError
from ..recognition.boxes import corners
from ..recognition.top_down import COLUMNS, FAR_M, PIXEL_M
from ..tables import Table
from .rig import Correction, Look, Rig

_PITCH_RAD = np.radians(0.35)  # how much a car nods
_FURTHEST_M = 45.0
_HULL_POINTS = 12


def outlines_px(detections: Table) -> list[np.ndarray]:
    """Each detection's outline; its box where it has none."""
    shapes = shapely.from_wkt(np.where(detections["outline"] == "", None, detections["outline"]), "ignore")
    outlines = []
    for row, shape in enumerate(shapes):
        points = shapely.get_coordinates(shape)
        if len(points) < 3 and detections["outline"][row]:
            raise UserError(
                f"The `outline` of detection {detections['det_id'][row]:.0f} is cut off or is not a "
                "WKT polygon. Keep detections in a GeoPackage, as a Shapefile cuts long text."
            )
        box = np.array([detections[name][row] for name in ("x_min", "y_min", "x_max", "y_max")])
        outlines.append(points if len(points) >= 3 else corners(box))
    return outlines


def hull_points(outlines: list[np.ndarray]) -> np.ndarray:
    """The same number of extreme points from each outline, so all can be projected at once."""
    angles = np.linspace(0, 2 * np.pi, _HULL_POINTS, endpoint=False)
    ways = np.array([np.cos(angles), np.sin(angles)])
    points = [o[(o / np.maximum(np.ptp(o, axis=0), 1e-6) @ ways).argmax(axis=0)] for o in outlines]
    return np.array(points).reshape(-1, _HULL_POINTS, 2)


def on_road(look: Look) -> np.ndarray:
    """Where the rays meet the road, in vehicle axes. Rays near the horizon are held short."""
    heights_m = look.heights_m[:, None, None]
    drop = np.maximum(-look.directions[..., 2:], heights_m / (_FURTHEST_M + 5))
    return look.directions[..., :2] * heights_m / drop


def in_world(look: Look, road_m: np.ndarray) -> np.ndarray:
    return look.origins_m[:, None, :2] + np.einsum("nij,npj->npi", look.axes[:, :2, :2], road_m)


def range_spread_m(range_m: np.ndarray, height_m: np.ndarray) -> np.ndarray:
    """A small nod of the camera moves far paint a long way."""
    return np.hypot(0.08, (range_m**2 + height_m**2) / height_m * _PITCH_RAD)


@dataclass(frozen=True)
class MarkingViews:
    look: Look
    hulls_m: np.ndarray  # in the world
    low_m: np.ndarray  # the extent in vehicle axes
    high_m: np.ndarray
    ranges_m: np.ndarray
    spreads_m: np.ndarray
    whole: np.ndarray  # not cut by the picture's edge, the bonnet or the end of the view
    on_the_road: np.ndarray

    @staticmethod
    def of(rig: Rig, hulls_px: np.ndarray, correction: Correction) -> MarkingViews:
        look = rig.look(hulls_px, correction)
        road_m = on_road(look)
        low_m, high_m = road_m.min(axis=1), road_m.max(axis=1)
        ranges_m = np.hypot(*((low_m + high_m) / 2).T)
        boxes = np.c_[hulls_px.min(axis=1), hulls_px.max(axis=1)]
        cut = rig.touches_edge(boxes, 0.008 * rig.lens.lens.height + 2)
        reach_m = np.abs(road_m).max(axis=1)
        cut |= (reach_m > (COLUMNS * PIXEL_M[0] / 2 - 0.2, FAR_M - 0.5)).any(axis=1)
        # A bonnet hides the road below some row, where the lowest sightings then pile up.
        lens = rig.lens.lens
        level = abs(rig.cameras[0].pitch_deg) < 20
        cut |= level & (boxes[:, 3] > boxes[:, 3].max() - 0.03 * lens.height) & (len(boxes) > 3)
        spreads_m = range_spread_m(ranges_m, look.heights_m)
        on_the_road = np.hypot(*road_m.transpose(2, 0, 1)).max(axis=1) < _FURTHEST_M
        return MarkingViews(look, in_world(look, road_m), low_m, high_m, ranges_m, spreads_m, ~cut, on_the_road)
