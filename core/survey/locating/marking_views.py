"""Each sighting of a marking, laid on the road."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely

from ...base.tables import Table
from ...common.errors import UserError
from ...common.schema import BOX
from ..recognition.boxes import corners
from ..recognition.top_down import COLUMNS, FAR_M, PIXEL_M
from .rig import Correction, Look, Rig

_PITCH_RAD = np.radians(0.35)  # how much a car nods
_FURTHEST_M = 45.0
_HELD_SHORT_M = 50.0
_OUTLINE_SIGMA_M = 0.08
_EDGE_SHARE, _EDGE_PX = 0.012, 2  # of the picture's height, and beyond that
_END_OF_VIEW_M = (COLUMNS * PIXEL_M[0] / 2 - 0.2, FAR_M - 0.5)  # aside and ahead
_BONNET_PITCH_DEG = 20  # a steeper camera sees no bonnet
_BONNET_SHARE, _BONNET_VIEWS = 0.03, 3
_END_ROUNDS, _END_SIGMAS, _END_POWER = 3, 2.0, 1.5  # of the robust mean, which favours near views
_HULL_POINTS = 12
_NEIGHBOURS_M = np.array([[0, 0.18], [0, -0.18]])


def outlines_px(detections: Table) -> list[np.ndarray]:
    """Each detection's outline; its box where it has none."""
    shapes = shapely.from_wkt(detections["outline"], "ignore")
    outlines = []
    for row, shape in enumerate(shapes):
        points = shapely.get_coordinates(shape)
        if len(points) < 3 and detections["outline"][row]:
            raise UserError(
                f"The `outline` of detection {detections['det_id'][row]:.0f} is cut off or is "
                "not a "
                "WKT polygon. Keep detections in a GeoPackage, as a Shapefile cuts long text."
            )
        box = np.array([detections[name][row] for name in BOX])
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
    drop = np.maximum(-look.directions[..., 2:], heights_m / _HELD_SHORT_M)
    return look.directions[..., :2] * heights_m / drop


def in_world(look: Look, road_m: np.ndarray) -> np.ndarray:
    return look.origins_m[:, None, :2] + np.einsum("nij,npj->npi", look.axes[:, :2, :2], road_m)


def range_spread_m(range_m: np.ndarray, height_m: np.ndarray) -> np.ndarray:
    """A small nod of the camera moves far paint a long way."""
    return np.hypot(_OUTLINE_SIGMA_M, (range_m**2 + height_m**2) / height_m * _PITCH_RAD)


@dataclass(frozen=True)
class MarkingViews:
    look: Look
    road_m: np.ndarray  # each view's hull points, in vehicle axes
    hulls_m: np.ndarray  # the same in the world
    cut: np.ndarray  # which of them lie on the picture's edge, the bonnet or the end of the view
    whole: np.ndarray
    low_m: np.ndarray  # the extent in vehicle axes
    high_m: np.ndarray
    ranges_m: np.ndarray
    spreads_m: np.ndarray
    on_the_road: np.ndarray

    @staticmethod
    def of(rig: Rig, hulls_px: np.ndarray, correction: Correction) -> MarkingViews:
        look, lens = rig.look(hulls_px, correction), rig.lens.lens
        road_m = on_road(look)
        low_m, high_m = road_m.min(axis=1), road_m.max(axis=1)
        ranges_m = np.hypot(*((low_m + high_m) / 2).T)
        cut = rig.on_edge(hulls_px, _EDGE_SHARE * lens.height + _EDGE_PX)
        cut |= (np.abs(road_m) > _END_OF_VIEW_M).any(axis=2)
        # Close to the camera, the top-down view's pixels are coarser than that margin.
        for step_m in _NEIGHBOURS_M:
            cut |= rig.on_edge(rig.road_to_pixels(road_m + step_m, correction), 0)
        if abs(rig.cameras[0].pitch_deg) < _BONNET_PITCH_DEG and len(hulls_px) > _BONNET_VIEWS:
            # A bonnet hides the road below some row, where the lowest sightings then pile up.
            cut |= hulls_px[..., 1] > hulls_px[..., 1].max() - _BONNET_SHARE * lens.height
        return MarkingViews(
            look,
            road_m,
            in_world(look, road_m),
            cut,
            np.count_nonzero(cut, axis=1) == 0,
            low_m,
            high_m,
            ranges_m,
            range_spread_m(ranges_m, look.heights_m),
            np.linalg.norm(road_m, axis=2).max(axis=1) < _FURTHEST_M,
        )

    def ends_m(self, rows: np.ndarray, axis: np.ndarray, fallback_m: np.ndarray) -> np.ndarray:
        """Where a marking begins and ends along an axis, each from the views that show that end.

        The far end of a long arrow is seen best when its near end is already out of the picture.
        """
        along_m, ends = self.hulls_m[rows] @ axis, fallback_m.copy()
        for side, points in enumerate((along_m.argmin(axis=1), along_m.argmax(axis=1))):
            seen = ~self.cut[rows, points]
            if seen.any():
                values = along_m[np.arange(len(rows)), points][seen]
                ranges_m = np.hypot(*self.road_m[rows, points][seen].T)
                spreads = range_spread_m(ranges_m, self.look.heights_m[rows][seen])
                for _ in range(_END_ROUNDS):
                    weights = 1 / (spreads**2 + ((values - ends[side]) / _END_SIGMAS) ** 2)
                    ends[side] = np.average(values, weights=weights**_END_POWER)
        return ends
