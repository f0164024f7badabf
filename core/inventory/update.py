"""Merges a new survey into a copy of an inventory. What people have written is never changed."""

from __future__ import annotations

import sqlite3
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import shapely

from ..classes import MARKING, SIGN
from ..errors import UserError
from ..geodesy import WGS84, Plane, distances_m, reproject
from ..locating.found import Found
from ..locating.passes import CEP_PER_SIGMA, error_radius_m, match_passes, merge
from ..locating.records import as_mapped
from ..progress import Progress
from ..schema import LAYOUTS, UNREVIEWED
from ..tables import GEOMETRY, Table, groups, positions, read_table, write_table
from . import store
from .coverage import Coverage
from .editing import allow_edits, set_fields

_LAYERS = {SIGN: "signs", MARKING: "markings"}
_FIT_SPREAD_M = 0.25
_UNMOVED_M = 0.02
Tables = dict[str, Table]


@dataclass
class _Changes:
    """Edits to existing rows, as (layer, id) and the new values."""

    rows: dict[tuple[str, float], dict[str, Any]] = field(default_factory=dict)
    same_asset: dict[float, float] = field(default_factory=dict)  # from new ids to old ones
    counts: Counter[str] = field(default_factory=Counter)


def update_inventory(
    inventory: Path, survey: Path, output: Path, progress: Progress = Progress()
) -> Counter[str]:
    """Returns how many assets have each status."""
    old_settings, new_settings = store.read_settings(inventory), store.read_settings(survey)
    if set(old_settings["surveys"]) & set(new_settings["surveys"]):
        raise UserError(f"{inventory} already holds the survey in {survey}. Choose a newer survey.")
    with store.connect(inventory) as source, store.connect(output, writing=True) as copy:
        source.backup(copy)
        copy.execute("PRAGMA journal_mode = DELETE")
        _number_added_records(copy)
    old, new = (
        {name: read_table(path, layout, name) for name, layout in LAYOUTS.items()}
        for path in (output, survey)
    )
    offsets = _renumber(new, old)
    progress.advance(0.3)
    plane = Plane(np.concatenate([tables["frames"].lon_lat for tables in (old, new)]))
    cameras = {
        str(int(drive) + offsets["drive"]): values
        for drive, values in new_settings["cameras"].items()
    }
    changes = _compare(old, new, plane, Coverage(new["frames"], cameras, plane))
    _share_supports(old, new, changes)
    progress.advance(0.6)

    crs = pyogrio.read_info(output, "frames")["crs"]
    links = new["detections"]["asset_id"]
    links[:] = [changes.same_asset.get(number, number) for number in links]
    for name, table in new.items():
        if name in _LAYERS.values():
            table = table.take(~np.isin(table["asset_id"], list(changes.same_asset)))
            table["status"][:] = "new"
            changes.counts["new"] += len(table)
        write_table(output, table, crs, append=True)
    with store.connect(output, writing=True) as database:
        _apply(database, changes, crs)
        for picture in store.all_pictures(survey):
            number = picture.asset_id + offsets["asset_id"]
            asset_id = int(changes.same_asset.get(number, number))
            store.add_picture(
                database,
                replace(picture, asset_id=asset_id, det_id=picture.det_id + offsets["det_id"]),
            )
    merged = {
        "surveys": old_settings["surveys"] + new_settings["surveys"],
        "cameras": old_settings["cameras"] | cameras,
    }
    store.add_settings(
        output, {k: v for k, v in new_settings.items() if k != "as_written"} | merged
    )
    progress.info(
        "Assets: "
        + (", ".join(f"{n} {status}" for status, n in changes.counts.items() if n) or "none")
        + "."
    )
    return changes.counts


def _number_added_records(database: sqlite3.Connection) -> None:
    """Records that people drew themselves have no id yet."""
    allow_edits(database)
    tables = (*_LAYERS.values(), "unlocated", "detections")
    for name in _LAYERS.values():
        highest = (database.execute(f"SELECT max(asset_id) FROM {t}").fetchone()[0] for t in tables)  # nosec B608
        database.execute(
            f"UPDATE {name} SET asset_id = ? + fid WHERE asset_id IS NULL",  # nosec B608
            (max(number or 0 for number in highest),),
        )


def _renumber(new: Tables, old: Tables) -> dict[str, int]:
    """Move the new ids past every id ever used, those of deleted records too."""
    offsets = {}
    for key in ("asset_id", "support_id", "frame_id", "det_id", "drive"):
        offsets[key] = int(
            max(np.nanmax(t[key], initial=0) for t in old.values() if key in t.columns)
        )
        for table in new.values():
            if key in table.columns:
                table[key][:] += offsets[key]
    return offsets


def _found(tables: Tables, plane: Plane, survey: int) -> list[Found]:
    items = []
    for kind, name in _LAYERS.items():
        table = tables[name]
        lon_lat = table.lon_lat
        xy_m = plane.to_metres(lon_lat)
        bearings = table["facing" if kind == SIGN else "heading"] - plane.north_deg(xy_m)
        for row in np.flatnonzero(np.isfinite(lon_lat[:, 0])).tolist():
            record = table.row(row) | {"lon_lat": lon_lat[row]}
            error_m = np.nan_to_num(record["error_m"], nan=4)
            spread_m = min(_FIT_SPREAD_M, error_m / 2)
            item = Found(
                kind, np.array([row]), np.ones(1), xy_m[row], max(spread_m, 0.02), record["class"]
            )
            item.cep_m = np.sqrt(error_m**2 - 4 * spread_m**2) / 2.448 * CEP_PER_SIGMA
            item.bearing_deg, item.values, item.drive = bearings[row], record, survey
            item.utc_s, item.passes = record["utc"], int(np.nan_to_num(record["passes"], nan=1))
            if kind == SIGN:
                record["height_m"] = np.nan_to_num(record["height_m"], nan=2.2)
            items.append(item)
    return items


def _compare(old: Tables, new: Tables, plane: Plane, coverage: Coverage) -> _Changes:
    before = _found(old, plane, 0)
    items, changes = before + _found(new, plane, 1), _Changes()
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
        changes.rows[_LAYERS[was.kind], was.values["asset_id"]] = values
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
    moves, panels = defaultdict(list), Counter(signs["support_id"].tolist())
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
            panels[signs["support_id"][old_row]] += len(rows) - len(known)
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
                "panels": panels[number],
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
        values["geom"] = geometry
    for (layer, number), values in changes.rows.items():
        set_fields(
            database, layer, "support_id" if layer == "supports" else "asset_id", number, values
        )
