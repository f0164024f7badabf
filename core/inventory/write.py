"""Writes a new inventory."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..locating.records import Assets
from ..tables import Table, write_table
from . import store
from .replacing import seal


def write_inventory(
    path: Path,
    track: Table,
    frames: Table,
    assets: Assets,
    pictures: Iterable[store.Picture],
    crs: str,
    settings: Mapping[str, Any],
) -> None:
    records = (assets.signs, assets.supports, assets.markings, assets.unlocated)
    for table in (*records, track, frames, assets.detections):
        write_table(path, table, crs)
    store.add_extras(path)
    with store.connect(path, writing=True) as database:
        for picture in pictures:
            store.add_picture(database, picture)
    store.add_settings(path, settings)
    seal(path)
