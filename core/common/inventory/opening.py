"""The ways to open an inventory: to read, to change, or as a new file."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import UserError
from ..files import unused_name
from ..progress import SILENT, Progress
from ..schema import FORMAT_VERSION
from . import structure
from .connection import NotAnInventory, connected
from .file import ASSET_LAYERS, CLOSE_UP, Inventory, Picture
from .migrations import migrate

# Without these, records cannot be told apart or tied to their pictures.
_NEEDED_FIELDS = {
    **dict.fromkeys(ASSET_LAYERS, ("fid", "geom", "asset_id")),
    "frames": ("fid", "geom", "frame_id", "drive"),
    "detections": ("fid", "det_id", "frame_id", "asset_id"),
}


@contextmanager
def reading(path: Path) -> Iterator[Inventory]:
    """An older format is read as it is, and the file is not changed."""
    with connected(path) as database:
        _format_of(path, database)
        structure.pretend_complete(database)
        database.execute("PRAGMA query_only = ON")
        yield Inventory(path, database)


@contextmanager
def writing(path: Path, progress: Progress = SILENT, is_draft: bool = False) -> Iterator[Inventory]:
    """One transaction: when the block ends it is on the disk, and if it fails nothing has changed.

    An older format is migrated first. A copy of it is kept, unless this is a draft of ours.
    """
    with connected(path) as database:
        inventory, version = Inventory(path, database), _format_of(path, database)
        if version < FORMAT_VERSION and not is_draft:
            copy = unused_name(path.with_name(f"{path.stem}.format-{version}{path.suffix}"))
            keep_copy(inventory, copy)
            progress.warn(f"{path.name} gets a newer format. The earlier file is kept as {copy}.")
        database.execute("PRAGMA synchronous = FULL")
        database.execute("BEGIN IMMEDIATE")
        structure.complete(database)
        migrate(inventory)
        yield inventory
        database.execute("COMMIT")  # without it, closing rolls back


@contextmanager
def adopting(path: Path) -> Iterator[Inventory]:
    """Turns a new GeoPackage that holds the layers into an inventory."""
    with connected(path) as database:
        database.execute("BEGIN")
        structure.complete(database)
        structure.furnish(database)
        inventory = Inventory(path, database)
        inventory.set_settings({"format_version": FORMAT_VERSION})
        yield inventory
        database.execute("COMMIT")


def is_inventory(path: Path) -> bool:
    """Raises UserError for one that is locked, damaged or too new."""
    try:
        with connected(path) as database:
            _format_of(path, database)
    except NotAnInventory:
        return False
    return True


def copy_inventory(source: Path, target: Path) -> None:
    with connected(source) as database:
        _format_of(source, database)
        Inventory(source, database).copy_to(target)


def compact(path: Path) -> None:
    with connected(path) as database:
        database.execute("VACUUM")


def keep_copy(inventory: Inventory, copy: Path) -> None:
    """A copy that a crash cut short never has the name of a whole one."""
    partial = copy.with_name(f"{copy.name}.part")
    partial.unlink(missing_ok=True)
    inventory.copy_to(partial)
    partial.replace(copy)


def best_close_up(path: Path, asset_id: int) -> Picture | None:
    """None also if the file is no inventory."""
    try:
        with reading(path) as inventory:
            return next((p for p in inventory.pictures(asset_id) if p.role == CLOSE_UP), None)
    except NotAnInventory:
        return None


def _format_of(path: Path, database: sqlite3.Connection) -> int:
    if not {"fid", "key", "value"} <= structure.stored_fields(database, "settings").keys():
        raise NotAnInventory(path)
    version = Inventory(path, database).setting("format_version")
    if not isinstance(version, int):
        raise NotAnInventory(path)
    if version > FORMAT_VERSION:
        raise UserError(f"{path} was made by a newer Road Asset Mapper. Update the plugin.")
    for table, needed in _NEEDED_FIELDS.items():
        present = {name.lower() for name in structure.stored_fields(database, table)}
        if present and (lost := [name for name in needed if name not in present]):
            raise UserError(
                f"The layer `{table}` of {path} has no field `{lost[0]}`, which ties it to the "
                "rest. If it was renamed, give it that name again. Otherwise go back to a copy."
            )
    return version
