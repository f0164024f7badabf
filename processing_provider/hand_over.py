"""Copies of an inventory for others."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingParameterBoolean, QgsProcessingParameterFolderDestination

from ..bridge.translation import tr
from . import parameters
from .base import ACCEPTANCE, EngineAlgorithm


class HandOver(EngineAlgorithm):
    ID = "handover"
    GROUP = ACCEPTANCE
    JOB = "accepting.hand_over"

    def displayName(self) -> str:
        return tr("Hand over")

    def shortHelpString(self) -> str:
        return tr(
            "Writes a folder with a copy of the inventory, its layers as CSV and Shapefile, and "
            "the survey summary. The log and fields.csv say whatever those formats could not "
            "hold.\n"
            "Whole frames show faces and number plates, so the copy holds only close-ups unless "
            "you ask for more."
        )

    def declare(self) -> list[Any]:
        return [
            parameters.inventory(),
            QgsProcessingParameterBoolean("WHOLE_FRAMES", tr("Include whole frames"), False),
            QgsProcessingParameterFolderDestination("OUTPUT", tr("Folder"), "TEMPORARY_OUTPUT"),
        ]
