"""What a reviewer can decide. Shapes are in the inventory's CRS."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..catalogue import catalogue_of, legend_of_type
from ..errors import UserError
from ..inventory import history
from ..inventory.authorship import AsMapped, line_look
from ..inventory.file import Row
from ..inventory.geometry import Shape
from ..schema import (
    BY_HAND,
    KIND_OF_LAYER,
    LAYER_OF_KIND,
    LAYOUTS,
    Finding,
    Review,
    Verdict,
    is_standing,
)
from .log import Decision, deciding


@dataclass(frozen=True)
class Reviewer:
    path: Path
    who: str

    def confirm(self, asset_id: int) -> None:
        with deciding(self.path, self.who, "confirm") as decision:
            layer, row = decision.inventory.asset(asset_id)
            if row["review"] not in (Review.CORRECTED, Review.ADDED):
                self._change(decision, layer, row, {"review": Review.CONFIRMED})

    def reject(self, asset_id: int) -> None:
        with deciding(self.path, self.who, "reject") as decision:
            self._change(decision, *decision.inventory.asset(asset_id), {"review": Review.REJECTED})

    def correct(self, asset_id: int, values: Row) -> None:
        with deciding(self.path, self.who, "correct") as decision:
            layer, row = decision.inventory.asset(asset_id)
            values = {name: v for name, v in values.items() if name in row and row[name] != v}
            if layer == "signs" and values:
                values = catalogue_of(decision.inventory).corrections(row, values)
            if values:
                self._change(decision, layer, row, values | _corrected(row))

    def accept(self, asset_id: int) -> None:
        """A later drive was right: something else stands there now, or the asset is gone."""
        self._judge(asset_id, "accept", Verdict.ACCEPTED)

    def dismiss(self, asset_id: int) -> None:
        """The record is right as it is."""
        self._judge(asset_id, "dismiss", Verdict.DISMISSED)

    def _judge(self, asset_id: int, action: str, verdict: Verdict) -> None:
        with deciding(self.path, self.who, action) as decision:
            inventory = decision.inventory
            layer, row = inventory.asset(asset_id)
            waiting = history.awaiting_a_verdict(inventory.rows("observations", asset_id=asset_id))
            if not waiting:
                raise UserError("No later drive has found this asset changed or missing.")
            for observation in waiting:
                decision.change("observations", observation, {"verdict": verdict})
            if verdict == Verdict.ACCEPTED and waiting[-1]["finding"] == Finding.CHANGED:
                decision.change(layer, row, _as_it_stands_now(decision, layer, row, waiting[-1]))
            history.refresh_one(inventory, asset_id)
            _tend_support(decision, row.get("support_id"))

    def move(self, asset_id: int, shape: Shape, support_id: int | None = None) -> None:
        """Also places an unlocated record. A sign joins `support_id`, or gets a post of its own."""
        with deciding(self.path, self.who, "move") as decision:
            layer, row = decision.inventory.asset(asset_id)
            values = {"geom": shape, "error_m": None, "method": BY_HAND} | _corrected(row)
            if layer == "unlocated":
                decision.remove(layer, row)
                self._add(decision, LAYER_OF_KIND[row["kind"]], row | values, support_id)
                return
            if layer == "signs":
                values["support_id"] = support_id or decision.inventory.reserve_ids("support_id")
            self._change(decision, layer, row, {k: v for k, v in values.items() if k in row})

    def merge(self, kept_id: int, other_ids: Sequence[int]) -> None:
        """The others were further records of the kept asset. Their views become its views."""
        with deciding(self.path, self.who, "merge") as decision:
            layer, kept = decision.inventory.asset(kept_id)
            others = [decision.inventory.asset(n) for n in set(other_ids) - {kept_id}]
            if not others:
                raise UserError("Choose another record to merge into this one.")
            if len({_kind(*record) for record in (*others, (layer, kept))}) > 1:
                raise UserError("A sign, a marking and a line cannot be merged with each other.")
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
            layer, row = decision.inventory.asset(asset_id)
            if layer != "unlocated":
                # What a person has already put right is not fitted again.
                refitted = {"views", "det_id", "frame_id", "source", "video_s", "utc", "outline"}
                if row["review"] != Review.CORRECTED:
                    refitted = set(stays) - {"asset_id", "support_id", "as_mapped"}
                stays = {name: value for name, value in stays.items() if name in refitted}
            else:
                stays = {"views": stays["views"]}
            self._change(decision, layer, row, stays | _corrected(row))
            values: Row = leaves | {
                "asset_id": decision.inventory.reserve_ids("asset_id"),
                "review": Review.ADDED,
            }
            self._add(decision, LAYER_OF_KIND[_kind(layer, row)], values)
            _hand_over_views(decision, asset_id, values["asset_id"], det_ids)
        return int(values["asset_id"])

    def add(self, fitted: Row, replaces: int | None = None, support_id: int | None = None) -> int:
        """An asset fitted to a reviewer's marks. It may replace the unlocated record it shows."""
        with deciding(self.path, self.who, "add") as decision:
            asset_id = replaces or decision.inventory.reserve_ids("asset_id")
            first = decision.inventory.reserve_ids("det_id", len(fitted["detections"])) - 1
            record = fitted["record"] | {"asset_id": asset_id, "review": Review.ADDED}
            record["det_id"] += first
            if replaces:
                layer, unlocated = decision.inventory.asset(replaces)
                decision.remove(layer, unlocated)
                record |= {
                    "review": Review.CORRECTED,
                    "views": record["views"] + unlocated["views"],
                }
            self._add(decision, LAYER_OF_KIND[fitted["kind"]], record, support_id)
            for table in ("detections", "pictures"):
                for row in fitted[table]:
                    jpeg = {"jpeg": base64.b64decode(row["jpeg"])} if "jpeg" in row else {}
                    ids = {"asset_id": asset_id, "det_id": row["det_id"] + first}
                    decision.add(table, row | jpeg | ids)
        return asset_id

    def _change(self, decision: Decision, layer: str, row: Row, values: Row) -> None:
        support_before = row.get("support_id")
        decision.change(layer, row, values)
        for support_id in {support_before, row.get("support_id")}:
            _tend_support(decision, support_id, "geom" in values)

    def _add(
        self, decision: Decision, layer: str, values: Row, support_id: int | None = None
    ) -> None:
        if layer == "signs":
            values = values | {
                "support_id": support_id or decision.inventory.reserve_ids("support_id")
            }
            values |= catalogue_of(decision.inventory).meaning(values)
        names = {"geom", *(field.name for field in LAYOUTS[layer].fields)}
        row = decision.add(layer, {name: v for name, v in values.items() if name in names})
        _tend_support(decision, row.get("support_id"))


