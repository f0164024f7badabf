"""The one class that reads and writes an inventory.

Rows are dictionaries by field name, in which None is the only way to say "no value".
"""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..schema import ASSET_LAYOUTS
from ..text_tables import as_utf8
from . import structure
from .connection import copy_database
from .geometry import to_blob, to_shape, wkb_of
from .structure import FID, GEOM, TABLES, quoted

Row = dict[str, Any]
ASSET_LAYERS = tuple(layout.name for layout in ASSET_LAYOUTS)
FRAME, CLOSE_UP = "frame", "close_up"
_HIGHEST_IDS = "highest_ids"


@dataclass(frozen=True)
class Picture:
    asset_id: int
    det_id: int
    role: str
    outline: str  # WKT, in this picture's pixels
    jpeg: bytes


class Inventory:
    """Get one from `opening.py`."""

    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self.path, self._database = path, database
        self._srs_ids: dict[str, int] = {}

    # Reading

    def rows(self, table: str, **wanted: object) -> list[Row]:
        """Those whose fields have these values, users' own fields included."""
        found = list(self.stream(table, *_equal(wanted)))
        for row in found:
            if row.get(GEOM):
                row[GEOM] = to_shape(row[GEOM])
        return found

    def stream(
        self,
        table: str,
        condition: str = "1",
        values: Sequence[object] = (),
        names: Iterable[str] | None = None,
    ) -> Iterator[Row]:
        """For many rows: only the named fields, and geometries as WKB."""
        listed = "*" if names is None else ", ".join(map(quoted, names))
        query = f"SELECT {listed} FROM {quoted(table)} WHERE {condition} ORDER BY fid"  # nosec B608
        cursor = self._database.execute(query, values)
        ours = {FID, GEOM, *TABLES[table].names}
        keys = [c[0].lower() if c[0].lower() in ours else c[0] for c in cursor.description]
        for stored in cursor:
            row = {key: None if stored[i] == "" else stored[i] for i, key in enumerate(keys)}
            if blob := row.get(GEOM):
                row[GEOM] = wkb_of(blob)
            yield row

    def standing(self, layer: str, names: Iterable[str] | None = None) -> Iterator[Row]:
        """The records of what is on the road: neither rejected nor gone."""
        status = "status" if "status" in TABLES[layer].names else "NULL"
        return self.stream(layer, f"is_standing(review, {status})", (), names)

    def query(self, select: str, *values: object) -> list[Any]:
        return self._database.execute(select, values).fetchall()

    def asset(self, asset_id: int) -> tuple[str, Row]:
        """Its layer and its record."""
        for layer in ASSET_LAYERS:
            if rows := self.rows(layer, asset_id=asset_id):
                if len(rows) > 1:
                    raise UserError(
                        f"{len(rows)} records have `asset_id` {asset_id}, as happens when one is "
                        "copied. Give the copy an id of its own in the attribute table."
                    )
                return layer, rows[0]
        raise UserError(f"Asset {asset_id} is no longer in the inventory.")

    def pictures(self, asset_id: int) -> list[Picture]:
        """Whole frames first, then close-ups from the best view down."""
        select = "SELECT asset_id, det_id, role, outline, jpeg FROM pictures WHERE asset_id = ?"
        return [Picture(*row) for row in self.query(f"{select} ORDER BY role DESC, fid", asset_id)]

    def setting(self, key: str, default: Any = None) -> Any:
        latest = self.query(
            "SELECT value FROM settings WHERE key = ? ORDER BY fid DESC LIMIT 1", key
        )
        return json.loads(latest[0][0]) if latest else default

    def field_names(self, table: str) -> set[str]:
        return {FID, GEOM, *TABLES[table].names, *self.own_fields(table)}

    def own_fields(self, table: str) -> dict[str, str]:
        """The SQL type of each field that a user has added."""
        ours = {FID, GEOM, *TABLES[table].names}
        fields = structure.stored_fields(self._database, table)
        return {name: kind for name, kind in fields.items() if name.lower() not in ours}

    def own_layers(self) -> list[str]:
        listed = self.query("SELECT table_name FROM gpkg_contents")
        return [name for (name,) in listed if name not in (*TABLES, "layer_styles")]

    def crs(self, layer: str) -> str:
        """As an EPSG code, or else as WKT."""
        select = "SELECT organization, organization_coordsys_id, * FROM gpkg_spatial_ref_sys"
        ((authority, code, *rest),) = self.query(f"{select} WHERE srs_id = ?", self._srs_id(layer))
        texts = [value for value in rest if isinstance(value, str) and value.endswith("]")]
        return f"EPSG:{code}" if authority.upper() == "EPSG" or not texts else max(texts, key=len)

    def copy_to(self, target: Path) -> None:
        copy_database(self._database, target)

    # Writing

    def insert(self, table: str, values: Mapping[str, Any]) -> int:
        """Returns the row's `fid`."""
        cursor = self._database.execute(_insert(table, values), self._stored(table, values))
        return cursor.lastrowid or 0

    def insert_all(self, table: str, rows: Iterable[Mapping[str, Any]]) -> None:
        """Rows that all have the same fields, in the same order."""
        rest = iter(rows)
        for first in rest:
            stored = (self._stored(table, row) for row in chain([first], rest))
            self._database.executemany(_insert(table, first), stored)

    def update(self, table: str, values: Mapping[str, Any], **wanted: object) -> None:
        if values:
            assignments = ", ".join(f"{quoted(name)} = ?" for name in values)
            condition, keys = _equal(wanted)
            self._database.execute(
                f"UPDATE {quoted(table)} SET {assignments} WHERE {condition}",  # nosec B608
                [*self._stored(table, values), *keys],
            )

    def delete(self, table: str, **wanted: object) -> None:
        condition, keys = _equal(wanted)
        self._database.execute(f"DELETE FROM {quoted(table)} WHERE {condition}", keys)  # nosec B608

    def set_settings(self, settings: Mapping[str, Any]) -> None:
        for key, value in settings.items():
            self.delete("settings", key=key)
            text = json.dumps(value, default=str, ensure_ascii=False)
            self.insert("settings", {"key": key, "value": text})

    def add_own_field(self, table: str, name: str, sql_type: str) -> None:
        structure.add_field(self._database, table, name, sql_type)

    def reserve_ids(self, key: str, count: int = 1) -> int:
        """The first of `count` values of an id field that have never been used, nor will be."""
        marks = self.setting(_HIGHEST_IDS, {})
        first = max(marks.get(key, 0), self.highest(key)) + 1
        self.set_settings({_HIGHEST_IDS: marks | {key: first + count - 1}})
        return int(first)

    def highest(self, key: str) -> int:
        """Of the values that an id field has now, in any table."""
        tables = [name for name, layout in TABLES.items() if key in layout.names]
        # Numbers sort below any text that someone may have typed there.
        selects = (f"SELECT max({key}) FROM {t} WHERE {key} < ''" for t in tables)  # nosec B608
        return int(max(self.query(select)[0][0] or 0 for select in selects))

    def _stored(self, table: str, values: Mapping[str, Any]) -> list[Any]:
        if values.get(GEOM):
            values = {**values, GEOM: to_blob(values[GEOM], self._srs_id(table))}
        return [_storable(value) for value in values.values()]

    def _srs_id(self, layer: str) -> int:
        if layer not in self._srs_ids:
            select = "SELECT srs_id FROM gpkg_geometry_columns ORDER BY table_name = ? DESC"
            self._srs_ids[layer] = self.query(select, layer)[0][0]
        return self._srs_ids[layer]


def _storable(value: Any) -> Any:
    """SQLite itself stores NaN as no value."""
    if isinstance(value, str):
        return as_utf8(value) or None
    return value


def _insert(table: str, names: Iterable[str]) -> str:
    fields = list(map(quoted, names))
    marks = ", ".join("?" * len(fields))
    return f"INSERT INTO {quoted(table)} ({', '.join(fields)}) VALUES ({marks})"  # nosec B608


def _equal(wanted: Mapping[str, object]) -> tuple[str, list[object]]:
    condition = " AND ".join(f"{quoted(name)} IS ?" for name in wanted)
    return condition or "1", list(wanted.values())
