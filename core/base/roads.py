"""Road lines: a user's layer or the driven route, and where points lie beside them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely
from shapely.ops import substring

from ..common.errors import UserError
from ..common.text_tables import column_key
from .drives import split_drives
from .geodesy import Plane, distances_m, line_lengths_m
from .tables import Table, as_texts, groups, read_user_layer
from .trajectory import stretches

_SAME_ROAD_M = 12.0
_ACROSS_COST_M = 8.0


@dataclass(frozen=True)
class Place:
    """For each point, its road (-1 if none is near) and where it is beside that."""

    roads: np.ndarray
    along_m: np.ndarray
    right_m: np.ndarray
    bearing_deg: np.ndarray  # of the road there


@dataclass(frozen=True)
class Roads:
    lines: np.ndarray  # in WGS 84
    names: list[str]
    columns: dict[str, np.ndarray]

    @cached_property
    def plane(self) -> Plane:
        return Plane(shapely.get_coordinates(self.lines))

    @cached_property
    def in_plane(self) -> np.ndarray:
        return shapely.transform(self.lines, self.plane.to_metres)

    @cached_property
    def lengths_m(self) -> np.ndarray:
        return line_lengths_m(self.lines)

    def column(self, key: str, title: str) -> np.ndarray:
        if key not in self.columns:
            raise UserError(f"The {title} has no field `{key}`. Choose one of its fields.")
        return self.columns[key]

    def nearest(self, lon_lat: np.ndarray, within_m: float) -> np.ndarray:
        points, roads = shapely.points(self.plane.to_metres(lon_lat)), np.full(len(lon_lat), -1)
        tree = shapely.STRtree(self.in_plane)
        rows, found = tree.query_nearest(points, max(within_m, 1e-3), all_matches=False)
        roads[rows] = found
        return roads

    def place(self, lon_lat: np.ndarray, axis_deg: np.ndarray, within_m: float) -> Place:
        """At a junction, a road along the point's own axis wins over a nearer one across it."""
        xy_m = self.plane.to_metres(lon_lat)
        points = shapely.points(xy_m)
        points[np.isnan(xy_m[:, 0])] = None
        rows, roads = shapely.STRtree(self.in_plane).query(points, "dwithin", within_m)
        lines, lengths_m = self.in_plane[roads], shapely.length(self.in_plane)[roads]
        along_m = shapely.line_locate_point(lines, points[rows])
        before, foot, after = (
            shapely.get_coordinates(shapely.line_interpolate_point(lines, at))
            for at in (np.maximum(along_m - 0.2, 0), along_m, np.minimum(along_m + 0.2, lengths_m))
        )
        ahead, out = after - before, xy_m[rows] - foot
        off_m = shapely.distance(lines, points[rows])
        bearings_deg = np.degrees(np.arctan2(*ahead.T)) + self.plane.north_deg(foot)
        turn = np.radians(axis_deg[rows] - bearings_deg)
        order = np.lexsort((off_m + _ACROSS_COST_M * np.nan_to_num(np.sin(turn) ** 2), rows))
        best = order[np.flatnonzero(np.diff(rows[order], prepend=-1))]
        side = np.where(ahead[:, 1] * out[:, 0] < ahead[:, 0] * out[:, 1], -1, 1)
        true_scale = self.lengths_m[roads] / lengths_m  # the plane stretches far from its centre
        place = Place(np.full(len(points), -1), *np.full((3, len(points)), np.nan))
        place.roads[rows[best]] = roads[best]
        place.along_m[rows[best]] = (along_m * true_scale)[best]
        place.right_m[rows[best]] = (off_m * side * true_scale)[best]
        place.bearing_deg[rows[best]] = bearings_deg[best]
        return place

    def cut(self, length_m: float) -> Roads:
        """Each line in equal pieces of about this length. A piece keeps its line's name."""
        pieces, owners = [], []
        for row, line in enumerate(self.in_plane):
            for part in shapely.get_parts(line):
                ends = np.linspace(0, part.length, max(round(part.length / length_m), 1) + 1)
                pieces += _pieces(shapely.get_coordinates(part), ends)
                owners += [row] * (len(ends) - 1)
        lines = np.array([self.plane.line(piece) for piece in pieces], object)
        columns = {name: column[owners] for name, column in self.columns.items()}
        return Roads(lines, [self.names[row] for row in owners], columns)

    def without_repeats(self) -> Roads:
        """Only the road that no earlier line covers, so that a second pass is not a second road."""
        tree, kept, owners = shapely.STRtree(self.in_plane), [], []
        for row, line in enumerate(self.in_plane):
            ends = shapely.get_coordinates(line)[[0, -1]]
            at_m = np.linspace(0, line.length, int(line.length / 2) + 2)
            points = shapely.line_interpolate_point(line, at_m)
            samples, others = tree.query(points, "dwithin", _SAME_ROAD_M)
            samples, others = samples[others < row], others[others < row]
            # Touching the end of the line before is not repeating it.
            along_m = shapely.line_locate_point(self.in_plane[others], points[samples])
            reach_m = np.hypot(*(ends[0] - shapely.get_coordinates(points[samples])).T)
            beyond = along_m > shapely.length(self.in_plane[others]) - 0.01
            new = np.ones(len(at_m), bool)
            new[samples[~(beyond & (reach_m <= _SAME_ROAD_M + 0.01))]] = False
            for start, end in _runs(new, int(2.5 * _SAME_ROAD_M / 2)):
                piece = substring(line, at_m[start], at_m[end - 1])
                kept.append(self.plane.line(shapely.get_coordinates(piece)))
                owners.append(row)
        columns = {name: column[owners] for name, column in self.columns.items()}
        return Roads(np.array(kept, object), [self.names[row] for row in owners], columns)


