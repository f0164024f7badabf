"""Whether a drive could have seen an asset, and in which frame."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..base.drives import is_photo
from ..base.geodesy import Plane, right_and_ahead
from ..base.tables import Table, groups
from ..common.classes import SIGN
from ..survey.camera.lens import PANORAMA
from ..survey.storing.cameras import camera_from
from .sides import Record

# Within these, an asset of usual size is large enough to be found, and is rarely behind a house.
_SIGN_RANGE_M, _MARKING_RANGE_M = 22.0, 14.0
_SIGN_ASIDE_M, _MARKING_ASIDE_M = 11.0, 5.5
_SIGN_ASIDE_IN_PANORAMA_M = 15.0
_MOST_OBLIQUE_DEG = 55
_EDGE_PX = 10
_SPOTS_ON_A_LINE = 7
_VIEWS_IN_VIDEO = 2  # a single photo is enough for a record, but a single frame is not


class Coverage:
    def __init__(self, frames: Table, cameras: dict[str, Any], plane: Plane) -> None:
        self._frames = frames = frames.take(frames.lon_lat[:, 0] < np.inf)
        self._plane = plane
        self._xy_m = plane.to_metres(frames.lon_lat)
        self._heading_deg = frames["heading"] - plane.north_deg(self._xy_m)
        self._tree = KDTree(self._xy_m)
        self._cameras = {int(drive): camera_from(values) for drive, values in cameras.items()}

    def showing(self, records: Sequence[Record]) -> Iterator[tuple[Record, dict[str, Any]]]:
        """Those whose spots were in view, each with the nearest frame that shows it."""
        records = [record for record in records if np.isfinite(record.xy_m).all()]
        for line in (record for record in records if record.has_a_course):
            yield from self._showing_most_of(line)
        records = [record for record in records if not record.has_a_course]
        yield from self._showing_spots(records)

    def _showing_most_of(self, line: Record) -> list[tuple[Record, dict[str, Any]]]:
        shares = (np.arange(_SPOTS_ON_A_LINE) + 0.5) / _SPOTS_ON_A_LINE
        points = shapely.line_interpolate_point(line.geometry, shares, normalized=True)
        spots_m = self._plane.to_metres(shapely.get_coordinates(points))
        shown = list(self._showing_spots([replace(line, xy_m=xy_m) for xy_m in spots_m]))
        return [(line, shown[len(shown) // 2][1])] if len(shown) > _SPOTS_ON_A_LINE / 2 else []

    def _showing_spots(self, records: Sequence[Record]) -> Iterator[tuple[Record, dict[str, Any]]]:
        places_m = np.array([record.xy_m for record in records]).reshape(-1, 2)
        nearest_m, _ = self._tree.query(places_m, distance_upper_bound=_SIGN_RANGE_M)
        for index in np.flatnonzero(np.isfinite(nearest_m)).tolist():
            if len(rows := self._views_of(records[index])):
                distances_m = np.hypot(*(self._xy_m[rows] - places_m[index]).T)
                yield records[index], self._frames.row(rows[distances_m.argmin()])

    def _views_of(self, record: Record) -> np.ndarray:
        """Near, inside the picture and, for a sign, from the front."""
        is_sign = record.kind == SIGN
        range_m = _SIGN_RANGE_M if is_sign else _MARKING_RANGE_M
        near = np.array(self._tree.query_ball_point(record.xy_m, range_m), int)
        offsets_m = record.xy_m - self._xy_m[near]
        right_m, ahead_m = right_and_ahead(offsets_m, self._heading_deg[near]).T
        points_m = np.c_[right_m, ahead_m, np.full(len(near), record.height_m)]
        off_axis_rad = np.arctan2(*-offsets_m.T) - np.radians(record.bearing_deg)
        faces_us = np.cos(off_axis_rad) > np.cos(np.radians(_MOST_OBLIQUE_DEG))
        shows = np.zeros(len(near), bool)
        for rows in groups(self._frames["drive"][near]):
            if camera := self._cameras.get(int(self._frames["drive"][near[rows[0]]])):
                is_panorama = camera.lens.projection == PANORAMA
                aside_m = _SIGN_ASIDE_IN_PANORAMA_M if is_panorama else _SIGN_ASIDE_M
                shows[rows] = abs(right_m[rows]) < (aside_m if is_sign else _MARKING_ASIDE_M)
                if not is_panorama:
                    shows[rows] &= camera.lens.shows(camera.project(points_m[rows]), _EDGE_PX)
        views = near[shows & faces_us if is_sign else shows]
        in_photos = any(map(is_photo, self._frames["source"][views]))
        return views if in_photos or len(views) >= _VIEWS_IN_VIDEO else views[:0]
