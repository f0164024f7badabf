"""What QGIS calls when it loads and unloads the plugin."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsApplication

from .bridge.translation import install_translation
from .processing_provider.provider import Provider


class RoadAssetMapperPlugin:
    def __init__(self, iface: Any) -> None:
        self._iface = iface
        self._provider: Provider | None = None
        self.window: Any = None
        self._translator = install_translation()

    def initProcessing(self) -> None:
        if self._provider is None:
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        from .ui.window import WindowParts

        self.initProcessing()
        self.window = WindowParts(self._iface)

    def unload(self) -> None:
        if self.window:
            self.window.remove()
        QgsApplication.processingRegistry().removeProvider("roadassets")
        self._provider = self.window = None
