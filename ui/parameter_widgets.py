"""Widgets for the Processing dialogs: a file or folder, and a camera."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsProcessingParameters
from qgis.gui import (
    QgsAbstractProcessingParameterWidgetWrapper,
    QgsProcessingParameterWidgetFactoryInterface,
)
from qgis.PyQt import sip
from qgis.PyQt.QtWidgets import QFileDialog, QHBoxLayout, QLineEdit, QMenu, QToolButton, QWidget

from ..core.camera.settings import presets
from ..processing_provider.parameters import CAMERA_WIDGET, PATH_WIDGET
from .camera_dialog import CameraDialog
from .translation import tr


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


class _Wrapper(QgsAbstractProcessingParameterWidgetWrapper):
    def createWidget(self) -> QWidget:
        self._chooser = _Chooser(
            self.parameterDefinition().metadata()["widget_wrapper"]["widget_type"]
        )
        self._chooser.setToolTip(self.parameterDefinition().toolTip())
        self._chooser.line.textChanged.connect(lambda: self.widgetValueHasChanged.emit(self))
        return self._chooser

    def setWidgetValue(self, value: Any, context: Any) -> None:
        text = QgsProcessingParameters.parameterAsString(self.parameterDefinition(), value, context)
        self._chooser.line.setText(text)

    def widgetValue(self) -> str | None:
        return self._chooser.line.text() or None


class _Factory(QgsProcessingParameterWidgetFactoryInterface):
    def __init__(self, kind: str) -> None:
        super().__init__()
        self._kind = kind
        # QGIS loses a wrapper's Python half unless Python holds on to it.
        self._wrappers: list[_Wrapper] = []

    def parameterType(self) -> str:
        return self._kind

    def createWidgetWrapper(self, parameter: Any, dialog_type: Any) -> _Wrapper:
        self._wrappers = [w for w in self._wrappers if not sip.isdeleted(w)]
        self._wrappers.append(_Wrapper(parameter, dialog_type))
        return self._wrappers[-1]

    def compatibleParameterTypes(self) -> list[str]:
        return ["string", "file"]

    def compatibleOutputTypes(self) -> list[str]:
        return ["outputString", "outputFile", "outputFolder"]


def widget_factories() -> list[_Factory]:
    return [_Factory(PATH_WIDGET), _Factory(CAMERA_WIDGET)]
