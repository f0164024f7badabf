"""Turns the dock's commands and the clicks on the map into decisions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from qgis.core import QgsApplication, QgsFeature, QgsPointXY, QgsProject, QgsVectorLayer

from ...bridge.translation import tr
from ...core.common.catalogue import legend_of_type
from ...core.common.classes import MARKING, SIGN
from ...core.common.errors import UserError
from ...core.common.review import log
from ..engine_task import EngineTask
from . import records
from .marks import Marks
from .open_inventory import bearing_deg, travelled
from .pick_tool import PickTool
from .session import Session

_NUDGE_M = 0.25


class Decisions:
    """Each command is a method. One decision at a time is under way."""

    def __init__(self, session: Session) -> None:
        self._session, self._dock = session, session.dock
        self.tool = PickTool(session.canvas, self._picked)
        self._marks: Marks | None = None
        self._merging = False
        self._task: EngineTask | None = None
        self._dock.commanded.connect(self.run)
        self._dock.form.chosen.connect(lambda: self.run("apply"))
        self._dock.form.entered.connect(lambda: self.run("finish" if self._marks else "apply"))

    def run(self, command: str) -> None:
        name, *arguments = command.split()
        if name not in ("step_back", "step_on", "finish", "edit", "apply", "view"):
            self.cancel()
        if name != "edit":
            self._dock.setFocus()
        with self._explained():
            getattr(self, name)(*map(int, arguments))

    def follow_selection(self, layer: Any) -> None:
        if (
            self._dock.isUserVisible()
            and records.shows_footage(layer)
            and layer.selectedFeatureCount() == 1
        ):
            self._picked(layer, layer.selectedFeatures()[0])

    def cancel(self) -> None:
        if self._marks:
            self._marks.stop()
        if self._task:
            self._task.abandon()
        if self._marks or self._merging or self._task or self.tool.on_place:
            self._dock.say("")
        self._marks, self._merging, self._task, self.tool.on_place = None, False, None, None
        self._dock.form.setVisible(bool(self._session.record))
        if self._session.record:
            self._session.show_fields()

    def next(self) -> None:
        self._session.next()

    def back(self) -> None:
        self._session.back()

    def step_on(self) -> None:
        self._dock.viewer.step(1)

    def step_back(self) -> None:
        self._dock.viewer.step(-1)

    def view(self, index: int) -> None:
        self._dock.viewer.toggle_view(index)

    def confirm(self) -> None:
        self._session.inventory.reviewer().confirm(self._asset_id)
        self._go_on()

    def reject(self) -> None:
        self._session.inventory.reviewer().reject(self._asset_id)
        self._go_on()

    def accept(self) -> None:
        self._session.inventory.reviewer().accept(self._asset_id)
        self._go_on()

    def dismiss(self) -> None:
        self._session.inventory.reviewer().dismiss(self._asset_id)
        self._go_on()

    def edit(self) -> None:
        self._dock.form.asset_class.setFocus()
        self._dock.form.asset_class.lineEdit().selectAll()

    def apply(self) -> None:
        if not self._marks and (changes := self._dock.form.changes()):
            self._correct(changes)

    def undo(self) -> None:
        reviewer = self._session.inventory.reviewer()
        action, asset_id = log.undo(reviewer.path, reviewer.who)
        self._session.show_again(asset_id)
        self._dock.say(tr("Undone: {}.").format(tr(action)))

    def move(self) -> None:
        self._ask_for_place(tr("Click its true place on the map."), self._move_to)

    def nudge(self, bearing: int) -> None:
        self._move_to(travelled(self._place, _NUDGE_M, bearing))

    def face(self) -> None:
        place, field = self._place, "facing" if self._session.kind == SIGN else "heading"
        self._ask_for_place(
            tr("Click the map where a sign's face points, or where an arrow leads."),
            lambda to: self._correct({field: float(round(bearing_deg(place, to)) % 360)}),
        )

    def merge(self) -> None:
        inventory, own = self._session.inventory, self._asset_id
        selected = [
            feature["asset_id"]
            for layer in QgsProject.instance().mapLayers().values()
            if records.is_asset_layer(layer) and records.inventory_of(layer) == inventory.path
            for feature in layer.selectedFeatures()
        ]
        if own in selected and len(selected) > 1:
            self._merge(selected)
            return
        self._session.canvas.setMapTool(self.tool)
        self._merging = True
        self._dock.say(tr("Click the record that is the same asset as this one."))

    def split(self) -> None:
        asset_id, det_ids = self._asset_id, self._dock.viewer.selected_det_ids()

        def fitted(rows: dict[str, Any]) -> int:
            return self._session.inventory.reviewer().split(asset_id, det_ids, **rows)

        self._in_engine("reviewing.place_split", {"asset_id": asset_id, "det_ids": det_ids}, fitted)

    def add_sign(self) -> None:
        self._start_marking(SIGN)

    def add_marking(self) -> None:
        self._start_marking(MARKING)

    def finish(self) -> None:
        if not self._marks:
            return
        inventory, kind, replaces = self._session.inventory, self._marks.kind, self._marks.replaces
        named = {"kind": kind} | self._dock.form.values()
        entry = inventory.catalogue.entry(named.get("type"))
        named["class"] = named.get("class") or entry.get("class")
        named["legend"] = named.get("legend") or legend_of_type(named.get("type") or "")
        marks = self._marks.finished()
        if not named["class"]:
            self.edit()
            raise UserError(tr("Choose its class, then press Enter again."))

        def fitted(result: dict[str, Any]) -> int:
            support_id = inventory.support_at(inventory.place_of(result["record"]["geom"]))
            return inventory.reviewer().add(result, replaces, support_id)

        self._in_engine("reviewing.place_marks", {"named": named, "marks": marks}, fitted)

    @property
    def _asset_id(self) -> int:
        if not self._session.record:
            raise UserError(tr("Click an asset of an inventory made by Map survey first."))
        return int(self._session.record["asset_id"])

    @property
    def _place(self) -> QgsPointXY:
        inventory = self._session.inventory
        return inventory.place_of(inventory.asset(self._asset_id)[1]["geom"])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self._dock.say(str(error))

    def _picked(self, layer: QgsVectorLayer, feature: QgsFeature) -> None:
        merging = self._merging
        self.cancel()
        with self._explained():
            if not merging:
                self._session.show_feature(layer, feature)
            elif (
                records.is_asset_layer(layer)
                and records.inventory_of(layer) == self._session.inventory.path
            ):
                self._merge([feature["asset_id"]])
        self._dock.setFocus()

    def _go_on(self) -> None:
        self._session.show_again()
        if self._session.from_queue:
            self._session.next()

    def _correct(self, changes: dict[str, Any]) -> None:
        self._session.inventory.reviewer().correct(self._asset_id, changes)
        self._session.show_again()

    def _merge(self, others: list[int]) -> None:
        self._session.inventory.reviewer().merge(self._asset_id, others)
        self._session.show_again()

    def _ask_for_place(self, text: str, use: Callable[[QgsPointXY], None]) -> None:
        def clicked(point: QgsPointXY) -> None:
            self.cancel()
            with self._explained():
                use(self._session.to_wgs84(point))
            self._dock.setFocus()

        self._session.canvas.setMapTool(self.tool)
        self.tool.on_place = clicked
        self._dock.say(text)

    def _move_to(self, place: QgsPointXY) -> None:
        inventory, asset_id = self._session.inventory, self._asset_id
        shape = inventory.shape_at(place, self._session.record["geom"], self._session.kind != SIGN)
        inventory.reviewer().move(asset_id, shape, inventory.support_at(place))
        self._session.show_again()

    def _start_marking(self, kind: str) -> None:
        session, viewer = self._session, self._dock.viewer
        if "frame_id" not in viewer.frame or not session.shows_inventory:
            raise UserError(tr("Click the track of an inventory near the missed asset first."))
        placing = session.layer_name == "unlocated" and session.kind == kind
        self._dock.form.show_record(
            kind, session.record if placing else {}, session.inventory.catalogue
        )
        self._dock.form.show()
        self._marks = Marks(viewer, kind, self._asset_id if placing else None)

    def _in_engine(
        self, job: str, values: dict[str, Any], decide: Callable[[dict[str, Any]], int]
    ) -> None:
        def done(result: dict[str, Any]) -> None:
            if self._task is task:
                self._task = None
                with self._explained():
                    asset_id = decide(result)
                    self.cancel()
                    self._session.show_again(asset_id)

        if self._task:
            self._task.abandon()
        values = values | {"inventory": self._session.inventory.path}
        self._task = task = EngineTask(tr("Placing an asset"), job, values, done, self._dock.say)
        self._dock.say(tr("Working out the position…"))
        QgsApplication.taskManager().addTask(task)
