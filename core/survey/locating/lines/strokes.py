"""The sightings of lines on one drive, laid on the road."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....base.tables import Table
from ....common.classes import LINE
from ....common.errors import UserError
from ...recognition.strokes import FURTHEST_M, STATIONS, centre_line
from ..found import Found
from ..marking_views import in_world, on_road, outlines_px
from ..rig import Correction, Rig
from .route import Route

_NEAR_M = 6.0  # a view from this far counts half as much as one from underfoot
_LEAST_SEEN_SHARE = 0.3  # of the frames that show the spot; traffic and the bonnet hide the rest
_ALONG_M = np.arange(-FURTHEST_M, FURTHEST_M + 0.1, 0.5)
_OFFSET_STEP_M = 1.0
_OWN_SPREAD_M = 0.1
_SURE, _SURE_ALONE = 0.8, 0.95


@dataclass(frozen=True)
class Strokes:
    """The arrays have a row for each stroke, and a column for each of its points."""

    detections: Table
    rig: Rig
    correction: Correction
    route: Route
    points_m: np.ndarray
    ranges_m: np.ndarray
    stations_m: np.ndarray
    offsets_m: np.ndarray
    range_doubt: float  # the share by which all distances may be wrong

    @staticmethod
    def of(detections: Table, rig: Rig, correction: Correction, range_doubt: float) -> Strokes:
        look = rig.look(centre_line(_outlines(detections)), correction)
        road_m, route = on_road(look), Route(rig.poses, correction.lag_s)
        points_m, ranges_m = in_world(look, road_m), np.linalg.norm(road_m, axis=2)
        guesses_m = rig.poses.dist_m[rig.frames, None] + road_m[..., 1]
        placed = route.locate(points_m, guesses_m)
        return Strokes(detections, rig, correction, route, points_m, ranges_m, *placed, range_doubt)

    @cached_property
    def weights(self) -> np.ndarray:
        return self.detections["score"][:, None] / (1 + (self.ranges_m / _NEAR_M) ** 4) ** 0.5

    def are_borne_out(self, rows: np.ndarray) -> bool:
        """Paint is in one place in most frames that show it. A car's sill or a glare is not."""
        stations_m, offset_m = self.stations_m[rows], float(np.median(self.offsets_m[rows]))
        chances = self._frames_showing(float(np.median(stations_m)), offset_m, rows[0])
        needed = max(min(2, chances), _LEAST_SEEN_SHARE * chances)
        return len(set(self.rig.frames[rows])) >= needed

    def are_sure(self, rows: np.ndarray) -> bool:
        """A kerb or a rail stays in its place too, but the model is seldom sure of it."""
        lengths_m = np.linalg.norm(self.points_m[rows, -1] - self.points_m[rows, 0], axis=1)
        score = np.average(self.detections["score"][rows], weights=lengths_m + 1e-6)
        return bool(score >= (_SURE if len(set(self.rig.frames[rows])) > 1 else _SURE_ALONE))

    def as_found(self, rows: np.ndarray, asset_class: str, line_m: np.ndarray) -> Found:
        """The first of the rows is the view that stands for the line."""
        weights, centre_m = self.weights[rows].mean(axis=1), line_m.mean(axis=0)
        aside_m = float(np.abs(self.offsets_m[rows]).mean())
        spread_m = float(np.hypot(_OWN_SPREAD_M, self.range_doubt * aside_m))
        item = Found(LINE, rows, weights, centre_m, spread_m, asset_class)
        item.ring_m, item.dist_m = line_m - centre_m, float(self.stations_m[rows].min())
        return item

    def _frames_showing(self, station_m: float, offset_m: float, row: int) -> int:
        shown = self._shown_by_offset(self.rig.which[row], round(offset_m / _OFFSET_STEP_M))
        dist_m = self.rig.poses.dist_m
        start, end = np.searchsorted(dist_m, station_m + _ALONG_M[[0, -1]])
        return int(np.sum(np.interp(station_m - dist_m[start:end], _ALONG_M, shown) > 0.99))

    def _shown_by_offset(self, camera_number: int, steps: int) -> np.ndarray:
        if (camera_number, steps) not in self._shown:
            camera = self.rig.camera(camera_number, self.correction)
            road_m = np.c_[np.full(len(_ALONG_M), steps * _OFFSET_STEP_M), _ALONG_M]
            pixels = camera.road_to_pixels(road_m - (camera.right_m, camera.forward_m))
            self._shown[camera_number, steps] = camera.lens.shows(pixels).astype(float)
        return self._shown[camera_number, steps]

    @cached_property
    def _shown(self) -> dict[tuple[int, int], np.ndarray]:
        return {}


def _outlines(detections: Table) -> np.ndarray:
    outlines = outlines_px(detections)
    for det_id, outline in zip(detections["det_id"], outlines, strict=True):
        if len(outline) != 2 * STATIONS + 1:
            raise UserError(
                f"The `outline` of detection {det_id:.0f} is not that of a line as Detect assets "
                "writes it. Delete that row, or detect again."
            )
    return np.array(outlines)[:, :-1]
