"""Everything that the plugin adds to QGIS's window."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import Qgis, QgsApplication
from qgis.PyQt import sip
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction

from ..bridge.translation import tr
from ..core.common.locations import RESOURCES, cache_folder
from .engine_task import EngineTask

_MENU = "&Road Asset Mapper"


class WindowParts:
    def __init__(self, iface: Any) -> None:
        self._iface = iface
        self.review: Any = None  # built on first use, so that QGIS starts no slower
        self._task: EngineTask | None = None
        self._dialogs: list[Any] = []
        self.actions = [
            self._action(tr("Map survey…"), lambda: self._open_survey({}), "icon.svg"),
            self._action(tr("Review assets"), self._start_review, "show_asset.svg"),
            self._action(tr("Try a sample drive…"), self._render_sample),
            self._action(tr("Engine…"), self._open_engine),
        ]
        self.actions[1].setCheckable(True)

    def remove(self) -> None:
        for action in self.actions:
            self._iface.removePluginMenu(_MENU, action)
            self._iface.removeToolBarIcon(action)
            action.deleteLater()
        if self._task:
            self._task.abandon()
        for dialog in self._dialogs:
            if not sip.isdeleted(dialog):
                dialog.close()
        if self.review:
            self.review.remove()

    def _action(self, title: str, run: Callable[[], None], icon: str = "") -> QAction:
        action = QAction(
            QIcon(str(RESOURCES / icon)) if icon else QIcon(), title, self._iface.mainWindow()
        )
        action.triggered.connect(lambda: run())
        self._iface.addPluginToMenu(_MENU, action)
        if icon:
            self._iface.addToolBarIcon(action)
        return action

    def _start_review(self) -> None:
        from .review.tool import ReviewTool

        self.review = self.review or ReviewTool(self._iface, self.actions[1])
        self.review.start()
        self.actions[1].setChecked(True)

    def _open_survey(self, parameters: dict[str, Any]) -> None:
        import processing

        self._show(processing.createAlgorithmDialog("roadassets:mapsurvey", parameters))

    def _open_engine(self) -> None:
        from .engine_dialog import EngineDialog

        self._show(EngineDialog(self._iface.mainWindow()))

    def _show(self, dialog: Any) -> None:
        self._dialogs = [*(d for d in self._dialogs if not sip.isdeleted(d)), dialog]
        dialog.show()

    def _render_sample(self) -> None:
        def failed(message: str) -> None:
            self._iface.messageBar().pushMessage(
                "Road Asset Mapper", message, Qgis.MessageLevel.Critical, 0
            )

        if self._task is None or sip.isdeleted(self._task):
            values = {"folder": cache_folder() / "sample"}
            self._task = EngineTask(
                tr("Rendering a sample drive"),
                "mapping.sample_drive",
                values,
                self._open_survey,
                failed,
            )
            QgsApplication.taskManager().addTask(self._task)
