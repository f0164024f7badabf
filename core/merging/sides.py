"""One side of a merge, the inventory or the incoming survey, as pairing needs it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..base.geodesy import Plane
from ..base.inventory_tables import table_of
from ..base.tables import GEOMETRY, Table
from ..common.classes import LANE_LINE, LINE_CLASSES, NUMBER, STOP_LINE, runs_along
from ..common.inventory.authorship import AsMapped
from ..common.inventory.file import Inventory
from ..common.schema import (
    ASSET_LAYOUTS,
    FRAMES,
    KIND_OF_LAYER,
    SIGNS,
    UNKNOWN_TYPE,
    UNLOCATED,
    Layout,
    Review,
)

_USUAL_ERROR_M, _USUAL_HEIGHT_M = 4.0, 2.2  # for a record that someone drew
_OF_THE_LOOK = ("class", "type", "legend", "pattern", "colour")


@dataclass(frozen=True)
class Look:
    """What a record is taken for."""

    asset_class: str
    sign_type: str = ""  # empty if unknown; of a line, its pattern
    legend: str = ""  # only where it is a number that the type does not hold; of a line, its colour

    @staticmethod
    def of(record: Mapping[str, Any]) -> Look:
        asset_class, sign_type, legend = (record.get(n) or "" for n in ("class", "type", "legend"))
        if asset_class in LINE_CLASSES:
            # Traffic can make a lane line look like an edge line, which is no change on the road.
            way = asset_class if asset_class == STOP_LINE else LANE_LINE
            return Look(way, record.get("pattern") or "", record.get("colour") or "")
        known_type = "" if sign_type == UNKNOWN_TYPE else sign_type
        is_number = known_type.endswith(("-limit", "-limit-zone")) or known_type == NUMBER
        return Look(asset_class, known_type, legend if is_number else "")

    def may_be(self, other: Look) -> bool:
        pairs = ((self.sign_type, other.sign_type), (self.legend, other.legend))
        return self.asset_class == other.asset_class and all(a == b for a, b in pairs if a and b)


@dataclass(slots=True)
class Record:
    asset_id: int
    layer: str
    kind: str
    look: Look
    as_mapped: AsMapped
    review: str
    geometry: object  # in WGS 84
    lon_lat: np.ndarray
    xy_m: np.ndarray
    bearing_deg: float  # in the plane
    height_m: float
    error_m: float
    frame_id: float

    @property
    def is_located(self) -> bool:
        return self.layer != UNLOCATED.name

    @property
    def is_rejected(self) -> bool:
        return self.review == Review.REJECTED

    @property
    def mapped_look(self) -> Look:
        asset_class, look = self.as_mapped[:2]
        pattern, _, colour = look.partition(" ")
        return Look.of({"class": asset_class, "type": look, "pattern": pattern, "colour": colour})

    @property
    def has_a_course(self) -> bool:
        return runs_along(self.kind, self.look.asset_class)


@dataclass(frozen=True)
class Side:
    inventory: Inventory
    plane: Plane  # the same on both sides
    frames: Table
    frames_m: np.ndarray
    records: dict[int, Record]  # by `asset_id`


def both_sides(
    old: Inventory, new: Inventory, layouts: Sequence[Layout] = ASSET_LAYOUTS
) -> tuple[Side, Side]:
    old_frames, new_frames = table_of(old, FRAMES), table_of(new, FRAMES)
    plane = Plane(np.concatenate([old_frames.lon_lat, new_frames.lon_lat]))
    return _side(old, old_frames, plane, layouts), _side(new, new_frames, plane, layouts)


def _side(inventory: Inventory, frames: Table, plane: Plane, layouts: Sequence[Layout]) -> Side:
    tables = (table_of(inventory, layout) for layout in layouts)
    records = {record.asset_id: record for table in tables for record in _records(table, plane)}
    return Side(inventory, plane, frames, plane.to_metres(frames.lon_lat), records)


def _records(table: Table, plane: Plane) -> list[Record]:
    def column(name: str, usual: str | float) -> list:
        values = table.columns.get(name, np.full(len(table), usual))
        return (values if isinstance(usual, str) else np.nan_to_num(values, nan=usual)).tolist()

    lon_lat = table.lon_lat
    xy_m = plane.to_metres(lon_lat)
    is_signs = table.layout == SIGNS
    bearings_deg = column("facing" if is_signs else "heading", np.nan) - plane.north_deg(xy_m)
    kinds = column("kind", KIND_OF_LAYER.get(table.layout.name, ""))
    names = [name for name in _OF_THE_LOOK if name in table.columns]
    texts = zip(*(table[name] for name in names), strict=True)
    looks = [Look.of(dict(zip(names, own, strict=True))) for own in texts]
    as_mapped = column("as_mapped", "")
    heights_m = column("height_m", _USUAL_HEIGHT_M if is_signs else 0.0)
    errors_m = column("error_m", _USUAL_ERROR_M)
    return [
        Record(
            asset_id=int(table["asset_id"][row]),
            layer=table.layout.name,
            kind=kinds[row],
            look=looks[row],
            as_mapped=AsMapped.of({"as_mapped": as_mapped[row]}),
            review=table["review"][row] or Review.UNREVIEWED,
            geometry=table[GEOMETRY][row],
            lon_lat=lon_lat[row],
            xy_m=xy_m[row],
            bearing_deg=bearings_deg[row],
            height_m=heights_m[row],
            error_m=errors_m[row],
            frame_id=table["frame_id"][row],
        )
        for row in np.flatnonzero(np.isfinite(table["asset_id"]))
    ]
