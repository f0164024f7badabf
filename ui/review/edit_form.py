"""The fields of a record that a reviewer corrects. Enter applies them."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QCompleter, QFormLayout, QLineEdit, QWidget

from ...bridge.translation import tr
from ...core.common.catalogue import Catalogue
from ...core.common.classes import (
    CLASSES,
    LINE,
    LINE_COLOURS,
    LINE_PATTERNS,
    MARKING,
    MARKING_TYPES,
    OTHER,
    SIGN,
    class_for,
)
from ...core.common.errors import UserError
from ...core.common.inventory.file import Row
from ...core.common.schema import UNKNOWN_TYPE
from ...core.common.text_tables import to_number


class EditForm(QWidget):
    chosen = pyqtSignal()  # from a list
    entered = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.asset_class, self.sign_type = _searchable(), _searchable()
        self.legend, self.bearing = QLineEdit(self), QLineEdit(self)
        self.pattern, self.colour, self.marking_type = QComboBox(), QComboBox(), QComboBox()
        for box, words in (
            (self.pattern, LINE_PATTERNS),
            (self.colour, LINE_COLOURS),
            (self.marking_type, MARKING_TYPES),
        ):
            box.addItems(["", *words])
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setVerticalSpacing(3)
        self._form.addRow(tr("Class"), self.asset_class)
        self._form.addRow(tr("Type"), self.sign_type)
        self._form.addRow(tr("Type"), self.marking_type)
        self._form.addRow(tr("Pattern"), self.pattern)
        self._form.addRow(tr("Colour"), self.colour)
        self._form.addRow(tr("Legend"), self.legend)
        self._form.addRow(tr("Facing (°)"), self.bearing)
        for box in (self.asset_class, self.sign_type, self.marking_type, self.pattern, self.colour):
            box.activated.connect(lambda _: self.chosen.emit())
        self._kind, self._bearing_field = SIGN, ""
        self._shown: Row = {}
        self._catalogue: Catalogue | None = None

    def keyPressEvent(self, event: Any) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.entered.emit()
        else:
            super().keyPressEvent(event)

    def show_record(self, kind: str, record: Row, catalogue: Catalogue) -> None:
        if catalogue is not self._catalogue:
            self._catalogue = catalogue
            self.sign_type.clear()
            self.sign_type.addItems([UNKNOWN_TYPE, *catalogue.entries])
        self._kind = kind
        self._bearing_field = next((n for n in ("facing", "heading") if n in record), "")
        self.asset_class.clear()
        self.asset_class.addItems(CLASSES[kind])
        self.asset_class.setEditText(record.get("class") or "")
        self.sign_type.setEditText(record.get("type") or "")
        for box, name in (
            (self.marking_type, "type"),
            (self.pattern, "pattern"),
            (self.colour, "colour"),
        ):
            box.setCurrentIndex(max(box.findText(record.get(name) or ""), 0))
        self.legend.setText(record.get("legend") or "")
        bearing = record.get(self._bearing_field)
        self.bearing.setText("" if bearing is None else f"{bearing:g}")
        self._form.labelForField(self.bearing).setText(
            tr("Facing (°)") if kind == SIGN else tr("Heading (°)")
        )
        is_other_marking = kind == MARKING and record.get("class") in (None, OTHER)
        for field, shown in (
            (self.sign_type, kind == SIGN),
            (self.marking_type, is_other_marking),
            (self.pattern, kind == LINE),
            (self.colour, kind == LINE),
            (self.legend, kind == SIGN or is_other_marking),
            (self.bearing, bool(self._bearing_field)),
        ):
            field.setVisible(shown)
            self._form.labelForField(field).setVisible(shown)
        self._shown = self._texts()

    def changes(self) -> Row:
        changed = {name: text for name, text in self._texts().items() if text != self._shown[name]}
        if changed.get("class") == "":
            raise UserError(tr("Choose a class."))
        return self._checked(changed)

    def values(self) -> Row:
        return self._checked({name: text for name, text in self._texts().items() if text})

    def _checked(self, changed: Row) -> Row:
        if "class" in changed:
            changed["class"] = class_for(changed["class"], self._kind) or changed["class"]
        if text := changed.get(self._bearing_field):
            try:
                changed[self._bearing_field] = float(round(to_number(text.rstrip("°"))) % 360)
            except (ValueError, OverflowError) as error:
                raise UserError(
                    tr("Give the direction in degrees clockwise from north.")
                ) from error
        return {name: None if value == "" else value for name, value in changed.items()}

    def _texts(self) -> Row:
        return {
            "class": self.asset_class.currentText().strip(),
            "type": (self.sign_type if self._kind == SIGN else self.marking_type)
            .currentText()
            .strip(),
            "pattern": self.pattern.currentText(),
            "colour": self.colour.currentText(),
            "legend": self.legend.text().strip(),
            self._bearing_field: self.bearing.text().strip(),
        }


def _searchable() -> QComboBox:
    box = QComboBox()
    box.setEditable(True)
    box.setMinimumWidth(90)
    box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.completer().setFilterMode(Qt.MatchFlag.MatchContains)
    box.completer().setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
    return box
