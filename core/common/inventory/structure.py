"""The tables of an inventory, and the SQL that makes whichever of them a file lacks.

This serves a new file, an older format, and a file from which a user has
deleted a field or a layer.
"""

from __future__ import annotations

import sqlite3

from ..schema import (
    ASSET_LAYOUTS,
    HISTORY_LAYOUTS,
    INTEGER,
    LAYOUTS,
    REAL,
    TEXT,
    TIME,
    Field,
    Layout,
)
from .styles import style_for

GEOM, FID = "geom", "fid"
BLOB = "blob"
_SQL_TYPES = {TEXT: "TEXT", INTEGER: "INTEGER", REAL: "REAL", TIME: "DATETIME", BLOB: "BLOB"}


def _internal(name: str, **types: str) -> Layout:
    return Layout(name, None, "", tuple(Field(field, kind, "") for field, kind in types.items()))


_INTERNAL = (
    _internal("pictures", asset_id=INTEGER, det_id=INTEGER, role=TEXT, outline=TEXT, jpeg=BLOB),
    _internal(
        "review_log",
        decision=INTEGER,
        utc=TIME,
        who=TEXT,
        action=TEXT,
        asset_id=INTEGER,
        layer=TEXT,
        row=INTEGER,
        before=TEXT,
        after=TEXT,
        undoes=INTEGER,
    ),
    _internal("settings", key=TEXT, value=TEXT),
    _internal("as_written", layer=TEXT, id=INTEGER, fields=TEXT),
)
TABLES = LAYOUTS | {layout.name: layout for layout in (*HISTORY_LAYOUTS, *_INTERNAL)}
# The table of ones, the table of many, and the field that joins them.
RELATIONS = (
    ("supports", "signs", "support_id"),
    ("frames", "detections", "frame_id"),
    *(
        (assets, many, "asset_id")
        for assets in (layout.name for layout in ASSET_LAYOUTS)
        for many in ("pictures", "detections")
    ),
)
_INDEXES = {
    "pictures_by_asset": "pictures (asset_id)",
    "review_log_by_decision": "review_log (decision)",
    "detections_by_asset": "detections (asset_id)",
    "detections_by_frame": "detections (frame_id)",
    "detections_by_id": "detections (det_id)",
    "signs_by_support": "signs (support_id)",
    "signs_by_id": "signs (asset_id)",
    "markings_by_id": "markings (asset_id)",
    "lines_by_id": "lines (asset_id)",
    "unlocated_by_id": "unlocated (asset_id)",
    "frames_by_id": "frames (frame_id)",
    "supports_by_id": "supports (support_id)",
    "observations_by_asset": "observations (asset_id)",
    "as_written_by_id": "as_written (layer, id)",
}
_STYLES = """CREATE TABLE layer_styles (
    id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, f_table_catalog TEXT, f_table_schema TEXT,
    f_table_name TEXT, f_geometry_column TEXT, styleName TEXT, styleQML TEXT, styleSLD TEXT,
    useAsDefault BOOLEAN, description TEXT, owner TEXT, ui TEXT, update_time DATETIME)"""
_RELATIONS = """CREATE TABLE gpkgext_relations (
    id INTEGER PRIMARY KEY AUTOINCREMENT, base_table_name TEXT NOT NULL,
    base_primary_column TEXT NOT NULL DEFAULT 'id', related_table_name TEXT NOT NULL,
    related_primary_column TEXT NOT NULL DEFAULT 'id', relation_name TEXT NOT NULL,
    mapping_table_name TEXT NOT NULL UNIQUE)"""


def quoted(name: str) -> str:
    """Users add fields of their own, under any name."""
    return '"' + name.replace('"', '""') + '"'


def stored_fields(database: sqlite3.Connection, table: str) -> dict[str, str]:
    """Each field's SQL type, by its name as the file spells it. Empty if there is no such table."""
    return {row[1]: row[2] for row in database.execute(f"PRAGMA main.table_info({quoted(table)})")}


def missing_fields(database: sqlite3.Connection, layout: Layout) -> list[Field]:
    present = {name.lower() for name in stored_fields(database, layout.name)}
    return [field for field in layout.fields if field.name not in present]


