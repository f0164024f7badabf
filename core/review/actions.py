"""What a reviewer can decide. Standard library only; shapes are in the inventory's CRS."""

from __future__ import annotations

import base64
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..catalogue import Catalogue, catalogue_of
from ..classes import SIGN
from ..errors import UserError
from ..inventory import editing, store
from ..inventory.editing import Row, Shape
from ..schema import ADDED, BY_HAND, CONFIRMED, CORRECTED, LAYER_OF_KIND, LAYOUTS, REJECTED
from .log import Decision, deciding

_ASSET_LAYERS = ("signs", "markings", "unlocated")


def find_asset(database: sqlite3.Connection, asset_id: int) -> tuple[str, Row]:
    for layer in _ASSET_LAYERS:
        if rows := editing.find_rows(database, layer, "asset_id", asset_id):
            if len(rows) > 1:
                raise UserError(
                    f"{len(rows)} records have `asset_id` {asset_id}, as happens when one is "
                    "copied. Give the copy an id of its own in the attribute table."
                )
            return layer, rows[0]
    raise UserError(f"Asset {asset_id} is no longer in the inventory.")


@dataclass(frozen=True)
class Reviewer:
    path: Path
    who: str

    def confirm(self, asset_id: int) -> None:
        with deciding(self.path, self.who, "confirm") as decision:
            layer, row = find_asset(decision.database, asset_id)
            if row["review"] not in (CORRECTED, ADDED):
                self._change(decision, layer, row, {"review": CONFIRMED})

    def reject(self, asset_id: int) -> None:
        with deciding(self.path, self.who, "reject") as decision:
            self._change(decision, *find_asset(decision.database, asset_id), {"review": REJECTED})

    def correct(self, asset_id: int, values: Row) -> None:
        with deciding(self.path, self.who, "correct") as decision:
            layer, row = find_asset(decision.database, asset_id)
            values = {name: v for name, v in values.items() if name in row and row[name] != v}
            if layer == "signs" and values:
                values = self._catalogue().corrections(row, values)
            if values:
                self._change(decision, layer, row, values | _corrected(row))

    def move(self, asset_id: int, shape: Shape, support_id: int | None = None) -> None:
        """Also places an unlocated record. A sign joins `support_id`, or gets a post of its own."""
        with deciding(self.path, self.who, "move") as decision:
            layer, row = find_asset(decision.database, asset_id)
            values = {"geom": shape, "error_m": None, "method": BY_HAND} | _corrected(row)
            if layer == "unlocated":
                decision.remove(layer, row)
                self._add(decision, LAYER_OF_KIND[row["kind"]], row | values, support_id)
                return
            if layer == "signs":
                values["support_id"] = support_id or _new_support_id(decision)
            self._change(decision, layer, row, {k: v for k, v in values.items() if k in row})

    def merge(self, kept_id: int, other_ids: Sequence[int]) -> None:
        """The others were further records of the kept asset. Their views become its views."""
        with deciding(self.path, self.who, "merge") as decision:
            layer, kept = find_asset(decision.database, kept_id)
            others = [find_asset(decision.database, n) for n in set(other_ids) - {kept_id}]
            if not others:
                raise UserError("Choose another record to merge into this one.")
            if len({_kind(*record) for record in (*others, (layer, kept))}) > 1:
                raise UserError("A sign and a marking cannot be merged.")
            if layer == "unlocated" and any(name != layer for name, _ in others):
                raise UserError("Show the located record, and merge the unlocated one into it.")
            views = sum(row["views"] or 0 for _, row in (*others, (layer, kept)))
            self._change(decision, layer, kept, {"views": views} | _corrected(kept))
            for name, other in others:
                _hand_over_views(decision, other["asset_id"], kept_id)
                decision.remove(name, other)
                _tend_support(decision, other.get("support_id"))

    def split(self, asset_id: int, det_ids: Sequence[int], stays: Row, leaves: Row) -> int:
        """These views show another asset. The rows are both assets as fitted again."""
        with deciding(self.path, self.who, "split") as decision:
            layer, row = find_asset(decision.database, asset_id)
            if layer != "unlocated":
                # What a person has already put right is not fitted again.
                refitted = {"views", "det_id", "frame_id", "source", "video_s", "utc", "outline"}
                if row["review"] != CORRECTED:
                    refitted = set(stays) - {"asset_id", "support_id", "as_mapped"}
                stays = {name: value for name, value in stays.items() if name in refitted}
            else:
                stays = {"views": stays["views"]}
            self._change(decision, layer, row, stays | _corrected(row))
            values: Row = leaves | {"asset_id": _new_asset_id(decision), "review": ADDED}
            self._add(decision, LAYER_OF_KIND[_kind(layer, row)], values)
            _hand_over_views(decision, asset_id, values["asset_id"], det_ids)
        return int(values["asset_id"])

    def add(self, fitted: Row, replaces: int | None = None, support_id: int | None = None) -> int:
        """An asset fitted to a reviewer's marks. It may replace the unlocated record it shows."""
        with deciding(self.path, self.who, "add") as decision:
            asset_id = replaces or _new_asset_id(decision)
            first = editing.highest(decision.database, "det_id", "detections", "pictures")
            record = fitted["record"] | {"asset_id": asset_id, "review": ADDED}
            record["det_id"] += first
            if replaces:
                layer, unlocated = find_asset(decision.database, replaces)
                decision.remove(layer, unlocated)
                record |= {"review": CORRECTED, "views": record["views"] + unlocated["views"]}
            self._add(decision, LAYER_OF_KIND[fitted["kind"]], record, support_id)
            for table in ("detections", "pictures"):
                for row in fitted[table]:
                    jpeg = {"jpeg": base64.b64decode(row["jpeg"])} if "jpeg" in row else {}
                    ids = {"asset_id": asset_id, "det_id": row["det_id"] + first}
                    decision.add(table, row | jpeg | ids)
        return asset_id

    def _catalogue(self) -> Catalogue:
        return catalogue_of(store.read_settings(self.path, "country", "catalogue"))

    def _change(self, decision: Decision, layer: str, row: Row, values: Row) -> None:
        support_before = row.get("support_id")
        decision.change(layer, row, values)
        for support_id in {support_before, row.get("support_id")}:
            _tend_support(decision, support_id, "geom" in values)

    def _add(
        self, decision: Decision, layer: str, values: Row, support_id: int | None = None
    ) -> None:
        if layer == "signs":
            values = values | {"support_id": support_id or _new_support_id(decision)}
            values |= self._catalogue().meaning(values)
        names = {"geom", *(field.name for field in LAYOUTS[layer].fields)}
        row = decision.add(layer, {name: v for name, v in values.items() if name in names})
        _tend_support(decision, row.get("support_id"))


