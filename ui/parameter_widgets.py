"""Widgets for the Processing dialogs: a file or folder, and a camera."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsProcessingParameters
from qgis.gui import (
    QgsAbstractProcessingParameterWidgetWrapper,
    QgsGui,
)
from qgis.PyQt.QtWidgets import QFileDialog, QHBoxLayout, QLineEdit, QMenu, QToolButton, QWidget

from ..bridge.translation import tr
from ..core.common.camera_settings import presets
from ..processing_provider.parameters import PATH_WIDGET
from .camera_dialog import CameraDialog


class _Chooser(QWidget):
    """A line of text, and a menu of ways to fill it."""

    def __init__(self, kind: str) -> None:
        super().__init__()
        self.line, button = QLineEdit(), QToolButton()
        self._menu = QMenu(button)
        button.setText("…")
        button.setMenu(self._menu)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.line)
        layout.addWidget(button)
        if kind == PATH_WIDGET:
            self._offer(tr("Choose a file…"), self._file)
            self._offer(
                tr("Choose a folder…"),
                lambda: QFileDialog.getExistingDirectory(self, "", self.line.text()),
            )
            return
        self.line.setPlaceholderText(tr("Read from the footage, or estimated"))
        self._offer(tr("Enter values…"), self._values)
        self._offer(tr("Choose a camera file or Gyroflow profile…"), self._file)
        self._menu.addSeparator()
        for name in presets():
            self._offer(name, name.__str__)

    def _offer(self, title: str, ask: Callable[[], str]) -> None:
        self._menu.addAction(title).triggered.connect(
            lambda: self.line.setText(ask() or self.line.text())
        )

    def _file(self) -> str:
        return str(QFileDialog.getOpenFileName(self, "", self.line.text())[0])

    def _values(self) -> str:
        dialog = CameraDialog(self.line.text(), self)
        return dialog.text() if dialog.exec() else ""


class ChooserWrapper(QgsAbstractProcessingParameterWidgetWrapper):
    """Processing's dialogs make this from a parameter's metadata.

    Going through the widget registry instead would detach the wrapper from its Python methods.
    """

    def __new__(cls, parameter: Any, dialog: Any, *place: int, kind: str) -> Any:
        if type(dialog).__name__ != "ModelerParametersDialog":
            return super().__new__(cls)
        # The modeler's own widget can also take a model input or another step's output.
        widget = QgsGui.processingGuiRegistry().createModelerParameterWidget(
            dialog.model, dialog.childId, parameter, dialog.context
        )
        widget.setDialog(dialog)
        return widget

    def __init__(self, parameter: Any, dialog: Any, *place: int, kind: str) -> None:
        super().__init__(parameter)
        self._kind = kind

    def createWidget(self) -> QWidget:
        self._chooser = _Chooser(self._kind)
        self._chooser.setToolTip(self.parameterDefinition().toolTip())
        self._chooser.line.textChanged.connect(lambda: self.widgetValueHasChanged.emit(self))
        return self._chooser

    def setWidgetValue(self, value: Any, context: Any) -> None:
        text = QgsProcessingParameters.parameterAsString(self.parameterDefinition(), value, context)
        self._chooser.line.setText(text)

    def widgetValue(self) -> str | None:
        return self._chooser.line.text() or None
