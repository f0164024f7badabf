"""The parts of an inventory that are plain SQL: pictures, styles, relations and settings.

Standard library only, so that QGIS reads pictures without the engine.
"""

from __future__ import annotations

import json
import shutil
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..schema import ASSET_LAYOUTS, FORMAT_VERSION, LAYOUTS
from .styles import style_for

FRAME, CLOSE_UP = "frame", "close_up"

_TABLES = """
CREATE TABLE pictures (
    fid INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, asset_id INTEGER NOT NULL, det_id INTEGER,
    role TEXT NOT NULL, outline TEXT, jpeg BLOB NOT NULL);
CREATE INDEX pictures_by_asset ON pictures (asset_id);
CREATE TABLE settings (fid INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, key TEXT, value TEXT);
CREATE TABLE layer_styles (
    id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, f_table_catalog TEXT, f_table_schema TEXT,
    f_table_name TEXT, f_geometry_column TEXT, styleName TEXT, styleQML TEXT, styleSLD TEXT,
    useAsDefault BOOLEAN, description TEXT, owner TEXT, ui TEXT, update_time DATETIME);
INSERT INTO gpkg_contents (table_name, data_type, identifier, srs_id) VALUES
    ('pictures', 'attributes', 'pictures', 0), ('settings', 'attributes', 'settings', 0),
    ('layer_styles', 'attributes', 'layer_styles', 0);
CREATE INDEX detections_by_asset ON detections (asset_id);
CREATE INDEX signs_by_support ON signs (support_id);
CREATE INDEX signs_by_id ON signs (asset_id);
CREATE INDEX markings_by_id ON markings (asset_id);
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


def read_settings(path: Path) -> dict[str, Any]:
    """The latest value of each key. Refuses what is not an inventory that this version reads."""
    try:
        with connect(path) as database:
            rows = database.execute("SELECT key, value FROM settings ORDER BY fid").fetchall()
        settings = {key: json.loads(value) for key, value in rows}
        version = int(settings["format_version"])
    except (sqlite3.Error, KeyError, ValueError, TypeError) as error:
        raise UserError(f"{path} is not an inventory. Choose a file made by Map survey.") from error
    if version > FORMAT_VERSION:
        raise UserError(f"{path} was made by a newer Road Asset Mapper. Update the plugin.")
    return settings


def seal(path: Path) -> None:
    """Note what the records are now, so that later edits can be noticed."""
    add_settings(path, {"as_written": _fingerprint(path)})


def set_aside_if_edited(path: Path) -> Path | None:
    """Before a file is replaced: keep a copy, unless it is an inventory that nobody has changed."""
    if not path.is_file() or not path.stat().st_size:
        return None
    with suppress(UserError, sqlite3.Error):
        if read_settings(path).get("as_written") == _fingerprint(path):
            return None
    copy = path.with_name(f"{path.stem}.before-{datetime.now():%Y%m%d-%H%M%S}{path.suffix}")
    return Path(shutil.copy2(path, copy))


def _fingerprint(path: Path) -> int:
    total = 0
    with connect(path) as database:
        for table in ("gpkg_contents", *(layout.name for layout in ASSET_LAYOUTS), "supports"):
            columns = "table_name" if table == "gpkg_contents" else "*"
            for row in database.execute(f"SELECT {columns} FROM {table}"):  # nosec B608
                total = zlib.crc32(repr(row).encode(), total)
    return total


def add_picture(database: sqlite3.Connection, picture: Picture) -> None:
    database.execute(
        "INSERT INTO pictures (asset_id, det_id, role, outline, jpeg) VALUES (?, ?, ?, ?, ?)",
        (picture.asset_id, picture.det_id, picture.role, picture.outline, picture.jpeg),
    )


def all_pictures(path: Path) -> Iterator[Picture]:
    with connect(path) as database:
        query = "SELECT asset_id, det_id, role, outline, jpeg FROM pictures ORDER BY fid"
        yield from (Picture(*row) for row in database.execute(query))


def read_pictures(path: Path, asset_id: int) -> list[Picture]:
    """An asset's pictures, the latest frame first. Empty if the file is no inventory."""
    try:
        with connect(path) as database:
            rows = database.execute(
                "SELECT asset_id, det_id, role, outline, jpeg FROM pictures WHERE asset_id = ? "
                "ORDER BY role DESC, fid DESC",
                (asset_id,),
            ).fetchall()
    except sqlite3.Error:
        return []
    return [Picture(*row) for row in rows]
