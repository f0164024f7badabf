"""The base of algorithms whose result is a whole inventory."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingOutputVectorLayer,
    QgsProcessingParameterFileDestination,
)

from ..core.common.progress import Progress
from .base import SURVEY, EngineAlgorithm, Values
from .loading import INVENTORY_LAYERS, layer_address, load_on_completion


class InventoryAlgorithm(EngineAlgorithm):
    GROUP = SURVEY
    INVENTORY_OUTPUT = "OUTPUT"

    def inventory_outputs(self, title: str) -> list[Any]:
        return [
            QgsProcessingParameterFileDestination(
                "OUTPUT", title, "GeoPackage (*.gpkg)", "TEMPORARY_OUTPUT"
            ),
            *(
                QgsProcessingOutputVectorLayer(name.upper(), name.capitalize())
                for name in INVENTORY_LAYERS
            ),
        ]

    def final_name(self, target: Path) -> Path:
        return (
            target if target.suffix.lower() == ".gpkg" else target.with_name(f"{target.name}.gpkg")
        )

    def deliver(
        self,
        name: str,
        draft: Path,
        target: Path,
        context: QgsProcessingContext,
        progress: Progress,
    ) -> Values:
        results = super().deliver(name, draft, target, context, progress)
        if context.project():
            load_on_completion(context, target)
        return results | {layer.upper(): layer_address(target, layer) for layer in INVENTORY_LAYERS}
