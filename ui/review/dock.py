"""The dock's widgets and keys. What the keys do is in `decisions.py`."""

from __future__ import annotations

from typing import Any

from qgis.gui import QgsDockWidget, QgsMapCanvas
from qgis.PyQt.QtCore import QDateTime, QEvent, Qt, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QFrame,
    QGridLayout,
    QLabel,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from ...bridge.translation import tr
from ...core.common.review import queue
from .edit_form import EditForm
from .records import Record
from .viewer import Viewer

_NOT_SHOWN = {"fid", "geom", "outline", "as_mapped", "rotate_deg", "mount", "rule", "name", "thumb"}
_Key = Qt.Key
_KEYS = {
    _Key.Key_C: "confirm",
    _Key.Key_X: "reject",
    _Key.Key_Y: "accept",
    _Key.Key_D: "dismiss",
    _Key.Key_E: "edit",
    _Key.Key_M: "move",
    _Key.Key_F: "face",
    _Key.Key_G: "merge",
    _Key.Key_S: "split",
    _Key.Key_A: "add_sign",
    _Key.Key_Z: "undo",
    _Key.Key_N: "next",
    _Key.Key_Space: "next",
    _Key.Key_B: "back",
    _Key.Key_Left: "step_back",
    _Key.Key_Right: "step_on",
    _Key.Key_Return: "finish",
    _Key.Key_Enter: "finish",
    _Key.Key_Escape: "cancel",
}
_SHIFTED_KEYS = {
    _Key.Key_A: "add_marking",
    _Key.Key_Up: "nudge 0",
    _Key.Key_Right: "nudge 90",
    _Key.Key_Down: "nudge 180",
    _Key.Key_Left: "nudge 270",
}


class AssetDock(QgsDockWidget):
    commanded = pyqtSignal(str)

    def __init__(self, canvas: QgsMapCanvas, parent: QWidget) -> None:
        super().__init__(tr("Road asset"), parent)
        self.setObjectName("RoadAssetMapperDock")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.title, self.rule, self.notice, self.progress = (_label() for _ in range(4))
        self.title.setStyleSheet("font-weight: bold; font-size: 12pt")
        self.question = _label()
        for label in (self.notice, self.question):
            label.setStyleSheet("background: rgba(255, 200, 0, 70); padding: 3px")
        self.viewer, self.form, self.attributes = Viewer(canvas), EditForm(), QTreeWidget()
        self.attributes.setHeaderLabels([tr("Field"), tr("Value")])
        self.attributes.setRootIsDecorated(False)
        self.attributes.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.attributes.setMinimumHeight(90)
        self.order = QComboBox()
        self.order.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.order.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        for title, reason in _queue_choices():
            self.order.addItem(title, reason)
        self.buttons: dict[str, QToolButton] = {}
        body, scroller = QWidget(), QScrollArea()
        layout = QVBoxLayout(body)
        layout.setContentsMargins(4, 4, 4, 4)
        for part in (self.title, self.rule, self.viewer, self.question, self.notice, self.form):
            layout.addWidget(part, 3 * (part is self.viewer))
        layout.addLayout(self._button_grid())
        layout.addWidget(self.progress)
        layout.addWidget(self.attributes, 1)
        scroller.setWidget(body)
        scroller.setWidgetResizable(True)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroller.setFrameShape(QFrame.Shape.NoFrame)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setWidget(scroller)

    def describe(self, title: str, record: Record) -> None:
        _set(self.title, title)
        _set(self.rule, record.get("rule") or record.get("reason") or "")
        self.attributes.clear()
        for field, value in record.items():
            if field not in _NOT_SHOWN and value is not None and not isinstance(value, bytes):
                name = field.replace("scr_", "screening: ")
                self.attributes.addTopLevelItem(QTreeWidgetItem([name, _as_text(value)]))
        self.attributes.resizeColumnToContents(0)

    def say(self, text: str) -> None:
        _set(self.notice, text)

    def ask(self, question: str) -> None:
        """With the buttons that answer it. An empty one hides them."""
        _set(self.question, question)
        for command in ("accept", "dismiss"):
            self.buttons[command].setVisible(bool(question))

    def report(self, text: str) -> None:
        _set(self.progress, text)

    def event(self, event: Any) -> bool:
        # QGIS has shortcuts of its own on some of these keys.
        if event.type() == QEvent.Type.ShortcutOverride and self.hasFocus() and _command(event):
            event.accept()
            return True
        return bool(super().event(event))

    def keyPressEvent(self, event: Any) -> None:
        if command := _command(event):
            self.commanded.emit(command)
        else:
            super().keyPressEvent(event)

    def _button_grid(self) -> QGridLayout:
        grid = QGridLayout()
        grid.setSpacing(2)
        for index, (command, title, key, tip) in enumerate(_buttons()):
            self.buttons[command] = button = QToolButton()
            button.setText(title)
            button.setToolTip(f"{tip} ({key})")
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            button.setMinimumWidth(48)
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            button.clicked.connect(lambda _=False, command=command: self.commanded.emit(command))
            grid.addWidget(button, *divmod(index, 4))
        grid.addWidget(self.order, grid.rowCount(), 0, 1, 4)
        return grid