def _as_it_stands_now(decision: Decision, layer: str, row: Row, observation: Row) -> Row:
    values: Row = {"legend": None, "legend_by": None} | history.what_stands(observation)
    values = {name: value for name, value in values.items() if name in row}
    sign_type = values.get("type") or ""
    if layer == "signs":
        if speed := legend_of_type(sign_type):
            values |= {"legend": speed, "legend_by": "type"}
        values |= catalogue_of(decision.inventory).meaning(row | values)
    # Should the old face come back, that is a change again, and no old mistake.
    look = line_look(values) if layer == "lines" else sign_type
    mapped = AsMapped.of(row)._replace(asset_class=values["class"], sign_type=look)
    return values | {"as_mapped": str(mapped)} | _corrected(row)


def _kind(layer: str, row: Row) -> str:
    return str(KIND_OF_LAYER.get(layer) or row["kind"])


def _corrected(row: Row) -> Row:
    return {"review": Review.ADDED if row["review"] == Review.ADDED else Review.CORRECTED}


def _hand_over_views(
    decision: Decision, from_id: int, to_id: int, det_ids: Sequence[int] | None = None
) -> None:
    for table in ("detections", "pictures"):
        for row in decision.inventory.rows(table, asset_id=from_id):
            if det_ids is None or row["det_id"] in det_ids:
                decision.change(table, row, {"asset_id": to_id})


def _tend_support(decision: Decision, support_id: int | None, moved: bool = False) -> None:
    """A support counts the panels that stand, and goes with the last of them."""
    if support_id is None:
        return
    panels = [p for p in decision.inventory.rows("signs", support_id=support_id) if p["geom"]]
    standing = sum(is_standing(panel["review"], panel["status"]) for panel in panels)
    supports = decision.inventory.rows("supports", support_id=support_id)
    if not supports and standing:
        decision.add(
            "supports", {"geom": panels[0]["geom"], "support_id": support_id, "panels": standing}
        )
    for support in supports:
        if standing:
            place = {"geom": panels[0]["geom"]} if moved and len(panels) == 1 else {}
            decision.change("supports", support, {"panels": standing} | place)
        elif any(support[name] is not None for name in decision.inventory.own_fields("supports")):
            decision.change("supports", support, {"panels": 0})
        else:
            decision.remove("supports", support)
