"""Takes the incoming records into the inventory: as new ones, or into those that they repeat."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import shapely

from ..base.inventory_tables import wkb_for
from ..common.catalogue import Catalogue, catalogue_of
from ..common.inventory import authorship
from ..common.inventory.authorship import AsMapped
from ..common.inventory.file import ASSET_LAYERS, Row
from ..common.inventory.structure import GEOM
from ..common.schema import BEST_VIEW, Finding, Review
from . import observing, positions, records, withdrawing
from .by_position import Pairs
from .copying import Copier
from .sides import Look, Record, Side


@dataclass(frozen=True)
class _Incoming:
    record: Record
    row: Row  # with the inventory's ids and CRS
    entered: set[str]  # the fields that people filled in
    observations: list[Row]


class Taker:
    def __init__(
        self, old: Side, new: Side, copier: Copier, withdrawn: withdrawing.Withdrawn
    ) -> None:
        self._old, self._new, self._copier, self._withdrawn = old, new, copier, withdrawn
        self._inventory = old.inventory
        self._outlines: dict[str, dict[int, Record]] = defaultdict(dict)  # of those that may move
        self.support_ids: set[int] = set()  # whose panels have changed

    def take(self, pairs: Pairs, catalogue: Catalogue) -> None:
        added, absorbed = [], {}
        rank = {new_id: place for place, new_id in enumerate(pairs)}  # the surest pair first
        for incoming in sorted(
            self._incoming(catalogue), key=lambda i: rank.get(i.record.asset_id, len(rank))
        ):
            asset_id, layer = incoming.row["asset_id"], incoming.record.layer
            self.support_ids.add(incoming.row.get("support_id") or 0)
            if incoming.record.asset_id not in pairs:
                records.add_record(self._inventory, layer, incoming.row, incoming.entered)
                self._inventory.insert_all("observations", incoming.observations)
                added.append(incoming)
            elif asset_id not in absorbed:
                absorbed[asset_id] = incoming
                self._absorb(self._old.records[asset_id], incoming)
        places = {asset_id: self._old.records[asset_id].lon_lat for asset_id in absorbed}
        for layer, outlines in self._outlines.items():
            places |= positions.settle(self._inventory, layer, outlines)
        shifts_deg = {
            incoming.row.get("support_id"): places[asset_id] - incoming.record.lon_lat
            for asset_id, incoming in absorbed.items()
            if self._old.records[asset_id].is_located
        }
        self._bring_to_their_posts(added, shifts_deg)

    def _incoming(self, catalogue: Catalogue) -> list[_Incoming]:
        survey, found = self._new.inventory, []
        observations = defaultdict(list)
        for observation in survey.stream("observations"):
            observations[observation["asset_id"]].append(self._copier.renumbered(observation))
        is_another_catalogue = catalogue != catalogue_of(survey)
        for layer in ASSET_LAYERS:
            rows = self._copier.translated(layer, survey.stream(layer))
            for original, row in zip(survey.stream(layer), rows, strict=True):
                record = self._new.records[original["asset_id"]]
                entered = authorship.entered_fields(survey, layer, original)
                entered = {name for name in row if name.lower() in map(str.lower, entered)}
                if layer == "signs" and is_another_catalogue:
                    row |= {n: v for n, v in catalogue.meaning(row).items() if n not in entered}
                own = observations[record.asset_id] or [self._as_observation(record, row)]
                found.append(_Incoming(record, row, entered, own))
        return found

    def _as_observation(self, record: Record, row: Row) -> Row:
        """For a record that a person added to the survey."""
        values = {
            name: row.get(name) for name in ("asset_id", "utc", "frame_id", "error_m", "views")
        }
        place = dict(zip(("lon", "lat"), record.lon_lat.tolist(), strict=True))
        return values | place | {"survey": self._copier.latest_survey, "finding": Finding.FOUND}

    def _absorb(self, was: Record, incoming: _Incoming) -> None:
        inventory, now, row = self._inventory, incoming.record, incoming.row
        layer, stored = inventory.asset(was.asset_id)
        self.support_ids.add(stored.get("support_id") or 0)
        replaced = self._withdrawn.observations.pop(was.asset_id, [])
        is_its_own_footage = stored["frame_id"] in self._withdrawn.frames
        is_its_own_footage |= stored["frame_id"] is None and bool(replaced)
        unused: Row = {}
        if layer != now.layer and self._changes_layer(was, stored, is_its_own_footage):
            records.remove_record(inventory, layer, was.asset_id)
            records.add_record(inventory, now.layer, row, incoming.entered)
        else:
            if is_its_own_footage:
                self._map_anew(was, stored, incoming)
            if is_its_own_footage or any(map(was.look.may_be, (now.look, now.mapped_look))):
                unused = records.take_entries(inventory, layer, stored, row, incoming.entered)
            else:  # what people said of a sign that has taken its place is not about this record
                unused = {name: row[name] for name in incoming.entered}
            may_move = was.review == Review.UNREVIEWED or bool(replaced)
            if may_move and was.is_located and positions.is_where_it_was_mapped(was):
                has_new_outline = is_its_own_footage and layer == now.layer
                if not was.has_a_course:
                    self._outlines[layer][was.asset_id] = now if has_new_outline else was
                elif has_new_outline:  # drives see other parts of a line, so none are averaged
                    positions.take_course(inventory, stored, row)
        layer, stored = inventory.asset(was.asset_id)
        was = replace(
            was,
            look=Look.of(stored),
            as_mapped=AsMapped.of(stored),
        )
        observing.add_sighting(inventory, was, now, row, incoming.observations, replaced, unused)
        records.count_sightings(inventory, layer, was.asset_id)

    def _changes_layer(self, was: Record, stored: Row, is_its_own_footage: bool) -> bool:
        """An unlocated record that is now placed keeps its id, and so does the reverse."""
        if withdrawing.is_worked_on(self._inventory, was, stored):
            return False
        if not was.is_located:
            return True
        observations = self._inventory.rows("observations", asset_id=was.asset_id)
        return is_its_own_footage and len(observations) == 1

    def _map_anew(self, was: Record, stored: Row, incoming: _Incoming) -> None:
        row = incoming.row
        if was.layer != incoming.record.layer:
            row = {name: row[name] for name in BEST_VIEW}
        records.map_anew(self._inventory, was.layer, stored, row)
        if not was.is_located:
            (wkb,) = wkb_for(self._inventory, was.layer, [shapely.Point(incoming.record.lon_lat)])
            self._inventory.update(was.layer, {GEOM: wkb}, fid=stored["fid"])

    def _bring_to_their_posts(self, added: list[_Incoming], shifts_deg: dict) -> None:
        """A new panel on a known post moves with it, by the GPS error that its neighbour shows."""
        joining = [new for new in added if new.row.get("support_id") in shifts_deg.keys() - {None}]
        moves = [shifts_deg[new.row["support_id"]] for new in joining]
        points = [new.record.lon_lat + move for new, move in zip(joining, moves, strict=True)]
        geometries = wkb_for(self._inventory, "signs", shapely.points(np.reshape(points, (-1, 2))))
        for new, (lon, lat), wkb in zip(joining, points, geometries, strict=True):
            if np.isfinite(lon + lat) and positions.is_where_it_was_mapped(new.record):
                mapped = str(new.record.as_mapped._replace(lon=lon, lat=lat))
                values = {GEOM: wkb, "as_mapped": mapped}
                self._inventory.update("signs", values, asset_id=new.row["asset_id"])
