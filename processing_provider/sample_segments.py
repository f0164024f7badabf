"""Where a field crew collects the ground truth."""

from __future__ import annotations

from typing import Any

from ..bridge.translation import tr
from ..core.common import schema
from . import parameters
from .base import ACCEPTANCE, EngineAlgorithm


class SampleSegments(EngineAlgorithm):
    ID = "samplesegments"
    GROUP = ACCEPTANCE
    JOB = "accepting.sample_segments"
    SINKS = {"SEGMENTS": schema.SEGMENTS}
    CRS_FROM = "TRACK"

    def displayName(self) -> str:
        return tr("Choose sample segments")

    def shortHelpString(self) -> str:
        return tr(
            "Cuts the driven roads into segments and draws some at random, for a field crew to "
            "survey. A road that was driven twice counts once. The same seed gives the same "
            "segments.\n"
            "Each stratum gets its share by length, and at least one segment. Strata are the "
            "speeds driven, or the values of a field in your own road or district layer."
        )

    def declare(self) -> list[Any]:
        return [
            parameters.source("TRACK", tr("Track or frames")),
            parameters.number("COUNT", tr("Number of segments"), 20, 1, 100_000, whole=True),
            parameters.number("LENGTH", tr("Segment length (m)"), 200, 20, 20_000),
            parameters.source("STRATA", tr("Roads or districts, as strata"), optional=True),
            parameters.field("STRATUM_FIELD", tr("Their field"), "STRATA"),
            parameters.number("SEED", tr("Seed"), 1, 0, whole=True),
            parameters.sink("SEGMENTS", tr("Sample segments"), schema.SEGMENTS),
        ]
