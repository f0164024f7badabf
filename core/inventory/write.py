"""Writes a new inventory."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..locating.records import Assets
from ..recognition.close_ups import thumbnail
from ..schema import THUMB
from ..tables import Table, write_table
from . import store
from .editing import allow_edits, set_fields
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
        allow_edits(database)
        layer_of = {n: t.layout.name for t in records if THUMB in t.columns for n in t["asset_id"]}
        for picture in pictures:
            store.add_picture(database, picture)
            if picture.role == store.CLOSE_UP and (layer := layer_of.pop(picture.asset_id, None)):
                values = {THUMB: thumbnail(picture.outline, picture.jpeg)}
                set_fields(database, layer, "asset_id", picture.asset_id, values)
    store.add_settings(path, settings)
    seal(path)
