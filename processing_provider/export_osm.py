"""Signs with OpenStreetMap tags."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingParameterFileDestination

from ..bridge.translation import tr
from . import parameters
from .base import MEANING, EngineAlgorithm


class ExportOsm(EngineAlgorithm):
    ID = "exportosm"
    GROUP = MEANING
    JOB = "meaning.export_osm"

    def displayName(self) -> str:
        return tr("Export for OpenStreetMap")

    def shortHelpString(self) -> str:
        return tr(
            "Writes the signs as tagged nodes in an .osm file, to check in an editor such as "
            "JOSM. Nothing is uploaded, and the file is marked never to be. A country is needed, "
            "unless the inventory has one."
        )

    def declare(self) -> list[Any]:
        return [
            parameters.inventory(),
            parameters.country(),
            QgsProcessingParameterFileDestination(
                "OUTPUT", tr("OSM file"), "OpenStreetMap (*.osm)", "TEMPORARY_OUTPUT"
            ),
        ]
