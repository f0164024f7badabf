"""What is on show in the dock, and the way through the queue."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateTransform,
    QgsFeature,
    QgsPointXY,
    QgsProject,
    QgsVectorLayer,
)
from qgis.gui import QgsMapCanvas

from ...bridge.layers import WGS84
from ...bridge.translation import tr
from ...core.common.classes import MARKING, MARKING_TYPES
from ...core.common.errors import UserError
from ...core.common.inventory.file import FRAME
from ...core.common.schema import KIND_OF_LAYER, Status
from . import records
from .dock import AssetDock
from .open_inventory import OpenInventory

_WIDEST_SCALE = 1500
_NEED_NO_RECORD = ("undo", "next", "back", "finish", "cancel", "step_back", "step_on")


class Session:
    def __init__(self, canvas: QgsMapCanvas, dock: AssetDock) -> None:
        self.canvas, self.dock = canvas, dock
        self._inventory: OpenInventory | None = None
        self.layer_name, self.record = (
            "",
            dict[str, Any](),
        )  # of the inventory's record on show, if any
        self.from_queue = False
        self._history: list[int] = []
        dock.viewer.said.connect(dock.say)
        self.clear()

    @property
    def kind(self) -> str:
        return str(self.record.get("kind") or KIND_OF_LAYER.get(self.layer_name, MARKING))

    @property
    def shows_inventory(self) -> bool:
        return self._inventory is not None

    @property
    def inventory(self) -> OpenInventory:
        if self._inventory is None:
            layers = QgsProject.instance().mapLayers().values()
            paths = {records.inventory_of(one) for one in layers if records.is_asset_layer(one)}
            if len(paths := paths - {None}) != 1:
                raise UserError(tr("Click an asset of an inventory made by Map survey first."))
            self._open(paths.pop())
        if self._inventory is None or not self._inventory.is_current():
            self.clear()
            raise UserError(
                tr("The inventory has been mapped again. Click an asset, or press Next.")
            )
        return self._inventory

    def clear(self) -> None:
        self._open(None)
        self._show_nothing()
        self.dock.viewer.reset(None, None)
        self.dock.say(tr("Click an asset or the track on the map, or press Next for the queue."))

    def show_feature(self, layer: QgsVectorLayer, feature: QgsFeature) -> None:
        self.dock.setUserVisible(True)
        self._open(records.inventory_of(layer))
        record, inventory = records.to_record(feature), self._inventory
        if inventory and records.is_asset_layer(layer) and "asset_id" in record:
            self.show_asset(int(record["asset_id"]))
            return
        self._show_nothing()
        self.dock.describe(_title(record) if "class" in record else tr("The road"), record)
        frames = inventory.frames if inventory else records.frames_layer_for(record)
        self.dock.viewer.reset(inventory, frames)
        self.dock.viewer.show_road(record, records.outline_of(record))

    def show_asset(self, asset_id: int, from_queue: bool = False) -> None:
        inventory, viewer = self.inventory, self.dock.viewer
        self.layer_name, self.record, pictures = inventory.asset(asset_id)
        if self.from_queue and not from_queue:
            self.dock.report("")
        self.from_queue = from_queue
        if self._history[-1:] != [asset_id]:
            self._history.append(asset_id)
        viewer.reset(inventory, inventory.frames)
        self.dock.say("" if pictures else tr("This record has no pictures."))
        latest = [p.det_id for p in pictures if p.role == FRAME and self.record.get("status")]
        viewer.show_pictures(pictures, latest[-1] if latest else self.record["det_id"])
        self.dock.describe(_title(self.record), self.record)
        self.show_fields()
        self._enable()
        if self.record["geom"]:
            viewer.marker.show_record(place := inventory.place_of(self.record["geom"]))
            if from_queue:
                self._bring_into_view(place)

    def show_fields(self) -> None:
        if self._inventory:
            self.dock.form.show_record(self.kind, self.record, self._inventory.catalogue)

    def show_again(self, asset_id: int | None = None) -> None:
        """After a decision."""
        self.inventory.refresh_layers()
        try:
            self.show_asset(asset_id or self.record["asset_id"], self.from_queue)
        except (UserError, KeyError):  # an addition was undone
            self._show_nothing()
            self.dock.viewer.reset(self.inventory, self.inventory.frames)
        if self.from_queue:
            self._report()

    def next(self) -> None:
        after = self.record["asset_id"] if self.from_queue else None
        asset_id = self.inventory.waiting(self.dock.order.currentData(), after)
        if asset_id is None:
            self.dock.say(tr("Nothing in this queue is left to review."))
        else:
            self.show_asset(asset_id, from_queue=True)
        self._report()

    def back(self) -> None:
        if len(self._history) > 1:
            self._history.pop()
            self.show_asset(self._history.pop(), from_queue=True)

    def to_wgs84(self, point: QgsPointXY) -> QgsPointXY:
        return self._from_canvas().transform(point)

    def _open(self, path: Path | None) -> None:
        known = self._inventory
        if not (path and known and known.path == path and known.is_current()):
            self._inventory, self._history = (
                OpenInventory(path, self.dock.report) if path else None,
                [],
            )
            self.dock.report("")

    def _show_nothing(self) -> None:
        self.layer_name, self.record, self.from_queue = "", {}, False
        self.dock.describe("", {})
        self._enable()

    def _enable(self) -> None:
        self.dock.form.setVisible(bool(self.record))
        for command, button in self.dock.buttons.items():
            adding = command.startswith("add") and self._inventory is not None
            button.setEnabled(bool(self.record) or adding or command in _NEED_NO_RECORD)
        self.dock.ask(_question(self.record))

    def _report(self) -> None:
        queue = self.inventory.queue
        reason = queue.reasons.get(self.record.get("asset_id", 0))
        precision = self.inventory.precision()
        texts = [tr("In the queue for: {}.").format(tr(reason))] if reason else []
        if precision.total:
            text = tr("Precision of the {} confident records: {}, from {} of {} sampled.")
            texts.append(
                text.format(queue.confident, precision, precision.total, len(queue.sample))
            )
        self.dock.report(" ".join(texts))

    def _from_canvas(self) -> QgsCoordinateTransform:
        crs = self.canvas.mapSettings().destinationCrs()
        return QgsCoordinateTransform(crs, WGS84, QgsProject.instance())

    def _bring_into_view(self, place: QgsPointXY) -> None:
        crs = self.canvas.mapSettings().destinationCrs()
        self.canvas.setCenter(
            QgsCoordinateTransform(WGS84, crs, QgsProject.instance()).transform(place)
        )
        self.canvas.zoomScale(min(self.canvas.scale(), _WIDEST_SCALE))


def _question(record: dict[str, Any]) -> str:
    if record.get("status") == Status.CHANGED:
        seen = str(record["change"]).rpartition("--")[2].replace("-", " ").replace("_", " ")
        return tr("A later drive saw this instead: {}. Accept (Y) or dismiss (D)?").format(seen)
    if record.get("status") == Status.NOT_SEEN:
        return tr("A later drive did not see it. Accept that it is gone (Y), or dismiss that (D)?")
    return ""


def _title(record: dict[str, Any]) -> str:
    name = record.get("name") or str(record.get("class") or "").replace("_", " ").capitalize()
    if record.get("pattern"):
        name = ", ".join(filter(None, (name, record["pattern"], record.get("colour"))))
    elif record.get("type") in MARKING_TYPES:
        name = record["type"].replace("_", " ").capitalize()
    legend = str(record.get("legend") or "")
    if record.get("legend_by") == "unread":
        legend = tr("(legend unread)")
    title = name if name.endswith(legend) else f"{name} {legend}"
    return f"{title} · {tr(record['review'])}" if record.get("review") else title
