"""What updating an inventory and mapping it again share: adding a survey to a copy of it."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyogrio

from ..classes import SIGN
from ..geodesy import Plane
from ..locating.found import Found
from ..locating.passes import CEP_PER_SIGMA
from ..schema import ASSET_LAYOUTS, LAYER_OF_KIND, LAYOUTS, REJECTED
from ..tables import Table, read_table, write_table
from . import store
from .editing import allow_edits, highest

Tables = dict[str, Table]
_FIT_SPREAD_M = 0.25


class Merger:
    """`output` becomes a copy of `inventory`. The survey's ids move past every id ever used."""

    def __init__(self, inventory: Path, survey: Path, output: Path) -> None:
        self._survey, self._output = survey, output
        store.copy(inventory, output)
        with store.connect(output, writing=True) as database:
            _number_added_records(database)
            merged_away = highest(database, "asset_id", "review_log")
        self.old, self.new = (
            {name: read_table(path, layout, name) for name, layout in LAYOUTS.items()}
            for path in (output, survey)
        )
        self._offsets = {}
        for key in ("asset_id", "support_id", "frame_id", "det_id", "drive"):
            used = [np.nanmax(t[key], initial=0) for t in self.old.values() if key in t.columns]
            self._offsets[key] = int(max(*used, merged_away * (key == "asset_id")))
            for table in (t for t in self.new.values() if key in t.columns):
                table[key][:] += self._offsets[key]
        self.new["signs"]["qualifies"][:] += self._offsets["asset_id"]
        self.plane = Plane(np.concatenate([t["frames"].lon_lat for t in (self.old, self.new)]))
        self.crs = pyogrio.read_info(output, "frames")["crs"]
        self._settings = store.read_settings(survey)
        self.cameras = {
            str(int(drive) + self._offsets["drive"]): values
            for drive, values in self._settings["cameras"].items()
        }

    def found(self, tables: Tables) -> list[Found]:
        """The located records of `old` or `new`, in the form in which passes are matched."""
        items = []
        for kind, name in LAYER_OF_KIND.items():
            table = tables[name]
            lon_lat = table.lon_lat
            xy_m = self.plane.to_metres(lon_lat)
            bearings = table["facing" if kind == SIGN else "heading"] - self.plane.north_deg(xy_m)
            for row in np.flatnonzero(np.isfinite(lon_lat[:, 0])).tolist():
                record = table.row(row) | {"lon_lat": lon_lat[row]}
                error_m = np.nan_to_num(record["error_m"], nan=4)
                spread_m = min(_FIT_SPREAD_M, error_m / 2)
                item = Found(
                    kind,
                    np.array([row]),
                    np.ones(1),
                    xy_m[row],
                    max(spread_m, 0.02),
                    record["class"],
                )
                item.cep_m = np.sqrt(error_m**2 - 4 * spread_m**2) / 2.448 * CEP_PER_SIGMA
                item.bearing_deg, item.values = bearings[row], record
                item.drive, item.utc_s = int(tables is self.new), record["utc"]
                item.passes = int(np.nan_to_num(record["passes"], nan=1))
                if kind == SIGN:
                    record["height_m"] = np.nan_to_num(record["height_m"], nan=2.2)
                items.append(item)
        return items

    def append(self, same_asset: Mapping[float, float], repeats: Collection[float] = ()) -> None:
        """`same_asset` leads from new ids to old ones. `repeats` are detections to leave out."""
        new = dict(self.new)
        for links in (new["detections"]["asset_id"], new["signs"]["qualifies"]):
            links[:] = [same_asset.get(number, number) for number in links]
        new["detections"] = new["detections"].take(
            ~np.isin(new["detections"]["det_id"], list(repeats))
        )
        for name in (layout.name for layout in ASSET_LAYOUTS):
            new[name] = new[name].take(~np.isin(new[name]["asset_id"], list(same_asset)))
        for table in new.values():
            write_table(self._output, table, self.crs, append=True)
        with store.connect(self._output, writing=True) as database:
            for picture in store.all_pictures(self._survey):
                number = picture.asset_id + self._offsets["asset_id"]
                det_id = picture.det_id + self._offsets["det_id"]
                if det_id not in repeats:
                    asset_id = int(same_asset.get(number, number))
                    store.add_picture(database, replace(picture, asset_id=asset_id, det_id=det_id))
            allow_edits(database)
            database.execute(
                "UPDATE supports SET panels = (SELECT count(*) FROM signs WHERE "
                "signs.support_id = supports.support_id AND review IS NOT ?)",
                (REJECTED,),
            )
            database.execute("DELETE FROM supports WHERE panels = 0")
        before = store.read_settings(self._output, "surveys", "cameras")
        merged = {
            "surveys": before["surveys"] + self._settings["surveys"],
            "cameras": before["cameras"] | self.cameras,
        }
        self._settings.pop("as_written")
        store.add_settings(self._output, self._settings | merged)


def _number_added_records(database: sqlite3.Connection) -> None:
    """Records that people drew themselves have no id yet."""
    allow_edits(database)
    for name in LAYER_OF_KIND.values():
        last = highest(database, "asset_id", *LAYER_OF_KIND.values(), "unlocated", "detections")
        query = f"UPDATE {name} SET asset_id = ? + fid WHERE asset_id IS NULL"  # nosec B608
        database.execute(query, (last,))
