"""Where the engine's Python and packages come from, and a report for whoever helps."""

from __future__ import annotations

from typing import Any

from qgis.core import Qgis, QgsApplication, QgsSettings
from qgis.gui import QgsFileWidget
from qgis.PyQt.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QPlainTextEdit,
    QProgressBar,
    QWidget,
)

from ..bridge import environment
from ..bridge.diagnostics import diagnostics
from ..bridge.set_up import EXIFTOOL_SETTING, PYTHON_SETTING, WHEELS_SETTING, proxy_variables
from ..bridge.translation import tr
from .engine_task import EngineTask


class EngineDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Road Asset Mapper engine"))
        self.resize(640, 480)
        form = QFormLayout(self)
        for key, title, mode in (
            (PYTHON_SETTING, tr("Python 3.11 or later"), QgsFileWidget.StorageMode.GetFile),
            (EXIFTOOL_SETTING, tr("ExifTool"), QgsFileWidget.StorageMode.GetFile),
            (
                WHEELS_SETTING,
                tr("Offline folder of wheels"),
                QgsFileWidget.StorageMode.GetDirectory,
            ),
        ):
            chooser = QgsFileWidget()
            chooser.setStorageMode(mode)
            chooser.setFilePath(QgsSettings().value(key, ""))
            chooser.lineEdit().setPlaceholderText(tr("Usually left empty"))
            chooser.fileChanged.connect(lambda path, key=key: QgsSettings().setValue(key, path))
            form.addRow(title, chooser)
        self.report, self._bar = QPlainTextEdit(), QProgressBar()
        self.report.setReadOnly(True)
        self._bar.hide()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        role = QDialogButtonBox.ButtonRole.ActionRole
        self.set_up_button = buttons.addButton(tr("Set up now"), role)
        self.set_up_button.clicked.connect(lambda: self._set_up())
        buttons.addButton(tr("Remove the engine"), role).clicked.connect(lambda: self._remove())
        buttons.addButton(tr("Diagnostics"), role).clicked.connect(lambda: self.diagnose())
        for part in (self.report, self._bar, buttons):
            form.addRow(part)
        self._task: EngineTask | None = None
        self.finished.connect(lambda: self._task and self._task.abandon())
        ready = environment.is_ready(environment.ENGINE)
        self.report.setPlainText(
            tr("The engine is set up.") if ready else tr("The engine is not set up yet.")
        )

    def diagnose(self) -> None:
        facts = {"QGIS": Qgis.version(), "Proxy from QGIS": bool(proxy_variables())}
        facts["Wheels"] = QgsSettings().value(WHEELS_SETTING, "")
        self.report.setPlainText(diagnostics(facts, QgsSettings().value(EXIFTOOL_SETTING, "")))

    def _set_up(self) -> None:
        def finished(text: str) -> None:
            self._task = None
            self._bar.hide()
            self.set_up_button.setEnabled(True)
            self.report.setPlainText(text)

        def done(_: Any) -> None:
            finished(tr("The engine is set up."))

        self._task = EngineTask(tr("Setting up the engine"), "", {}, done, finished)
        self._task.progressChanged.connect(lambda percent: self._bar.setValue(round(percent)))
        self._bar.show()
        self.set_up_button.setEnabled(False)
        self.report.setPlainText(tr("Downloading and installing. This takes a few minutes."))
        QgsApplication.taskManager().addTask(self._task)

    def _remove(self) -> None:
        if self._task is None:
            environment.remove()
            self.report.setPlainText(
                tr("The engine was removed. It is set up again when it is needed.")
            )
