"""Tells what people have entered from what a survey wrote.

People edit in the dock, in the attribute table and by SQL, so nothing can log every edit. Instead
the table `as_written` keeps what the survey wrote, and whatever differs from it is a person's.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from ..schema import BEST_VIEW, Review
from .file import Inventory, Row
from .structure import GEOM, TABLES

BY_PEOPLE = ("condition", "note")
# These follow from other things, or are nobody's to edit.
_NEVER_ENTERED = {
    *("asset_id", "review", "status", "change", "first_seen", "last_seen", "as_mapped"),
    *("views", "passes", "score", "error_m", "panels", *BEST_VIEW),
}


class AsMapped(NamedTuple):
    """A record's field `as_mapped`: what the survey took it for, and where it put it."""

    asset_class: str
    sign_type: str
    lon: float
    lat: float

    @staticmethod
    def of(record: Mapping[str, Any]) -> AsMapped:
        """Of a record that someone drew, it is empty."""
        try:
            asset_class, sign_type, lon, lat = (record.get("as_mapped") or "").rsplit("|", 3)
            return AsMapped(asset_class, sign_type, float(lon), float(lat))
        except ValueError:
            return AsMapped("", "", float("nan"), float("nan"))

    def __str__(self) -> str:
        return f"{self.asset_class}|{self.sign_type}|{self.lon:.8f}|{self.lat:.8f}"


def line_look(record: Mapping[str, Any]) -> str:
    """What stands for a line's type in `as_mapped`."""
    return f"{record.get('pattern') or ''} {record.get('colour') or ''}"


def id_field(layer: str) -> str:
    return "support_id" if layer == "supports" else "asset_id"


def watched_fields(layer: str) -> list[str]:
    """An asset's position is watched through `as_mapped`, which is in WGS 84."""
    if layer == "supports":
        return [GEOM]
    return [name for name in TABLES[layer].names if name not in (*_NEVER_ENTERED, *BY_PEOPLE)]


def note_as_written(
    inventory: Inventory, layer: str, records: Iterable[Row], entered: Collection[str] = ()
) -> None:
    """For new records. `entered` names fields that a person has filled in nevertheless."""
    names = [name for name in watched_fields(layer) if name not in entered]
    rows = (
        {"layer": layer, "id": record[id_field(layer)], "fields": _as_json(record, names)}
        for record in records
    )
    inventory.insert_all("as_written", rows)


def entered_fields(inventory: Inventory, layer: str, record: Row) -> set[str]:
    written = _as_written(inventory, layer, record)
    watched = watched_fields(layer)
    changed = {name for name in watched if name not in written or written[name] != record[name]}
    further = {*BY_PEOPLE, *record.keys() - {"fid", GEOM, *TABLES[layer].names}}
    return changed | {name for name in further if record.get(name) is not None}


def is_touched(inventory: Inventory, layer: str, record: Row) -> bool:
    """Whether a person has reviewed it or entered anything. Moving it is not looked at."""
    reviewed = record.get("review") not in (None, Review.UNREVIEWED)
    return reviewed or bool(entered_fields(inventory, layer, record))


def write_as_survey(inventory: Inventory, layer: str, record: Row, values: Row) -> None:
    """Changes the record, so that the change is not taken for a person's."""
    inventory.update(layer, values, fid=record["fid"])
    (stored,) = inventory.rows(layer, fid=record["fid"])
    if changed := [name for name in watched_fields(layer) if stored[name] != record[name]]:
        written = _as_written(inventory, layer, record) | {name: stored[name] for name in changed}
        key = {"layer": layer, "id": record[id_field(layer)]}
        inventory.delete("as_written", **key)
        inventory.insert("as_written", key | {"fields": _as_json(written, written)})
    record.update(stored)


def _as_written(inventory: Inventory, layer: str, record: Row) -> Row:
    found = inventory.rows("as_written", layer=layer, id=record[id_field(layer)])
    return dict(json.loads(found[-1]["fields"])) if found else {}


def _as_json(record: Row, names: Iterable[str]) -> str:
    """Bytes are only ever a person's, so they are left out."""
    plain = {name: record[name] for name in names if not isinstance(record[name], bytes)}
    return json.dumps(plain, separators=(",", ":"))
