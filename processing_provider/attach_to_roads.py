"""Assets on the agency's own road layer."""

from __future__ import annotations

from typing import Any

from ..bridge.translation import tr
from ..core.common import schema
from . import parameters
from .base import ACCEPTANCE, EngineAlgorithm


class AttachToRoads(EngineAlgorithm):
    ID = "attachtoroads"
    GROUP = ACCEPTANCE
    JOB = "accepting.attach_to_roads"
    SINKS = {"OUTPUT": schema.ON_ROAD}
    CRS_FROM = JOINS_TO = "ASSETS"

    def displayName(self) -> str:
        return tr("Attach assets to roads")

    def shortHelpString(self) -> str:
        return tr(
            "Copies the assets, and adds the id of their road, the chainage, the side and the "
            "offset. Chainage runs the way each line is drawn. At a junction, a sign goes to the "
            "road whose traffic it faces."
        )

    def declare(self) -> list[Any]:
        return [
            parameters.source("ASSETS", tr("Signs or markings")),
            parameters.source("ROADS", tr("Road lines")),
            parameters.field("ROAD_ID", tr("Road id field"), "ROADS", optional=False),
            parameters.field(
                "START_CHAINAGE", tr("Field with each line's first chainage (m)"), "ROADS"
            ),
            parameters.number("DISTANCE", tr("Furthest from the line (m)"), 25, 0.1, 1000),
            parameters.sink("OUTPUT", tr("Assets on roads"), schema.ON_ROAD),
        ]
