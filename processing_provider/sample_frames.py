"""Step 2: a track to the frames to look at."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingParameterFolderDestination

from ..bridge.translation import tr
from ..core.common import schema
from . import parameters
from .base import STEPS, EngineAlgorithm


class SampleFrames(EngineAlgorithm):
    ID = "sampleframes"
    GROUP = STEPS
    JOB = "mapping.sample"
    SINKS = {"FRAMES": schema.FRAMES}
    CRS_FROM = "TRACK"

    def displayName(self) -> str:
        return tr("Sample frames")

    def shortHelpString(self) -> str:
        return tr(
            "Chooses frames along a track by distance driven, so that a stop gives no repeats and "
            "fast driving no gaps. The log gives the spacing achieved, and any road without GPS."
        )

    def declare(self) -> list[Any]:
        return [
            parameters.source("TRACK", tr("Track")),
            parameters.spacing("SPACING", tr("Spacing (m)")),
            parameters.advanced(
                parameters.number(
                    "INTERVAL", tr("Fixed interval instead of a spacing (s)"), None, 0.01, 3600
                )
            ),
            parameters.sink("FRAMES", tr("Frames"), schema.FRAMES),
            QgsProcessingParameterFolderDestination(
                "PHOTOS", tr("Frames as geotagged photos"), optional=True, createByDefault=False
            ),
        ]
