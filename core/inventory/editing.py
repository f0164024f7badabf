"""Changes rows of a GeoPackage in place. Standard library only.

A shape is `[x, y]` or a polygon's list of rings, in the table's CRS.
"""

from __future__ import annotations

import sqlite3
import struct
from collections.abc import Mapping
from functools import partial
from typing import Any

Row = dict[str, Any]
Shape = list[Any]
_ENVELOPE_BYTES = (0, 32, 48, 48, 64)
_POINT, _POLYGON = 1, 3


def allow_edits(database: sqlite3.Connection) -> None:
    """A GeoPackage's spatial index calls these functions whenever a row changes."""

    def bound(index: int, blob: bytes) -> float:
        return _bounds(to_shape(blob))[index]

    database.create_function("ST_IsEmpty", 1, lambda blob: blob is None or bool(blob[3] & 16))
    for index, name in enumerate(("ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY")):
        database.create_function(name, 1, partial(bound, index))


def to_shape(blob: bytes) -> Shape:
    start = 8 + _ENVELOPE_BYTES[blob[3] >> 1 & 7]
    order = "<" if blob[start] else ">"
    extra, kind = divmod(struct.unpack_from(f"{order}I", blob, start + 1)[0], 1000)
    if kind == _POINT:
        return list(struct.unpack_from(f"{order}2d", blob, start + 5))
    rings, at, axes = [], start + 9, (2, 3, 3, 4)[extra]
    for _ in range(struct.unpack_from(f"{order}I", blob, start + 5)[0]):
        count = struct.unpack_from(f"{order}I", blob, at)[0]
        values = struct.unpack_from(f"{order}{count * axes}d", blob, at + 4)
        rings.append([list(values[i : i + 2]) for i in range(0, len(values), axes)])
        at += 4 + 8 * len(values)
    return rings


def to_blob(shape: Shape, srs_id: int) -> bytes:
    if not isinstance(shape[0], list):
        return struct.pack("<2sBBiBI2d", b"GP", 0, 1, srs_id, 1, _POINT, *shape)
    head = struct.pack("<2sBBi4dBII", b"GP", 0, 3, srs_id, *_bounds(shape), 1, _POLYGON, len(shape))
    return head + b"".join(
        struct.pack(f"<I{2 * len(ring)}d", len(ring), *(v for point in ring for v in point))
        for ring in shape
    )


def _bounds(shape: Shape) -> tuple[float, float, float, float]:
    points = shape[0] if isinstance(shape[0], list) else [shape]
    xs, ys = [point[0] for point in points], [point[1] for point in points]
    return min(xs), max(xs), min(ys), max(ys)


def quoted(name: str) -> str:
    """Users add fields of their own, under any name."""
    return '"' + name.replace('"', '""') + '"'


def find_rows(database: sqlite3.Connection, table: str, key: str, value: Any) -> list[Row]:
    query = f"SELECT * FROM {quoted(table)} WHERE {quoted(key)} = ? ORDER BY fid"  # nosec B608
    cursor = database.execute(query, (value,))
    rows = [{c[0]: row[i] for i, c in enumerate(cursor.description)} for row in cursor]
    return [row | {"geom": to_shape(row["geom"])} if row.get("geom") else row for row in rows]


def set_fields(
    database: sqlite3.Connection, table: str, key: str, number: float, values: Mapping[str, Any]
) -> None:
    assignments = ", ".join(f"{quoted(name)} = ?" for name in values)
    database.execute(
        f"UPDATE {quoted(table)} SET {assignments} WHERE {quoted(key)} = ?",  # nosec B608
        (*_stored(database, table, values), int(number)),
    )


def insert_row(database: sqlite3.Connection, table: str, values: Mapping[str, Any]) -> int:
    names, marks = ", ".join(map(quoted, values)), ", ".join("?" * len(values))
    query = f"INSERT INTO {quoted(table)} ({names}) VALUES ({marks})"  # nosec B608
    return database.execute(query, _stored(database, table, values)).lastrowid or 0


def delete_rows(database: sqlite3.Connection, table: str, key: str, number: float) -> None:
    query = f"DELETE FROM {quoted(table)} WHERE {quoted(key)} = ?"  # nosec B608
    database.execute(query, (int(number),))


def highest(database: sqlite3.Connection, key: str, *tables: str) -> int:
    queries = (f"SELECT max({quoted(key)}) FROM {quoted(table)}" for table in tables)  # nosec B608
    return max(database.execute(query).fetchone()[0] or 0 for query in queries)


def _stored(database: sqlite3.Connection, table: str, values: Mapping[str, Any]) -> list[Any]:
    if values.get("geom"):
        query = "SELECT srs_id FROM gpkg_geometry_columns WHERE table_name = ?"
        srs_id = database.execute(query, (table,)).fetchone()[0]
        values = {**values, "geom": to_blob(values["geom"], srs_id)}
    return list(values.values())