def _buttons() -> list[tuple[str, str, str, str]]:
    return [
        ("confirm", tr("Confirm"), "C", tr("The record is right")),
        ("reject", tr("Reject"), "X", tr("There is no such asset")),
        ("edit", tr("Correct"), "E", tr("Edit the fields above, then press Enter")),
        ("undo", tr("Undo"), "Ctrl+Z", tr("Take back the latest decision")),
        ("move", tr("Move"), "M", tr("Click its true place on the map; Shift and arrows nudge it")),
        ("face", tr("Face"), "F", tr("Click the map where the sign's face points")),
        (
            "merge",
            tr("Merge"),
            "G",
            tr("Merge the selected records, or the next one clicked, into this"),
        ),
        (
            "split",
            tr("Split"),
            "S",
            tr("Make another record of the views selected with keys 1 to 8"),
        ),
        ("add_sign", tr("+ Sign"), "A", tr("Add a missed sign by marking it in the frames")),
        ("add_marking", tr("+ Paint"), "Shift+A", tr("Add a missed marking")),
        ("step_back", tr("◀ Frame"), "←", tr("Step back along the road")),
        ("step_on", tr("Frame ▶"), "→", tr("Step on along the road")),
        ("finish", tr("Finish"), "Enter", tr("Add what you have marked")),
        ("cancel", tr("Cancel"), "Esc", tr("Stop marking, moving or merging")),
        ("back", tr("Back"), "B", tr("The record before")),
        ("next", tr("Next"), "N", tr("The next undecided record in the queue")),
        ("accept", tr("Accept"), "Y", tr("The later drive is right")),
        ("dismiss", tr("Dismiss"), "D", tr("The record is right as it is")),
    ]


def _queue_choices() -> list[tuple[str, str | None]]:
    return [
        (tr("Queue: all, the most doubtful first"), None),
        (tr("Queue: unlocated"), queue.UNLOCATED),
        (tr("Queue: low scores"), queue.LOW_SCORE),
        (tr("Queue: unread legends"), queue.UNREAD_LEGEND),
        (tr("Queue: rare and unknown types"), queue.RARE_TYPE),
        (tr("Queue: changed or not seen again"), queue.CHANGED),
        (tr("Queue: random sample, for precision"), queue.SAMPLE),
    ]


def _command(event: Any) -> str:
    key, modifiers = event.key(), event.modifiers()
    if modifiers & (Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier):
        return (
            "undo"
            if key == _Key.Key_Z and not modifiers & Qt.KeyboardModifier.ShiftModifier
            else ""
        )
    if _Key.Key_1 <= key <= _Key.Key_9:
        return f"view {key - _Key.Key_1}"
    return (_SHIFTED_KEYS if modifiers & Qt.KeyboardModifier.ShiftModifier else _KEYS).get(key, "")


def _label() -> QLabel:
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)  # field values are not markup
    label.setWordWrap(True)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    label.hide()
    return label


def _set(label: QLabel, text: str) -> None:
    label.setText(text)
    label.setVisible(bool(text))


def _as_text(value: Any) -> str:
    if isinstance(value, QDateTime):
        return str(value.toString(Qt.DateFormat.ISODate))
    return f"{value:.6g}" if isinstance(value, float) else str(value)