def complete(database: sqlite3.Connection) -> None:
    """Adds the tables and fields that are missing."""
    for layout in TABLES.values():
        if not stored_fields(database, layout.name):
            _create(database, layout)
        for field in missing_fields(database, layout):
            add_field(database, layout.name, field.name, _SQL_TYPES[field.type])
    for name, columns in _INDEXES.items():
        database.execute(f"CREATE INDEX IF NOT EXISTS {name} ON {columns}")


def pretend_complete(database: sqlite3.Connection) -> None:
    """The same for a reader, which must not change the file: what is missing reads as empty."""
    for layout in TABLES.values():
        if missing := missing_fields(database, layout):
            empty = ", ".join(f"NULL AS {quoted(field.name)}" for field in missing)
            query = f"SELECT *, {empty} FROM main.{layout.name}"  # nosec B608
            if not stored_fields(database, layout.name):
                query = f"SELECT NULL AS {FID}, NULL AS {GEOM}, {empty} WHERE 0"
            database.execute(f"CREATE TEMP VIEW {layout.name} AS {query}")


def add_field(database: sqlite3.Connection, table: str, name: str, sql_type: str) -> None:
    # A type's size, as in TEXT(20), is all that may follow its name.
    plain = "".join(c for c in sql_type if c.isalnum() or c in "()")
    database.execute(f"ALTER TABLE {quoted(table)} ADD COLUMN {quoted(name)} {plain}")


def furnish(database: sqlite3.Connection) -> None:
    """Gives a new file the styles and links that QGIS uses without the plugin."""
    database.execute(_STYLES)
    _list_in_contents(database, "layer_styles", "attributes", 0)
    for name in LAYOUTS:
        _store_style(database, name)
    database.execute(_RELATIONS)
    _register_relation(database, "gpkgext_relations")
    for one, many, key in RELATIONS:
        link = f"{one}_{many}"
        # Views, so that the links stay true whatever is edited.
        database.execute(
            f"CREATE VIEW {link} AS SELECT a.fid AS base_id, b.fid AS related_id "  # nosec B608
            f"FROM {one} a JOIN {many} b USING ({key})"
        )
        database.execute(
            "INSERT INTO gpkgext_relations VALUES (NULL, ?, 'fid', ?, 'fid', ?, ?)",
            (one, many, "features" if many == "signs" else "attributes", link),
        )
        _register_relation(database, link)


def _create(database: sqlite3.Connection, layout: Layout) -> None:
    key = f"{FID} INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL"
    database.execute(f"CREATE TABLE {layout.name} ({key})")
    if not layout.geometry:
        _list_in_contents(database, layout.name, "attributes", 0)
        return
    kind = layout.geometry.upper()
    add_field(database, layout.name, GEOM, kind)
    any_layers = "SELECT coalesce(min(srs_id), 4326) FROM gpkg_geometry_columns"
    (srs_id,) = database.execute(any_layers).fetchone()
    _list_in_contents(database, layout.name, "features", srs_id)
    database.execute(
        "REPLACE INTO gpkg_geometry_columns VALUES (?, ?, ?, ?, 0, 0)",
        (layout.name, GEOM, kind, srs_id),
    )
    if stored_fields(database, "layer_styles"):
        _store_style(database, layout.name)


def _store_style(database: sqlite3.Connection, layer: str) -> None:
    if style := style_for(layer):
        database.execute(
            "INSERT INTO layer_styles (f_table_catalog, f_table_schema, f_table_name, "
            "f_geometry_column, styleName, styleQML, useAsDefault) "
            "VALUES ('', '', ?, 'geom', ?, ?, 1)",
            (layer, layer, style),
        )


def _list_in_contents(database: sqlite3.Connection, table: str, kind: str, srs_id: int) -> None:
    database.execute(
        "REPLACE INTO gpkg_contents (table_name, data_type, identifier, srs_id) "
        "VALUES (?, ?, ?, ?)",
        (table, kind, table, srs_id),
    )


def _register_relation(database: sqlite3.Connection, table: str) -> None:
    database.execute(
        "INSERT INTO gpkg_extensions VALUES (?, NULL, 'gpkg_related_tables', "
        "'http://www.geopackage.org/18-000.html', 'read-write')",
        (table,),
    )
