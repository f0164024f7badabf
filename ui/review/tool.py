"""The dock with its map tool, tied into QGIS's window."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProject
from qgis.PyQt.QtCore import Qt

from .decisions import Decisions
from .dock import AssetDock
from .session import Session

_WIDTH_PX = 420


class ReviewTool:
    def __init__(self, iface: Any, action: Any) -> None:
        self._iface, self._canvas = iface, iface.mapCanvas()
        self.dock = AssetDock(self._canvas, iface.mainWindow())
        iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock)
        iface.mainWindow().resizeDocks([self.dock], [_WIDTH_PX], Qt.Orientation.Horizontal)
        self.session = Session(self._canvas, self.dock)
        self._decisions = Decisions(self.session)
        self._decisions.tool.setAction(action)
        self._links = (
            (self._canvas.selectionChanged, self._decisions.follow_selection),
            (QgsProject.instance().layersWillBeRemoved, self._let_go),
            (self.dock.closed, self._let_go),
        )
        for signal, slot in self._links:
            signal.connect(slot)

    def start(self) -> None:
        self._canvas.setMapTool(self._decisions.tool)
        self.dock.setUserVisible(True)
        self.dock.setFocus()

    def remove(self) -> None:
        for signal, slot in self._links:
            signal.disconnect(slot)
        self._let_go()
        self._canvas.unsetMapTool(self._decisions.tool)
        self._decisions.tool.deleteLater()
        self.dock.viewer.close_down()
        self._iface.removeDockWidget(self.dock)
        self.dock.deleteLater()

    def _let_go(self, *_: Any) -> None:
        """So that the dock holds no file open and leaves nothing on the map."""
        self._decisions.cancel()
        self.session.clear()
