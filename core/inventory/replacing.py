"""Writing an inventory over an earlier file without losing anyone's work. Standard library only."""

from __future__ import annotations

import shutil
import sqlite3
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from ..errors import UserError
from ..files import publish
from ..progress import Progress
from ..schema import ASSET_LAYOUTS
from . import store


def seal(path: Path, touched: Collection[tuple[str, int]] = ()) -> None:
    """Note what the records are now, but for the touched ones, so that edits can be noticed."""
    records = [checksum for layer, fid, checksum in _checksums(path) if (layer, fid) not in touched]
    store.add_settings(path, {"as_written": {"records": records, "tables": _tables(path)}})


def touched_records(path: Path) -> set[tuple[str, int]]:
    """Layer and `fid` of the records that are not as Map survey wrote them."""
    written = set(store.read_settings(path, "as_written")["as_written"]["records"])
    return {(layer, fid) for layer, fid, checksum in _checksums(path) if checksum not in written}


def is_as_written(path: Path) -> bool:
    with suppress(UserError, sqlite3.Error, KeyError):
        return store.read_settings(path, "as_written")["as_written"] == {
            "records": [checksum for _, _, checksum in _checksums(path)],
            "tables": _tables(path),
        }
    return False


def put_in_place(draft: Path, target: Path, progress: Progress) -> None:
    """An earlier file is kept as a copy, unless it is an inventory that nobody has changed."""
    if target.is_file() and target.stat().st_size and not is_as_written(target):
        copy = target.with_name(f"{target.stem}.before-{datetime.now():%Y%m%d-%H%M%S}.gpkg")
        if store.is_inventory(target):
            store.copy(target, copy)
        else:
            shutil.copy2(target, copy)
        progress.warn(f"The earlier {target.name} was kept as {copy}.")
    if store.is_inventory(target):
        # One transaction in the file itself works even while QGIS has its layers open.
        with suppress(sqlite3.OperationalError):
            store.copy(draft, target)
            return
    publish(draft, target)


def _checksums(path: Path) -> Iterator[tuple[str, int, int]]:
    with store.connect(path) as database:
        for layout in ASSET_LAYOUTS:
            cursor = database.execute(f"SELECT * FROM {layout.name} ORDER BY fid")  # nosec B608
            for fid, *values in cursor:
                filled = [(i, value) for i, value in enumerate(values) if value is not None]
                yield layout.name, fid, zlib.crc32(repr(filled).encode())


def _tables(path: Path) -> int:
    """Changes when a user adds a layer, a field or a style."""
    query = (
        "SELECT sql FROM sqlite_master WHERE name IN (SELECT table_name FROM gpkg_contents) "
        "UNION SELECT styleQML FROM layer_styles"
    )
    with store.connect(path) as database:
        return zlib.crc32(repr(database.execute(query).fetchall()).encode())
