"""Geometries as a GeoPackage stores them.

A shape is `[x, y]`, or a polygon's list of rings. Whatever else a person has drawn, such as a
multipolygon, is passed on unchanged as WKB.
"""

from __future__ import annotations

import math
import sqlite3
import struct
from functools import lru_cache
from typing import Any, Union

Shape = Union[list[Any], bytes]  # noqa: UP007 (evaluated in Python 3.9)
Bounds = tuple[float, float, float, float]  # least x, most x, least y, most y
_HEADER_BYTES = 8
_ENVELOPE_BYTES = (0, 32, 48, 48, 64)  # by the envelope's code in the header's flags
_LITTLE_ENDIAN, _HAS_ENVELOPE, _IS_EMPTY = 1, 2, 16
_POINT, _LINE, _POLYGON, _ARCS = 1, 2, 3, 8
_AXES = (2, 3, 3, 4)  # by the thousands of a type's code: plain, Z, M, ZM


def add_spatial_functions(database: sqlite3.Connection) -> None:
    """A GeoPackage's spatial index calls these whenever a row changes."""
    database.create_function("ST_IsEmpty", 1, lambda blob: not blob or bool(blob[3] & _IS_EMPTY))
    for index, name in enumerate(("ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY")):
        database.create_function(name, 1, lambda blob, at=index: _bounds_of_blob(blob)[at])


def wkb_of(blob: bytes) -> bytes:
    return blob[_HEADER_BYTES + _ENVELOPE_BYTES[blob[3] >> 1 & 7] :]


def to_shape(wkb: bytes) -> Shape:
    code = _header(wkb, 0)[1]
    if code not in (_POINT, _POLYGON):
        return wkb
    parts, _ = _parts(wkb, 0)
    return parts[0][0] if code == _POINT else parts


def to_blob(shape: Shape, srs_id: int) -> bytes:
    wkb = to_wkb(shape)
    bounds = _bounds(wkb)
    flags, envelope = _LITTLE_ENDIAN, b""
    if math.isnan(bounds[0]):
        flags |= _IS_EMPTY
    elif _header(wkb, 0)[1] % 1000 != _POINT:
        flags, envelope = flags | _HAS_ENVELOPE, struct.pack("<4d", *bounds)
    return struct.pack("<2sBBi", b"GP", 0, flags, srs_id) + envelope + wkb


def to_wkb(shape: Shape) -> bytes:
    if isinstance(shape, bytes):
        return shape
    if not isinstance(shape[0], list):
        return struct.pack("<BI2d", _LITTLE_ENDIAN, _POINT, *shape)
    wkb = struct.pack("<BII", _LITTLE_ENDIAN, _POLYGON, len(shape))
    for ring in shape:
        wkb += struct.pack(f"<I{2 * len(ring)}d", len(ring), *(v for point in ring for v in point))
    return wkb


@lru_cache(maxsize=1)  # the index asks for the four bounds in turn
def _bounds_of_blob(blob: bytes) -> Bounds:
    return _bounds(wkb_of(blob))


def _bounds(wkb: bytes) -> Bounds:
    points = [point for part in _parts(wkb, 0)[0] for point in part] or [[math.nan] * 2]
    xs, ys = [point[0] for point in points], [point[1] for point in points]
    return min(xs), max(xs), min(ys), max(ys)


def _header(wkb: bytes, at: int) -> tuple[str, int]:
    """The byte order, as `struct` writes it, and the type's code."""
    order = "<" if wkb[at] else ">"
    return order, struct.unpack_from(f"{order}I", wkb, at + 1)[0]


def _parts(wkb: bytes, at: int) -> tuple[list[list[list[float]]], int]:
    """The runs of points in the geometry that starts there, and where it ends."""
    order, code = _header(wkb, at)
    axes, kind, at = _AXES[code // 1000], code % 1000, at + 5

    def number() -> int:
        nonlocal at
        at += 4
        return int(struct.unpack_from(f"{order}I", wkb, at - 4)[0])

    def points(count: int) -> list[list[float]]:
        nonlocal at
        values = struct.unpack_from(f"{order}{count * axes}d", wkb, at)
        at += 8 * len(values)
        return [list(values[index : index + 2]) for index in range(0, len(values), axes)]

    if kind == _POINT:
        parts = [points(1)]
    elif kind in (_LINE, _ARCS):
        parts = [points(number())]
    elif kind == _POLYGON:
        parts = [points(number()) for _ in range(number())]
    else:  # a collection of further geometries
        parts = []
        for _ in range(number()):
            member, at = _parts(wkb, at)
            parts += member
    return parts, at
