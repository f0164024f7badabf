"""The pictures in the dock: a frame, a close-up, the other views, and steps along the road."""

from __future__ import annotations

from qgis.core import QgsVectorLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QSize, Qt, pyqtSignal
from qgis.PyQt.QtGui import QIcon, QPixmap
from qgis.PyQt.QtWidgets import (
    QAbstractItemView,
    QFrame,
    QGridLayout,
    QListView,
    QListWidget,
    QListWidgetItem,
    QSizePolicy,
    QWidget,
)

from ...bridge.translation import tr
from ...core.common.inventory.file import FRAME, Picture
from .camera_marker import CameraMarker
from .footage import Footage
from .open_inventory import OpenInventory
from .picture_view import PictureView
from .records import Record, frames_where, outline_of

_AHEAD = 8
_STEP_WITHOUT_FRAMES_S = 0.5


class Viewer(QWidget):
    said = pyqtSignal(str)
    frame_changed = pyqtSignal()

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self.marker, self._footage = CameraMarker(canvas), Footage()
        self.frame_view, self.close_up, self.views = PictureView(), PictureView(), QListWidget()
        self.frame_view.setMinimumHeight(130)
        self.close_up.setFixedSize(112, 140)
        self.views.setViewMode(QListView.ViewMode.IconMode)
        self.views.setMovement(QListView.Movement.Static)
        self.views.setResizeMode(QListView.ResizeMode.Adjust)
        self.views.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.views.setIconSize(QSize(44, 44))
        self.views.setGridSize(QSize(52, 68))
        self.views.setFixedHeight(140)
        self.views.setMinimumWidth(60)
        self.views.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.views.setFrameShape(QFrame.Shape.NoFrame)
        self.views.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.views.itemClicked.connect(lambda item: self._show_view(self.views.row(item)))
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.frame_view, 0, 0, 1, 2)
        layout.addWidget(self.close_up, 1, 0)
        layout.addWidget(self.views, 1, 1)
        layout.setColumnStretch(1, 1)
        self.reset(None, None)

    def reset(self, inventory: OpenInventory | None, frames: QgsVectorLayer | None) -> None:
        """`frames` is the layer to step along."""
        self._inventory, self._frames = inventory, frames
        self.frame: Record = {}
        self.is_footage = False  # rather than a stored picture, which may be smaller
        self._pictures: list[Picture] = []
        self._close_ups: list[Picture] = []
        self._footage.stop_waiting()
        self.views.clear()
        self.frame_view.show_picture(b"")
        self.marker.show_camera(None)
        self.marker.show_record(None)
        for part in (self.close_up, self.views):
            part.hide()

    def close_down(self) -> None:
        self.reset(None, None)
        self._footage.close()
        self.marker.remove()

    def show_pictures(self, pictures: list[Picture], best_det_id: int | None) -> None:
        self._pictures = pictures
        near = (picture for picture in pictures if picture.role != FRAME)
        self._close_ups = sorted(near, key=lambda picture: picture.det_id != best_det_id)
        for number, picture in enumerate(self._close_ups, 1):
            pixmap = QPixmap()
            pixmap.loadFromData(picture.jpeg)
            self.views.addItem(QListWidgetItem(QIcon(pixmap), str(number)))
        for part in (self.close_up, self.views):
            part.setVisible(bool(self._close_ups))
        if self._close_ups:
            self._show_view(0)

    def toggle_view(self, index: int) -> None:
        if item := self.views.item(index):
            item.setSelected(not item.isSelected())
            self._show_view(index)

    def selected_det_ids(self) -> list[int]:
        return [self._close_ups[self.views.row(item)].det_id for item in self.views.selectedItems()]

    def show_road(self, record: Record, outline: str = "", step: int = 0) -> None:
        """The footage at a record's frame, or at the frame nearest to a point of the track."""
        frames = self._around(record, step)
        if "source" not in frames[0]:
            self.said.emit(
                tr("This record names no footage. Load only the frames layer that it came from.")
            )
            return
        self._place_camera(frames[0])
        self.is_footage = False

        def done(jpeg: bytes) -> None:
            self.frame_view.show_picture(jpeg, outline, keep_zoom=bool(step))
            self.is_footage = True
            self.said.emit("")
            self.frame_changed.emit()

        self.said.emit(tr("Reading the frame from the footage…"))
        self._footage.fetch(frames if step else frames[:1], done, self.said.emit)

    def step(self, step: int) -> None:
        if self.frame:
            self.show_road(self.frame, step=step)

    def _show_view(self, index: int) -> None:
        near = self._close_ups[index]
        self.close_up.show_picture(near.jpeg, near.outline)
        seen = self._inventory.rows("detections", "det_id", near.det_id) if self._inventory else []
        whole = [p for p in self._pictures if p.role == FRAME and p.det_id == near.det_id]
        # Until the footage gives the whole frame, or if it is gone, the close-up stands in.
        shown = (*whole, near)[0]
        self.frame_view.show_picture(shown.jpeg, shown.outline)
        self.is_footage = False
        self._footage.stop_waiting()
        self.said.emit("")
        if seen and whole:
            self._place_camera(self._around({"frame_id": seen[0]["frame_id"]}, 0)[0])
        elif seen:
            self.show_road({"frame_id": seen[0]["frame_id"]}, outline_of(seen[0]))

    def _around(self, record: Record, step: int) -> list[Record]:
        """The frame that many steps on, and those that follow it."""
        frames: list[Record] = []
        if self._frames is not None and "frame_id" in record:
            at = int(float(record["frame_id"]))
            low, high = sorted((at, at + step * _AHEAD))
            frames = frames_where(self._frames, f"frame_id >= {low} AND frame_id <= {high}")
            frames.sort(key=lambda frame: abs(float(frame["frame_id"]) - at))
            frames = frames[1:] or frames if step else frames
        elif self._frames is not None and {"drive", "drive_s"} <= record.keys():
            drive, time_s = int(record["drive"]), float(record["drive_s"])
            span = f"drive = {drive} AND drive_s > {time_s - 120} AND drive_s < {time_s + 120}"
            frames = frames_where(self._frames, span)
            frames = sorted(frames, key=lambda frame: abs(frame["drive_s"] - time_s))[:1]
        if not frames:
            later_s = float(record.get("video_s", 0)) + step * _STEP_WITHOUT_FRAMES_S
            return [record | {"video_s": max(later_s, 0)}]
        for frame in frames:
            mount = self._camera(frame).get("mount", record)
            frame["rotate_deg"] = mount.get("rotate_deg", 0)
        return frames

    def _camera(self, frame: Record) -> Record:
        return self._inventory.camera(frame.get("drive")) if self._inventory else {}

    def _place_camera(self, frame: Record) -> None:
        self.frame, camera = frame, self._camera(frame)
        yaw_deg = camera.get("yaw_deg", 180 if frame.get("camera") == "rear" else 0)
        hfov_deg = camera.get("hfov_deg", 60) * ("heading" in frame)
        self.marker.show_camera(
            frame.get("place"), float(frame.get("heading", 0)) + yaw_deg, hfov_deg
        )
