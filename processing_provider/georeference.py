"""Step 4: detections to assets."""

from __future__ import annotations

from typing import Any

from ..bridge.translation import tr
from ..core.common import schema
from . import parameters
from .base import STEPS, EngineAlgorithm


class Georeference(EngineAlgorithm):
    ID = "georeference"
    GROUP = STEPS
    JOB = "mapping.locate"
    SINKS = {
        "SIGNS": schema.SIGNS,
        "SUPPORTS": schema.SUPPORTS,
        "MARKINGS": schema.MARKINGS,
        "LINES": schema.LINES,
        "UNLOCATED": schema.UNLOCATED,
        "TRACED": schema.DETECTIONS,
    }
    CRS_FROM = "FRAMES"

    def displayName(self) -> str:
        return tr("Georeference")

    def shortHelpString(self) -> str:
        return tr(
            "Places each sign by triangulating its views, lays markings and lines on the road, and "
            "merges repeats into one record. What cannot be placed goes to Unlocated, with the "
            "reason. Give the same camera as for Detect assets. No pictures are needed."
        )

    def declare(self) -> list[Any]:
        return [
            parameters.source("FRAMES", tr("Frames")),
            parameters.source("DETECTIONS", tr("Detections")),
            parameters.camera("CAMERA", tr("Camera")),
            *parameters.country_and_catalogue(),
            parameters.sink("SIGNS", tr("Signs"), schema.SIGNS),
            parameters.sink("SUPPORTS", tr("Supports"), schema.SUPPORTS),
            parameters.sink("MARKINGS", tr("Markings"), schema.MARKINGS),
            parameters.sink("LINES", tr("Lines"), schema.LINES),
            parameters.sink("UNLOCATED", tr("Unlocated"), schema.UNLOCATED),
            parameters.sink(
                "TRACED", tr("Detections with their assets"), schema.DETECTIONS, usual=False
            ),
        ]
