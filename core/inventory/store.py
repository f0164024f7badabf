"""The parts of an inventory that are plain SQL: pictures, styles, relations and settings.

Standard library only, so that QGIS reads pictures without the engine.
"""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..schema import FORMAT_VERSION, LAYOUTS, REJECTED
from .styles import style_for

FRAME, CLOSE_UP = "frame", "close_up"
_BUSY, _LOCKED = 5, 6  # SQLite's result codes

_TABLES = """
CREATE TABLE pictures (
    fid INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, asset_id INTEGER NOT NULL, det_id INTEGER,
    role TEXT NOT NULL, outline TEXT, jpeg BLOB NOT NULL);
CREATE INDEX pictures_by_asset ON pictures (asset_id);
CREATE TABLE review_log (
    fid INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, decision INTEGER NOT NULL, utc DATETIME,
    who TEXT, action TEXT, asset_id INTEGER, layer TEXT, row INTEGER, before TEXT, after TEXT,
    undoes INTEGER);
CREATE INDEX review_log_by_decision ON review_log (decision);
CREATE TABLE settings (fid INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, key TEXT, value TEXT);
CREATE TABLE layer_styles (
    id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, f_table_catalog TEXT, f_table_schema TEXT,
    f_table_name TEXT, f_geometry_column TEXT, styleName TEXT, styleQML TEXT, styleSLD TEXT,
    useAsDefault BOOLEAN, description TEXT, owner TEXT, ui TEXT, update_time DATETIME);
INSERT INTO gpkg_contents (table_name, data_type, identifier, srs_id) VALUES
    ('pictures', 'attributes', 'pictures', 0), ('settings', 'attributes', 'settings', 0),
    ('layer_styles', 'attributes', 'layer_styles', 0),
    ('review_log', 'attributes', 'review_log', 0);
CREATE INDEX detections_by_asset ON detections (asset_id);
CREATE INDEX signs_by_support ON signs (support_id);
CREATE INDEX signs_by_id ON signs (asset_id);
CREATE INDEX markings_by_id ON markings (asset_id);
CREATE INDEX unlocated_by_id ON unlocated (asset_id);
CREATE INDEX frames_by_id ON frames (frame_id);
CREATE INDEX detections_by_frame ON detections (frame_id);
CREATE INDEX detections_by_id ON detections (det_id);
CREATE INDEX supports_by_id ON supports (support_id);
CREATE TABLE gpkgext_relations (
    id INTEGER PRIMARY KEY AUTOINCREMENT, base_table_name TEXT NOT NULL,
    base_primary_column TEXT NOT NULL DEFAULT 'id', related_table_name TEXT NOT NULL,
    related_primary_column TEXT NOT NULL DEFAULT 'id', relation_name TEXT NOT NULL,
    mapping_table_name TEXT NOT NULL UNIQUE);
"""
# The table of ones, the table of many, and the field that joins them.
RELATIONS = (
    ("supports", "signs", "support_id"),
    ("frames", "detections", "frame_id"),
    *(
        (a, b, "asset_id")
        for a in ("signs", "markings", "unlocated")
        for b in ("pictures", "detections")
    ),
)


@dataclass(frozen=True)
class Picture:
    asset_id: int
    det_id: int
    role: str
    outline: str  # WKT, in this picture's pixels
    jpeg: bytes


@contextmanager
def connect(path: Path, writing: bool = False) -> Iterator[sqlite3.Connection]:
    # A URI with an empty host keeps network paths (//server/share) working.
    address = "file://" + path.absolute().as_uri().removeprefix("file:").replace("///", "/", 1)
    with (
        closing(sqlite3.connect(address + ("" if writing else "?mode=ro"), uri=True)) as database,
        database,
    ):
        yield database


def copy(source: Path, target: Path) -> None:
    """Whole or not at all, and with whatever another program has not yet folded into the file."""

    def give_up_if_locked(status: int, remaining: int, total: int) -> None:
        if status in (_BUSY, _LOCKED):
            raise sqlite3.OperationalError("database is locked")

    is_new = not target.exists()
    with connect(source) as original, connect(target, writing=True) as duplicate:
        original.backup(duplicate, progress=give_up_if_locked)
        if is_new:
            duplicate.execute("PRAGMA journal_mode = DELETE")


