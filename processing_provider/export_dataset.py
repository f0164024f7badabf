"""Frames and draft labels for a labelling tool."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingParameterBoolean, QgsProcessingParameterFolderDestination

from ..bridge.translation import tr
from . import parameters
from .base import TRAINING, EngineAlgorithm


class ExportDataset(EngineAlgorithm):
    ID = "exportdataset"
    GROUP = TRAINING
    JOB = "learning.export"

    def displayName(self) -> str:
        return tr("Export dataset")

    def shortHelpString(self) -> str:
        return tr(
            "Writes frames in YOLO layout, with detections as draft labels for you to correct in "
            "a labelling tool. Whole stretches of road go to validation, and no training frame is "
            "within 60 m of a validation frame. The log gives the labels per class.\n"
            "Detections of an inventory follow its review: corrected classes and added assets "
            "become labels, and rejected records do not."
        )

    def declare(self) -> list[Any]:
        return [
            parameters.source("FRAMES", tr("Frames")),
            parameters.source("DETECTIONS", tr("Detections, as draft labels"), optional=True),
            parameters.kind(),
            QgsProcessingParameterBoolean(
                "REVIEWED_ONLY", tr("Only frames in which every asset is reviewed"), False
            ),
            parameters.number("SPACING", tr("Least distance between pictures (m)"), 10, 0, 1000),
            parameters.advanced(
                parameters.number("VAL_PERCENT", tr("Share for validation (%)"), 20, 1, 50)
            ),
            QgsProcessingParameterFolderDestination("OUTPUT", tr("Dataset"), "TEMPORARY_OUTPUT"),
        ]
