"""Step 3: frames to detections."""

from __future__ import annotations

from typing import Any

from ..bridge.translation import tr
from ..core.common import schema
from . import parameters
from .base import STEPS, EngineAlgorithm


class DetectAssets(EngineAlgorithm):
    ID = "detectassets"
    GROUP = STEPS
    JOB = "mapping.detect_assets"
    SINKS = {"DETECTIONS": schema.DETECTIONS}

    def displayName(self) -> str:
        return tr("Detect assets")

    def shortHelpString(self) -> str:
        return tr(
            "Finds signs and markings in each frame. Any table with the fields frame_id and "
            "source (and video_s for video) will do. The camera's mounting angles and height are "
            "measured from the footage where they are not given."
        )

    def declare(self) -> list[Any]:
        return [
            parameters.source("FRAMES", tr("Frames")),
            parameters.camera("CAMERA", tr("Camera")),
            *parameters.country_and_catalogue(),
            *parameters.models(),
            parameters.scheduler(),
            parameters.sink("DETECTIONS", tr("Detections"), schema.DETECTIONS),
        ]