def add_extras(path: Path) -> None:
    """Turn a GeoPackage that holds the layers into an inventory."""
    with connect(path, writing=True) as database:
        database.executescript(_TABLES)
        database.executemany(
            "INSERT INTO layer_styles (f_table_catalog, f_table_schema, f_table_name, "
            "f_geometry_column, styleName, styleQML, useAsDefault) VALUES ('', '', ?, 'geom', "
            "?, ?, 1)",
            [(name, name, style) for name in LAYOUTS if (style := style_for(name))],
        )
        _register(database, "gpkgext_relations")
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
            _register(database, link)
    add_settings(path, {"format_version": FORMAT_VERSION})


def _register(database: sqlite3.Connection, table: str) -> None:
    database.execute(
        "INSERT INTO gpkg_extensions VALUES (?, NULL, 'gpkg_related_tables', "
        "'http://www.geopackage.org/18-000.html', 'read-write')",
        (table,),
    )


def add_settings(path: Path, settings: Mapping[str, Any]) -> None:
    with connect(path, writing=True) as database:
        database.executemany(
            "INSERT INTO settings (key, value) VALUES (?, ?)",
            [
                (key, json.dumps(value, default=str, ensure_ascii=False))
                for key, value in settings.items()
            ],
        )


def read_settings(path: Path, *keys: str) -> dict[str, Any]:
    """The latest value of these keys, or of all. Refuses what this version cannot read."""
    try:
        with connect(path) as database:
            rows = dict(database.execute("SELECT key, fid FROM settings ORDER BY fid"))
            query = "SELECT value FROM settings WHERE fid = ?"
            settings = {
                key: json.loads(database.execute(query, (fid,)).fetchone()[0])
                for key, fid in rows.items()
                if not keys or key in (*keys, "format_version")
            }
        version = int(settings["format_version"])
    except (sqlite3.Error, KeyError, ValueError, TypeError) as error:
        raise UserError(f"{path} is not an inventory. Choose a file made by Map survey.") from error
    if version > FORMAT_VERSION:
        raise UserError(f"{path} was made by a newer Road Asset Mapper. Update the plugin.")
    return settings


def is_inventory(path: Path) -> bool:
    with suppress(UserError):
        return bool(read_settings(path, "format_version"))
    return False


def add_picture(database: sqlite3.Connection, picture: Picture) -> None:
    database.execute(
        "INSERT INTO pictures (asset_id, det_id, role, outline, jpeg) VALUES (?, ?, ?, ?, ?)",
        (picture.asset_id, picture.det_id, picture.role, picture.outline, picture.jpeg),
    )


def all_pictures(path: Path) -> Iterator[Picture]:
    with connect(path) as database:
        query = "SELECT asset_id, det_id, role, outline, jpeg FROM pictures ORDER BY fid"
        yield from (Picture(*row) for row in database.execute(query))


def pictures_of(database: sqlite3.Connection, asset_id: int) -> list[Picture]:
    """Whole frames first, then close-ups from the best view down."""
    query = "SELECT asset_id, det_id, role, outline, jpeg FROM pictures WHERE asset_id = ?"
    return [
        Picture(*row) for row in database.execute(f"{query} ORDER BY role DESC, fid", (asset_id,))
    ]


def read_pictures(path: Path, asset_id: int) -> list[Picture]:
    """Empty if the file is no inventory."""
    with suppress(sqlite3.Error), connect(path) as database:
        return pictures_of(database, asset_id)
    return []


def standing(path: Path, layer: str) -> int:
    """How many records of a layer have not been rejected."""
    with connect(path) as database:
        query = f"SELECT count(*) FROM {layer} WHERE review IS NOT ?"  # nosec B608
        return int(database.execute(query, (REJECTED,)).fetchone()[0])
