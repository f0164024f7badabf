"""Scores models on a labelled set."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFile,
    QgsProcessingParameterMultipleLayers,
)

from ..bridge.translation import tr
from . import parameters
from .base import TRAINING, EngineAlgorithm


class Evaluate(EngineAlgorithm):
    ID = "evaluate"
    GROUP = TRAINING
    JOB = "learning.judge"

    def displayName(self) -> str:
        return tr("Evaluate")

    def shortHelpString(self) -> str:
        return tr(
            "Scores one or several models on labelled pictures, through the same code that maps "
            "surveys. The report has figures per class and for every sign by size, curves, a "
            "confusion matrix and the worst errors. If data.yaml lists labelled_families, only "
            "those classes count. Another detector is scored from its predictions, under "
            "Advanced. The numeric outputs are those of your first model, or else of the "
            "predictions."
        )

    def declare(self) -> list[Any]:
        return [
            parameters.dataset(),
            parameters.kind(),
            QgsProcessingParameterMultipleLayers(
                "MODELS",
                tr("Models (the shipped one, if none)"),
                Qgis.ProcessingSourceType.File,
                optional=True,
            ),
            QgsProcessingParameterBoolean("SHIPPED", tr("Compare with the shipped model"), False),
            *self._predictions(),
            parameters.camera("CAMERA", tr("Camera, for markings")),
            parameters.advanced(parameters.choice("SPLIT", tr("Split"), ["val", "test", "train"])),
            parameters.advanced(
                parameters.number("SMALLEST", tr("Smallest label that counts (px)"), 0, 0, 1000)
            ),
            parameters.file_output("REPORT", tr("Report"), "HTML (*.html)"),
            *(
                QgsProcessingOutputNumber(name, name)
                for name in ("PRECISION", "RECALL", "F1", "MAP50", "MAP50_95")
            ),
            QgsProcessingOutputNumber("ANY_PRECISION", tr("Precision, whatever the class")),
            QgsProcessingOutputNumber("ANY_RECALL", tr("Recall, whatever the class")),
        ]

    def _predictions(self) -> list[Any]:
        files = {
            "PREDICTIONS": tr("Another detector's predictions (COCO JSON)"),
            "PREDICTION_NAMES": tr("COCO file that lists their pictures and classes"),
        }
        title = tr("Least score of a prediction that counts")
        declared = [
            *(
                QgsProcessingParameterFile(name, text, optional=True, fileFilter="JSON (*.json)")
                for name, text in files.items()
            ),
            parameters.number("PREDICTION_THRESHOLD", title, 0.5, 0, 1),
        ]
        return [parameters.advanced(parameter) for parameter in declared]