def _kind(layer: str, row: Row) -> str:
    return str(row["kind"] if layer == "unlocated" else SIGN if layer == "signs" else "marking")


def _corrected(row: Row) -> Row:
    return {"review": ADDED if row["review"] == ADDED else CORRECTED}


def _new_asset_id(decision: Decision) -> int:
    """The log still holds the ids of records that were merged away."""
    tables = (*_ASSET_LAYERS, "detections", "review_log")
    return editing.highest(decision.database, "asset_id", *tables) + 1


def _new_support_id(decision: Decision) -> int:
    return editing.highest(decision.database, "support_id", "supports", "signs") + 1


def _hand_over_views(
    decision: Decision, from_id: int, to_id: int, det_ids: Sequence[int] | None = None
) -> None:
    for table in ("detections", "pictures"):
        for row in decision.rows(table, "asset_id", from_id):
            if det_ids is None or row["det_id"] in det_ids:
                decision.change(table, row, {"asset_id": to_id})


def _tend_support(decision: Decision, support_id: int | None, moved: bool = False) -> None:
    """A support counts the panels that stand, and goes with the last of them."""
    if support_id is None:
        return
    panels = [p for p in decision.rows("signs", "support_id", support_id) if p["geom"]]
    standing = sum(panel["review"] != REJECTED for panel in panels)
    supports = decision.rows("supports", "support_id", support_id)
    if not supports and standing:
        decision.add(
            "supports", {"geom": panels[0]["geom"], "support_id": support_id, "panels": standing}
        )
    for support in supports:
        if standing:
            place = {"geom": panels[0]["geom"]} if moved and len(panels) == 1 else {}
            decision.change("supports", support, {"panels": standing} | place)
        else:
            decision.remove("supports", support)
