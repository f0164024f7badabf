"""A form for the camera values that users can measure."""

from __future__ import annotations

from contextlib import suppress

from qgis.gui import QgsDoubleSpinBox
from qgis.PyQt.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout, QWidget

from ..bridge.translation import tr
from ..core.common.camera_settings import NUMBERS, parse_camera, presets
from ..core.common.errors import UserError

_OFFERED = ("hfov_deg", "height_m", "pitch_deg", "yaw_deg", "forward_m", "right_m", "gps_cep_m")


class CameraDialog(QDialog):
    def __init__(self, text: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Camera"))
        form = QFormLayout(self)
        self._lens = QComboBox()
        self._lens.addItem(tr("From the footage"), "")
        for name in presets():
            self._lens.addItem(name, name)
            if name in text:
                self._lens.setCurrentText(name)
        form.addRow(tr("Lens"), self._lens)
        known = {}
        with suppress(UserError):
            known = parse_camera(text)
        self._boxes = {key: QgsDoubleSpinBox() for key in _OFFERED}
        for key, box in self._boxes.items():
            lowest, highest, meaning = NUMBERS[key]
            box.setRange(lowest - 0.01, highest)
            box.setClearValueMode(QgsDoubleSpinBox.ClearValueMode.MinimumValue, tr("Not given"))
            box.setValue(known.get(key, box.minimum()))
            form.addRow(tr(meaning), box)
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form.addRow(buttons)

    def text(self) -> str:
        lens = [f"lens={self._lens.currentData()}"] if self._lens.currentData() else []
        numbers = [
            f"{key}={box.value():g}"
            for key, box in self._boxes.items()
            if box.value() > box.minimum()
        ]
        return "; ".join(lens + numbers)
