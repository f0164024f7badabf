"""Writes a new inventory."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..locating.records import Assets
from ..progress import Progress
from ..tables import Table, write_table
from . import store
from .evidence import evidence


def write_inventory(
    path: Path,
    track: Table,
    frames: Table,
    assets: Assets,
    crs: str,
    settings: Mapping[str, Any],
    progress: Progress,
) -> None:
    records = (assets.signs, assets.supports, assets.markings, assets.unlocated)
    for table in (*records, track, frames, assets.detections):
        write_table(path, table, crs)
    store.add_extras(path)
    with store.connect(path, writing=True) as database:
        for picture in evidence(frames, assets, progress):
            store.add_picture(database, picture)
    store.add_settings(path, settings)
    store.seal(path)
