"""Evidence of parking rules beside the road."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingParameterBoolean, QgsProcessingParameterFile

from ..bridge.translation import tr
from ..core.common import schema
from . import parameters
from .base import MEANING, EngineAlgorithm, Values


class MapParking(EngineAlgorithm):
    ID = "mapparking"
    GROUP = MEANING
    JOB = "meaning.map_parking"
    SINKS = {"SEGMENTS": schema.PARKING, "KERBS": schema.KERBS, "METERS": schema.METERS}
    CRS_FROM = "ROADS"

    def displayName(self) -> str:
        return tr("Map parking evidence")

    def shortHelpString(self) -> str:
        return tr(
            "Looks through the footage of a survey for parking signs, painted kerbs and, if you "
            "wish, parking meters. Each side of each road segment gets the best score of each "
            "cue and a combined score. This is evidence that parking is regulated there, not the "
            "legal rule.\n"
            "The footage must still be where it was. Looking for meters is slow, and on first "
            "use downloads the training tools and a 170 MB model."
        )

    def needs_training_tools(self, values: Values) -> bool:
        own = values["METER_MODEL"].lower()
        return bool(own.endswith(".pt") or (values["USE_METERS"] and not own))

    def declare(self) -> list[Any]:
        own = tr("An Ultralytics model trained on COCO, instead of the download.")
        further = [
            parameters.helped(
                QgsProcessingParameterFile("METER_MODEL", tr("Meter model"), optional=True), own
            ),
            QgsProcessingParameterBoolean("USE_KERBS", tr("Read kerb paint"), True),
            parameters.number("LENGTH", tr("Segment length (m)"), 50, 10, 5000),
            parameters.number("SIGN_WEIGHT", tr("Weight of signs"), 1.0, 0, 1),
            parameters.number("METER_WEIGHT", tr("Weight of meters"), 0.6, 0, 1),
            parameters.number("KERB_WEIGHT", tr("Weight of kerb paint"), 0.4, 0, 1),
            parameters.number(
                "THRESHOLD", tr("Least score that counts as evidence"), 0.15, 0.01, 1
            ),
        ]
        return [
            parameters.inventory(),
            parameters.source("ROADS", tr("Road lines (the track, if none)"), optional=True),
            parameters.field("ROAD_ID", tr("Road id field"), "ROADS"),
            QgsProcessingParameterBoolean("USE_METERS", tr("Look for parking meters"), False),
            *map(parameters.advanced, further),
            parameters.sink("SEGMENTS", tr("Parking evidence"), schema.PARKING),
            parameters.sink("KERBS", tr("Kerb paint"), schema.KERBS),
            parameters.sink("METERS", tr("Parking meters"), schema.METERS),
        ]
