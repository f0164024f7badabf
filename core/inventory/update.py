"""Merges a new survey into a copy of an inventory. What people have written is never changed."""

from __future__ import annotations

import sqlite3
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..errors import UserError
from ..geodesy import WGS84, Plane, distances_m, reproject
from ..locating.found import Found
from ..locating.passes import error_radius_m, match_passes, merge
from ..locating.records import as_mapped
from ..progress import SILENT, Progress
from ..schema import LAYER_OF_KIND, UNREVIEWED
from ..tables import GEOMETRY, groups, positions, to_shape
from . import store
from .coverage import Coverage
from .editing import allow_edits, set_fields
from .merging import Merger, Tables

_UNMOVED_M = 0.02


@dataclass
class _Changes:
    """Edits to existing rows, as (layer, id) and the new values."""

    rows: dict[tuple[str, float], dict[str, Any]] = field(default_factory=dict)
    same_asset: dict[float, float] = field(default_factory=dict)  # from new ids to old ones
    counts: Counter[str] = field(default_factory=Counter)


def update_inventory(
    inventory: Path, survey: Path, output: Path, progress: Progress = SILENT
) -> Counter[str]:
    """Returns how many assets have each status."""
    old_settings, new_settings = store.read_settings(inventory), store.read_settings(survey)
    if set(old_settings["surveys"]) & set(new_settings["surveys"]):
        raise UserError(f"{inventory} already holds the survey in {survey}. Choose a newer survey.")
    merger = Merger(inventory, survey, output)
    progress.advance(0.3)
    changes = _compare(merger)
    _share_supports(merger.old, merger.new, changes)
    progress.advance(0.6)
    for table in (merger.new[name] for name in LAYER_OF_KIND.values()):
        table["status"][:] = "new"
        changes.counts["new"] += int((~np.isin(table["asset_id"], list(changes.same_asset))).sum())
    with store.connect(output, writing=True) as database:
        _apply(database, changes, merger.crs)
    merger.append(changes.same_asset)
    progress.info(
        "Assets: "
        + (", ".join(f"{n} {status}" for status, n in changes.counts.items() if n) or "none")
        + "."
    )
    return changes.counts


def _compare(merger: Merger) -> _Changes:
    plane, before = merger.plane, merger.found(merger.old)
    coverage = Coverage(merger.new["frames"], merger.cameras, plane)
    items, changes = before + merger.found(merger.new), _Changes()
    for group in match_passes(items):
        was, *now = (items[index] for index in sorted(group))
        if min(group) >= len(before):
            continue
        values: dict[str, Any] = {
            "status": "not_seen" if coverage.shows(was) else "not_driven",
            "change": None,
        }
        if now:
            changes.same_asset[now[0].values["asset_id"]] = was.values["asset_id"]
            values = _seen_again(was, now[0], plane)
        changes.counts[values["status"]] += 1
        changes.rows[LAYER_OF_KIND[was.kind], was.values["asset_id"]] = values
    return changes


def _seen_again(was: Found, now: Found, plane: Plane) -> dict[str, Any]:
    record, seen_type = was.values, now.values.get("type", "")
    mapped_class, mapped_type, *place = (record["as_mapped"] or "||nan|nan").rsplit("|", 3)
    # Repeating a mistake that someone has corrected is no change on the road.
    known_types = {record.get("type", ""), mapped_type} - {"", "unknown"}
    if now.asset_class not in (was.asset_class, mapped_class):
        return {"status": "changed", "change": f"{now.asset_class} {seen_type}".strip()}
    if known_types and seen_type not in (*known_types, "", "unknown"):
        return {"status": "changed", "change": seen_type}
    both = merge([was, now])
    values = {
        "status": "seen",
        "change": None,
        "passes": both.passes,
        "views": np.nansum([record["views"], now.values["views"]]),
    }
    moved_m = distances_m(np.array([place], float), record["lon_lat"][None])[0]
    if record["review"] == UNREVIEWED and moved_m < _UNMOVED_M:
        lon_lat = plane.to_degrees(both.xy_m[None])[0]
        values["geom"] = _shifted(record[GEOMETRY], lon_lat - record["lon_lat"])
        values |= {
            "error_m": round(error_radius_m(both), 2),
            "as_mapped": as_mapped(mapped_class, mapped_type, lon_lat),
        }
    return values


def _share_supports(old: Tables, new: Tables, changes: _Changes) -> None:
    """A new panel beside a known one joins its post, and a post follows its panels."""
    signs, supports = old["signs"], old["supports"]
    row_of = {number: row for row, number in enumerate(signs["asset_id"])}
    places = positions(
        np.array(
            [
                changes.rows.get(("signs", n), {}).get("geom", g)
                for n, g in zip(signs["asset_id"], signs[GEOMETRY], strict=True)
            ],
            object,
        )
    )
    moves = defaultdict(list)
    for support, move in zip(signs["support_id"], places - signs.lon_lat, strict=True):
        moves[support].append(np.nan_to_num(move))
    added, added_places, joined = new["signs"], new["signs"].lon_lat, []
    for rows in groups(added["support_id"]):
        known = [
            (row, row_of[changes.same_asset[n]])
            for row in rows
            if (n := added["asset_id"][row]) in changes.same_asset
        ]
        if known:
            row, old_row = known[0]
            joined.append(added["support_id"][row])
            added["support_id"][rows] = signs["support_id"][old_row]
            for other in rows:
                shift = places[old_row] - added_places[row]
                added[GEOMETRY][other] = _shifted(added[GEOMETRY][other], shift)
                added["as_mapped"][other] = as_mapped(
                    added["class"][other], added["type"][other], added_places[other] + shift
                )
    new["supports"] = new["supports"].take(~np.isin(new["supports"]["support_id"], joined))
    for number, geometry in zip(supports["support_id"], supports[GEOMETRY], strict=True):
        if number in moves and geometry is not None:
            changes.rows["supports", number] = {
                "geom": _shifted(geometry, np.mean(moves[number], axis=0)),
            }


def _shifted(geometry: Any, shift_deg: np.ndarray) -> Any:
    return shapely.transform(geometry, lambda points: points + (shift_deg + 180) % 360 - 180)


def _apply(database: sqlite3.Connection, changes: _Changes, crs: str) -> None:
    allow_edits(database)
    moved = [values for values in changes.rows.values() if "geom" in values]
    for values, geometry in zip(
        moved, reproject(np.array([v["geom"] for v in moved], object), WGS84, crs), strict=True
    ):
        values["geom"] = to_shape(geometry)
    for (layer, number), values in changes.rows.items():
        set_fields(
            database, layer, "support_id" if layer == "supports" else "asset_id", number, values
        )
