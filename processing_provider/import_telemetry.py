"""Step 1: footage or a log to a track."""

from __future__ import annotations

from typing import Any

from ..bridge.translation import tr
from ..core.common import schema
from . import parameters
from .base import STEPS, EngineAlgorithm


class ImportTelemetry(EngineAlgorithm):
    ID = "importtelemetry"
    GROUP = STEPS
    JOB = "mapping.import_telemetry"
    SINKS = {"TRACK": schema.TRACK}

    def displayName(self) -> str:
        return tr("Import telemetry")

    def shortHelpString(self) -> str:
        return tr(
            "Reads the GPS of footage, or a GPS log alone, and gives a point for each good fix. "
            "Fixes without lock, wild jumps and repeated times are dropped, and counted in the "
            "log."
        )

    def declare(self) -> list[Any]:
        return [
            parameters.footage("INPUT", tr("Footage, or a GPS log alone"), optional=False),
            *parameters.gps_inputs(),
            parameters.choice("POSITION", tr("Camera position"), [schema.FRONT, schema.REAR]),
            parameters.sink("TRACK", tr("Track"), schema.TRACK),
            parameters.file_output("GPX", tr("Track as GPX"), "GPX (*.gpx)", usual=False),
            parameters.file_output("CSV", tr("Track as CSV"), "CSV (*.csv)", usual=False),
        ]
