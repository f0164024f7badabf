"""The map tool that picks the asset, or else the frame, under the pointer."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsFeature, QgsGeometry, QgsPointXY, QgsVectorLayer
from qgis.gui import QgsMapCanvas, QgsMapToolIdentify
from qgis.PyQt.QtCore import Qt

from .records import is_asset_layer, shows_footage


class PickTool(QgsMapToolIdentify):
    def __init__(
        self, canvas: QgsMapCanvas, picked: Callable[[QgsVectorLayer, QgsFeature], None]
    ) -> None:
        super().__init__(canvas)
        self._picked = picked
        self._last: tuple[str, int] | None = None
        self.on_place: Callable[[QgsPointXY], None] | None = None  # takes the next click instead
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def canvasReleaseEvent(self, event: Any) -> None:
        if self.on_place:
            self.on_place(event.mapPoint())
            return
        for wanted in (is_asset_layer, shows_footage):
            layers = [layer for layer in self.canvas().layers() if wanted(layer)]
            if not layers:
                continue
            mode = QgsMapToolIdentify.IdentifyMode.TopDownAll
            hits = self.identify(event.pixelPoint().x(), event.pixelPoint().y(), layers, mode)
            if not hits:
                continue
            hits.sort(
                key=lambda hit: hit.mFeature.geometry().distance(self._click_in(hit.mLayer, event))
            )
            # Clicking again steps through the panels of one post.
            keys = [(hit.mLayer.id(), hit.mFeature.id()) for hit in hits]
            stepping = wanted is is_asset_layer and self._last in keys
            at = (keys.index(self._last) + 1) % len(keys) if stepping and self._last else 0
            self._last = keys[at]
            self._picked(hits[at].mLayer, hits[at].mFeature)
            return

    def _click_in(self, layer: QgsVectorLayer, event: Any) -> QgsGeometry:
        return QgsGeometry.fromPointXY(self.toLayerCoordinates(layer, event.mapPoint()))
