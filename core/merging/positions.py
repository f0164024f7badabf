"""A record's position follows from its observations, unless a person has put it somewhere."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import datetime

import numpy as np
import shapely

from ..base.geodesy import distances_m, turn_deg
from ..base.inventory_tables import wkb_for
from ..common.inventory.authorship import AsMapped, entered_fields, write_as_survey
from ..common.inventory.file import Inventory, Row
from ..common.inventory.structure import GEOM
from ..common.schema import Finding
from ..survey.locating.passes import SAME_DRIFT_S
from .sides import Record

_UNMOVED_M = 0.02


def is_where_it_was_mapped(record: Record) -> bool:
    return _is_at(record.as_mapped, record.lon_lat)


def _is_at(mapped: AsMapped, lon_lat: np.ndarray) -> bool:
    return bool(distances_m(np.array([[mapped.lon, mapped.lat]]), lon_lat[None])[0] < _UNMOVED_M)


def shifted(geometry: object, shift_deg: np.ndarray) -> object:
    return shapely.transform(geometry, lambda points: points + turn_deg(shift_deg))


def settle(inventory: Inventory, layer: str, shapes: Mapping[int, Record]) -> dict[int, np.ndarray]:
    """Moves each asset, with that record's outline, to the mean of its sightings.

    Returns where each is now.
    """
    places, geometries, values = {}, [], []
    for asset_id, record in shapes.items():
        if sightings := _placed_sightings(inventory.rows("observations", asset_id=asset_id)):
            weights = np.array([sighting["error_m"] ** -2 for sighting in sightings])
            seen_at = np.array([(sighting["lon"], sighting["lat"]) for sighting in sightings])
            shift_deg = np.average(turn_deg(seen_at - record.lon_lat), axis=0, weights=weights)
            places[asset_id] = record.lon_lat + shift_deg
            geometries.append(shifted(record.geometry, shift_deg))
            values.append({"error_m": round(weights.sum() ** -0.5, 2)})
    stored = zip(places.items(), wkb_for(inventory, layer, geometries), values, strict=True)
    for (asset_id, (lon, lat)), wkb, own in stored:
        (row,) = inventory.stream(layer, "asset_id = ?", [asset_id], ["as_mapped"])
        mapped = AsMapped.of(row)
        if not _is_at(mapped, np.array([lon, lat])):  # rounding alone moves nothing
            own |= {GEOM: wkb, "as_mapped": str(mapped._replace(lon=lon, lat=lat))}
        inventory.update(layer, own, asset_id=asset_id)
    return places


def take_course(inventory: Inventory, stored: Row, row: Row) -> None:
    now = AsMapped.of(row)
    mapped = AsMapped.of(stored)._replace(lon=now.lon, lat=now.lat)
    values = {GEOM: row[GEOM], "error_m": row["error_m"], "as_mapped": str(mapped)}
    inventory.update("lines", values, fid=stored["fid"])


def _placed_sightings(observations: Iterable[Row]) -> list[Row]:
    """Cameras on one vehicle share their GPS error, so of such surveys the best one counts."""
    kept: list[Row] = []
    placed = (o for o in observations if o["lon"] is not None and o["error_m"])
    for sighting in sorted(placed, key=lambda observation: observation["error_m"]):
        is_another = sighting["finding"] == Finding.CHANGED and sighting["verdict"] is None
        if not is_another and not any(_at_one_time(sighting, other) for other in kept):
            kept.append(sighting)
    return kept


def _at_one_time(a: Row, b: Row) -> bool:
    if not (a["utc"] and b["utc"]):
        return False
    apart = datetime.fromisoformat(a["utc"]) - datetime.fromisoformat(b["utc"])
    return abs(apart.total_seconds()) < SAME_DRIFT_S


def tend_supports(inventory: Inventory, support_ids: Iterable[int]) -> None:
    """A post counts its panels and stands among them. What a person did to it stays."""
    for support_id in support_ids:
        panels = inventory.query(
            "SELECT fid FROM signs WHERE support_id = ? AND is_standing(review, status)", support_id
        )
        points = [row[GEOM] for (fid,) in panels for row in inventory.rows("signs", fid=fid)]
        points = [point for point in points if isinstance(point, list)]
        for support in inventory.rows("supports", support_id=support_id):
            entered = entered_fields(inventory, "supports", support)
            values: Row = {"panels": len(panels)}
            if not panels and not entered:
                inventory.delete("supports", fid=support["fid"])
                continue
            if (
                points
                and GEOM not in entered
                and inventory.crs("signs") == inventory.crs("supports")
            ):
                values[GEOM] = np.median(points, axis=0).tolist()
            write_as_survey(inventory, "supports", support, values)
