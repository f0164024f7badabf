"""The main job."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingOutputNumber, QgsProcessingParameterCrs

from ..bridge.translation import tr
from . import parameters
from .inventory_output import InventoryAlgorithm


class MapSurvey(InventoryAlgorithm):
    ID = "mapsurvey"
    JOB = "mapping.survey"

    def displayName(self) -> str:
        return tr("Map survey")

    def shortHelpString(self) -> str:
        return tr(
            "Maps the traffic signs and road markings in the footage of a drive, and writes one "
            "GeoPackage that holds them with the pictures they came from.\n"
            "Choose front footage, rear footage or both. A front camera alone gives signs and "
            "markings. GoPros and most dashcams record their own GPS; for other cameras, give a "
            "GPS log.\n"
            "Afterwards, use Review assets on the toolbar to check each against its frame. Read "
            "the log's warnings: they list files and road that were left out.\n"
            "A run that was cancelled goes on where it stopped. Mapping onto an existing "
            "inventory adds the survey to it, as Update inventory does."
        )

    def declare(self) -> list[Any]:
        return [
            parameters.footage("FRONT", tr("Front footage")),
            parameters.footage("REAR", tr("Rear footage")),
            *parameters.gps_inputs(),
            parameters.camera("FRONT_CAMERA", tr("Front camera")),
            parameters.camera("REAR_CAMERA", tr("Rear camera")),
            *parameters.country_and_catalogue(),
            parameters.advanced(
                parameters.number(
                    "REAR_TIME_OFFSET", tr("Rear time offset, if it differs (s)"), None
                )
            ),
            parameters.advanced(parameters.spacing("FRONT_SPACING", tr("Front frame spacing (m)"))),
            parameters.advanced(parameters.spacing("REAR_SPACING", tr("Rear frame spacing (m)"))),
            *parameters.models(),
            parameters.scheduler(),
            parameters.advanced(
                QgsProcessingParameterCrs("CRS", tr("CRS of the result"), "EPSG:4326", True)
            ),
            *self.inventory_outputs(tr("Inventory")),
            QgsProcessingOutputNumber("SIGN_COUNT", tr("Number of signs")),
            QgsProcessingOutputNumber("MARKING_COUNT", tr("Number of markings")),
            QgsProcessingOutputNumber("LINE_COUNT", tr("Number of lines")),
        ]
