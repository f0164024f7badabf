"""Changes rows of a GeoPackage in place, leaving every other field as it is."""

from __future__ import annotations

import sqlite3
import struct
from collections.abc import Mapping
from functools import partial
from typing import Any

import shapely

_ENVELOPE_BYTES = (0, 32, 48, 48, 64)


def allow_edits(database: sqlite3.Connection) -> None:
    """A GeoPackage's spatial index calls these functions whenever a row changes."""

    def shape(blob: bytes) -> Any:
        return shapely.from_wkb(blob[8 + _ENVELOPE_BYTES[blob[3] >> 1 & 7] :])

    def bound(index: int, blob: bytes) -> float:
        return float(shape(blob).bounds[index])

    database.create_function("ST_IsEmpty", 1, lambda blob: blob is None or shape(blob).is_empty)
    for index, name in enumerate(("ST_MinX", "ST_MinY", "ST_MaxX", "ST_MaxY")):
        database.create_function(name, 1, partial(bound, index))


def set_fields(
    database: sqlite3.Connection, table: str, key: str, number: float, values: Mapping[str, Any]
) -> None:
    """`geom` takes a geometry in the table's CRS. Names come from our schema, never from users."""
    if "geom" in values:
        query = "SELECT srs_id FROM gpkg_geometry_columns WHERE table_name = ?"
        header = struct.pack("<2sBBi", b"GP", 0, 1, database.execute(query, (table,)).fetchone()[0])
        values = {**values, "geom": header + shapely.to_wkb(values["geom"])}
    assignments = ", ".join(f"{name} = ?" for name in values)
    database.execute(
        f"UPDATE {table} SET {assignments} WHERE {key} = ?",  # nosec B608
        (*values.values(), int(number)),
    )
