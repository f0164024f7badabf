"""One page about a survey."""

from __future__ import annotations

from typing import Any

from ..bridge.translation import tr
from . import parameters
from .base import ACCEPTANCE, EngineAlgorithm


class SurveySummary(EngineAlgorithm):
    ID = "surveysummary"
    GROUP = ACCEPTANCE
    JOB = "accepting.summarise"

    def displayName(self) -> str:
        return tr("Summarise survey")

    def shortHelpString(self) -> str:
        return tr(
            "Writes a report of the road covered, the gaps, the counts by class and how far the "
            "review has come. It holds close-ups only, never whole frames."
        )

    def declare(self) -> list[Any]:
        titles = {
            "KM": tr("Road covered (km)"),
            "GAPS": tr("Gaps"),
            "REVIEWED": tr("Share reviewed"),
        }
        return [
            parameters.inventory(),
            parameters.file_output("REPORT", tr("Report"), "HTML (*.html)"),
            *parameters.numbers(titles),
        ]
