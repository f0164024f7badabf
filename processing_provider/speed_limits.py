"""From speed signs to stretches of road."""

from __future__ import annotations

from typing import Any

from ..bridge.translation import tr
from ..core.common import schema
from . import parameters
from .base import MEANING, EngineAlgorithm


class SpeedLimits(EngineAlgorithm):
    ID = "speedlimits"
    GROUP = MEANING
    JOB = "meaning.map_speed_limits"
    SINKS = {"OUTPUT": schema.SPEED_LIMITS}

    def displayName(self) -> str:
        return tr("Map speed limits")

    def shortHelpString(self) -> str:
        return tr(
            "Cuts the driven route into stretches, each with the limit that was signed for the "
            "direction driven. A limit ends at the next sign, where the vehicle turned off, or "
            "after the longest distance. Limits that only the law sets are not filled in, and "
            "junctions that were driven straight through are not known."
        )

    def declare(self) -> list[Any]:
        longest = parameters.number(
            "LONGEST", tr("Longest that one sign holds (m)"), 2000, 10, 100_000
        )
        return [
            parameters.inventory(),
            parameters.advanced(longest),
            parameters.sink("OUTPUT", tr("Speed limits"), schema.SPEED_LIMITS),
        ]
