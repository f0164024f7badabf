"""Whether a drive could have seen an asset."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.spatial import KDTree

from ..classes import SIGN
from ..geodesy import Plane
from ..locating.found import Found
from ..tables import Table, groups
from .cameras import camera_from

_SIGN_RANGE_M, _MARKING_RANGE_M = 22.0, 14.0
_FURTHEST_ASIDE_M = 11.0
_MOST_OBLIQUE_DEG = 55


class Coverage:
    def __init__(self, frames: Table, cameras: dict[str, Any], plane: Plane) -> None:
        self._xy_m, self._drives = plane.to_metres(frames.lon_lat), frames["drive"]
        self._heading = np.radians(frames["heading"] - plane.north_deg(self._xy_m))
        self._tree = KDTree(self._xy_m)
        self._cameras = {int(drive): camera_from(values) for drive, values in cameras.items()}

    def shows(self, item: Found) -> bool:
        """In two frames or more: near, inside the picture and, for a sign, from the front."""
        is_sign = item.kind == SIGN
        near = np.array(
            self._tree.query_ball_point(item.xy_m, _SIGN_RANGE_M if is_sign else _MARKING_RANGE_M),
            int,
        )
        dx, dy = (item.xy_m - self._xy_m[near]).T
        cos, sin = np.cos(self._heading[near]), np.sin(self._heading[near])
        points_m = np.c_[
            dx * cos - dy * sin,
            dx * sin + dy * cos,
            np.full(len(near), item.values["height_m"] if is_sign else 0),
        ]
        usable = np.abs(points_m[:, 0]) < _FURTHEST_ASIDE_M
        if is_sign:
            usable &= np.cos(np.arctan2(-dx, -dy) - np.radians(item.bearing_deg)) > np.cos(
                np.radians(_MOST_OBLIQUE_DEG)
            )
        else:
            usable &= np.abs(points_m[:, 0]) < _FURTHEST_ASIDE_M / 2
        views = 0
        for rows in groups(self._drives[near]):
            if camera := self._cameras.get(int(self._drives[near[rows[0]]])):
                views += (
                    camera.lens.shows(camera.project(points_m[rows]), 10) & usable[rows]
                ).sum()
        return views >= 2
