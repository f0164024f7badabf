"""Between longitude and latitude and a plane in metres, anywhere on Earth."""

from __future__ import annotations

import numpy as np
import pyproj
import shapely

from ..common.errors import UserError

WGS84 = "EPSG:4326"
_ELLIPSOID = pyproj.Geod(ellps="WGS84")


class Plane:
    """A projection centred on some points. It keeps angles, and has no zone edge to cross."""

    def __init__(self, lon_lat: np.ndarray) -> None:
        lon, lat = np.radians(lon_lat[np.isfinite(lon_lat).all(axis=1)]).T
        x, y = (np.cos(lat) * np.cos(lon)).sum(), (np.cos(lat) * np.sin(lon)).sum()
        centre = np.degrees([np.arctan2(y, x), np.arctan2(np.sin(lat).sum(), np.hypot(x, y))])
        self._proj = pyproj.Proj(proj="stere", lon_0=centre[0], lat_0=centre[1], ellps="WGS84")

    def to_metres(self, lon_lat: np.ndarray) -> np.ndarray:
        return np.stack(self._proj(lon_lat[:, 0], lon_lat[:, 1]), axis=-1)

    def to_degrees(self, xy_m: np.ndarray) -> np.ndarray:
        return np.stack(self._proj(xy_m[:, 0], xy_m[:, 1], inverse=True), axis=-1)

    def north_deg(self, xy_m: np.ndarray) -> np.ndarray:
        """Add this to a bearing in the plane to get the bearing from true north."""
        here, ahead = self.to_degrees(xy_m), self.to_degrees(xy_m + np.array([0, 10]))
        return np.asarray(_ELLIPSOID.inv(*here.T, *ahead.T)[0])

    def line(self, xy_m: np.ndarray) -> shapely.LineString:
        points = self.to_degrees(xy_m)
        points[:, 0] = np.unwrap(points[:, 0], period=360)  # stays whole across the antimeridian
        return shapely.LineString(points)

    def polygon(self, ring_m: np.ndarray) -> shapely.Polygon:
        return shapely.Polygon(self.line(ring_m))


def right_and_ahead(offsets_m: np.ndarray, heading_deg: np.ndarray | float) -> np.ndarray:
    """Offsets (..., 2) east and north, in the axes of something with that heading."""
    east_m, north_m = offsets_m[..., 0], offsets_m[..., 1]
    cos, sin = np.cos(np.radians(heading_deg)), np.sin(np.radians(heading_deg))
    return np.stack([east_m * cos - north_m * sin, east_m * sin + north_m * cos], -1)


def distances_m(a_lon_lat: np.ndarray, b_lon_lat: np.ndarray) -> np.ndarray:
    return np.asarray(_ELLIPSOID.inv(*a_lon_lat.T, *b_lon_lat.T)[2])


def line_lengths_m(geometries: np.ndarray) -> np.ndarray:
    """On the ellipsoid. Zero for anything but lines."""
    parts, owners = shapely.get_parts(geometries, return_index=True)
    points, part_of = shapely.get_coordinates(parts, return_index=True)
    within = (np.diff(part_of) == 0) & (shapely.get_dimensions(parts)[part_of[1:]] == 1)
    steps_m = distances_m(points[:-1], points[1:]) * within
    return np.bincount(owners[part_of[1:]], steps_m, len(geometries))


def earth_centred_m(lon_lat: np.ndarray) -> np.ndarray:
    """Points in space, between which short distances are true anywhere on Earth."""
    lon, lat = np.radians(lon_lat).T
    radius_m = _ELLIPSOID.a / np.sqrt(1 - _ELLIPSOID.es * np.sin(lat) ** 2)
    directions = np.c_[np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]
    return directions * radius_m[:, None] * (1, 1, 1 - _ELLIPSOID.es)


def turn_deg(angle_deg: np.ndarray | float) -> np.ndarray:
    """An angle brought between -180 and 180."""
    return (np.asarray(angle_deg) + 180) % 360 - 180


def reproject(geometries: np.ndarray, source: str, target: str) -> np.ndarray:
    if source == target:
        return geometries
    try:
        transformer = pyproj.Transformer.from_crs(source, target, always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise UserError(
            f"Positions cannot be converted from {source[:60]} to {target[:60]}. "
            "Choose a CRS such as EPSG:4326."
        ) from error
    moved = shapely.transform(geometries, lambda xy: np.stack(transformer.transform(*xy.T), -1))
    if np.isinf(shapely.get_coordinates(moved)).any():
        raise UserError(
            f"Some positions lie outside the area of {target[:60]}. Choose another CRS."
        )
    return moved
