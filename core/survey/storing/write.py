"""Writes the inventory of one survey, as a new file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...base.tables import Table, write_table
from ...base.work.keys import footage_digest
from ...common.inventory import history
from ...common.inventory.authorship import AsMapped, note_as_written
from ...common.inventory.file import ASSET_LAYERS, CLOSE_UP, Inventory, Picture, Row
from ...common.inventory.opening import adopting
from ...common.schema import THUMB, Finding
from ..locating.records import Assets
from ..recognition.close_ups import thumbnail


def write_inventory(
    path: Path,
    track: Table,
    frames: Table,
    assets: Assets,
    pictures: Iterable[Picture],
    crs: str,
    settings: Mapping[str, Any],
) -> None:
    records = assets.records
    for table in (*records, assets.supports, track, frames, assets.detections):
        write_table(path, table, crs)
    with adopting(path) as inventory:
        layer_of = {n: table.layout.name for table in records for n in table["asset_id"]}
        for picture in pictures:
            inventory.insert("pictures", asdict(picture))
            if picture.role == CLOSE_UP and (layer := layer_of.pop(picture.asset_id, None)):
                values = {THUMB: thumbnail(picture.outline, picture.jpeg)}
                inventory.update(layer, values, asset_id=picture.asset_id)
        inventory.insert_all("footage", _footage(frames))
        for layer in (*ASSET_LAYERS, "supports"):
            note_as_written(inventory, layer, inventory.rows(layer))
        inventory.insert_all("observations", list(_first_observations(inventory)))
        history.refresh(inventory)
        for key in ("asset_id", "support_id"):
            inventory.reserve_ids(key, 0)
        inventory.set_settings(settings)


def _footage(frames: Table) -> Iterator[Row]:
    for drive, source in dict.fromkeys(zip(frames["drive"], frames["source"], strict=True)):
        file = {"drive": drive, "source": source, "digest": footage_digest(Path(source))}
        yield file | {"survey": history.FIRST_SURVEY}


def _first_observations(inventory: Inventory) -> Iterator[Row]:
    shared = ("asset_id", "utc", "frame_id", "error_m", "views", "passes")
    for layer in ASSET_LAYERS:
        for record in inventory.stream(layer):
            mapped = AsMapped.of(record)
            found = {"survey": history.FIRST_SURVEY, "finding": Finding.FOUND}
            yield (
                {n: record.get(n) for n in shared} | found | {"lon": mapped.lon, "lat": mapped.lat}
            )