def _runs(flags: np.ndarray, longest_bridged: int) -> Iterator[tuple[int, int]]:
    """Stretches of true values. A short interruption is a crossing road."""
    at = np.flatnonzero(flags)
    for run in np.split(at, np.flatnonzero(np.diff(at) > longest_bridged) + 1):
        if len(run) > min(longest_bridged // 2, len(flags) - 1):
            yield run[0], run[-1] + 1


def _pieces(xy_m: np.ndarray, ends_m: np.ndarray) -> list[np.ndarray]:
    along_m = np.r_[0, np.cumsum(np.hypot(*np.diff(xy_m, axis=0).T))]
    cuts = np.stack([np.interp(ends_m, along_m, axis) for axis in xy_m.T], -1)
    at = np.searchsorted(along_m, ends_m)
    return [np.vstack([cuts[i], xy_m[at[i] : at[i + 1]], cuts[i + 1]]) for i in range(len(at) - 1)]


def read_roads(path: Path, title: str, id_field: str = "", areas_too: bool = False) -> Roads:
    columns, geometries = read_user_layer(path, title)
    key = column_key(id_field) if id_field else "segment_id"
    if id_field and key not in columns:
        raise UserError(f"The {title} has no field `{id_field}`. Choose one of its fields.")
    names = as_texts(columns.get(key, np.arange(len(geometries)) + 1))
    dimensions = shapely.get_dimensions(geometries)
    usable = (dimensions == 1) | (areas_too & (dimensions == 2))
    usable &= shapely.length(geometries) > 0
    if not usable.any():
        raise UserError(f"The {title} has no lines. Choose a line layer.")
    geometries = shapely.force_2d(geometries)
    several = shapely.get_type_id(geometries) == shapely.GeometryType.MULTILINESTRING
    geometries[several] = shapely.line_merge(geometries[several], directed=True)
    kept = np.flatnonzero(usable)
    return Roads(
        geometries[kept], [names[row] for row in kept], {n: c[kept] for n, c in columns.items()}
    )


def driven_stretches(points: Table) -> Iterator[np.ndarray]:
    """The rows of a track or frames table, in runs without a gap."""
    for rows, times_s in split_drives(points):
        lon_lat = points.take(rows).lon_lat
        for part in stretches(times_s, Plane(lon_lat).to_metres(lon_lat)):
            yield rows[part]


def driven_roads(points: Table, piece_m: float) -> Roads:
    """The route in pieces, each stretch of road once. `speed_ms` is how fast it was driven."""
    lon_lat, lines, speeds = points.lon_lat, [], []
    for rows in driven_stretches(points):
        steps_m = distances_m(lon_lat[rows[:-1]], lon_lat[rows[1:]])
        along_m = np.r_[0, np.cumsum(steps_m)]
        if along_m[-1] < 1:
            continue
        count = max(round(along_m[-1] / piece_m), 1)
        steps_s = np.diff(points["drive_s"][rows])
        for steps in groups((along_m[:-1] / along_m[-1] * count).astype(int).clip(max=count - 1)):
            ring = lon_lat[rows[np.r_[steps, steps[-1] + 1]]]
            ring[:, 0] = np.unwrap(ring[:, 0], period=360)
            if steps_m[steps].sum() > 0.5:
                lines.append(shapely.simplify(shapely.LineString(ring), 2e-6))
                speeds.append(np.quantile(steps_m[steps] / np.maximum(steps_s[steps], 1e-3), 0.8))
    if not lines:
        raise UserError("The track is empty, or does not move. Choose the track of a drive.")
    roads = Roads(np.array(lines, object), [""] * len(lines), {"speed_ms": np.array(speeds)})
    roads = roads.without_repeats()
    return Roads(roads.lines, [str(n + 1) for n in range(len(roads.lines))], roads.columns)
