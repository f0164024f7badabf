"""The dock that shows an asset's frame, close-ups and attributes."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsApplication, QgsFeature, QgsVectorLayer
from qgis.gui import QgsDockWidget
from qgis.PyQt.QtCore import QDateTime, Qt
from qgis.PyQt.QtWidgets import (
    QHBoxLayout,
    QLabel,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from ..core.inventory.store import FRAME, Picture
from . import records
from .engine_task import EngineTask
from .picture_view import PictureView
from .translation import tr

_NOT_SHOWN = {"fid", "outline", "as_mapped", "rotate_deg", "mount"}


class AssetDock(QgsDockWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(tr("Road asset"), parent)
        self.setObjectName("RoadAssetMapperDock")
        self._task: EngineTask | None = None
        self.title, self.notice = QLabel(), QLabel()
        self.title.setStyleSheet("font-weight: bold; font-size: 12pt")
        self.frame, self.close_ups = PictureView(), [PictureView(), PictureView()]
        self.attributes = QTreeWidget()
        self.attributes.setHeaderLabels([tr("Field"), tr("Value")])
        self.attributes.setRootIsDecorated(False)
        self.attributes.setAlternatingRowColors(True)
        strip, body = QHBoxLayout(), QWidget()
        for view in self.close_ups:
            view.setFixedHeight(120)
            strip.addWidget(view)
        layout = QVBoxLayout(body)
        for label in (self.title, self.notice):
            label.setTextFormat(Qt.TextFormat.PlainText)  # field values are not markup
            label.setWordWrap(True)
            layout.addWidget(label)
        layout.addWidget(self.frame, 1)
        layout.addLayout(strip)
        layout.addWidget(self.attributes, 1)
        self.setWidget(body)
        self.clear()

    def clear(self) -> None:
        if self._task:
            self._task.abandon()
        self._task = None
        self.title.clear()
        self.attributes.clear()
        self._show_pictures([])
        self._say(tr("Click a sign or a marking on the map, or select one."))

    def follow_selection(self, layer: Any) -> None:
        if (
            self.isUserVisible()
            and records.shows_footage(layer)
            and layer.selectedFeatureCount() == 1
        ):
            self.show_feature(layer, layer.selectedFeatures()[0])

    def show_feature(self, layer: QgsVectorLayer, feature: QgsFeature) -> None:
        self.clear()
        self.setUserVisible(True)
        record = records.to_record(feature)
        name = str(record.get("class", layer.name())).replace("_", " ").capitalize()
        self.title.setText(f"{name} {record.get('legend', '')}".strip())
        for field, value in record.items():
            if field not in _NOT_SHOWN:
                self.attributes.addTopLevelItem(QTreeWidgetItem([field, _as_text(value)]))
        if pictures := records.stored_pictures(layer, record):
            self._show_pictures(pictures)
        else:
            self._fetch_frame(records.with_frame(record))

    def _fetch_frame(self, record: records.Record) -> None:
        if "source" not in record:
            self._say(
                tr("This record names no footage. Load only the frames layer that it came from.")
            )
            return
        self._say(tr("Reading the frame from the footage…"))
        values = {
            "source": record["source"],
            "video_s": max(float(record.get("video_s", 0)), 0),
            "rotate_deg": int(float(record.get("rotate_deg", 0))),
        }

        def done(result: dict[str, Any]) -> None:
            if self._task is task:
                self._show_pictures(
                    [Picture(0, 0, FRAME, records.outline_of(record), result["output"])]
                )

        self._task = task = EngineTask(
            tr("Reading a frame"), "mapping.frame", values, done, self._say
        )
        QgsApplication.taskManager().addTask(task)

    def _show_pictures(self, pictures: list[Picture]) -> None:
        self._say("")
        self.frame.scene().clear()
        if pictures:
            self.frame.show_picture(pictures[0].jpeg, pictures[0].outline)
        # The close-up from the frame above comes first.
        near = sorted(
            (p for p in pictures if p.role != FRAME), key=lambda p: p.det_id != pictures[0].det_id
        )
        for number, view in enumerate(self.close_ups):
            view.setVisible(number < len(near))
            if number < len(near):
                view.show_picture(near[number].jpeg, near[number].outline)

    def _say(self, text: str) -> None:
        self.notice.setText(text)
        self.notice.setVisible(bool(text))


def _as_text(value: Any) -> str:
    if isinstance(value, QDateTime):
        return str(value.toString(Qt.DateFormat.ISODate))
    return f"{value:.6g}" if isinstance(value, float) else str(value)
