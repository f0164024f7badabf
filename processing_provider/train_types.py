"""A classifier of sign types."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingParameterFileDestination

from ..bridge.translation import tr
from . import parameters
from .base import TRAINING, EngineAlgorithm


class TrainTypes(EngineAlgorithm):
    ID = "traintypes"
    GROUP = TRAINING
    JOB = "learning.train_types"
    NEEDS_TRAINING_TOOLS = True

    def displayName(self) -> str:
        return tr("Train sign types")

    def shortHelpString(self) -> str:
        return tr(
            "Trains the classifier that names each sign's type, starting from the shipped one. "
            "It learns the types of the faces that you give, and no others, so give a face for "
            "every type that you want named. A face's file is named like regulatory--stop-- "
            "g1.svg, in a subfolder named after its class.\n"
            "The dataset supplies backgrounds and real signs; where its class names are type "
            "names, those are learnt too."
        )

    def declare(self) -> list[Any]:
        faces = tr("A folder of SVG or PNG files.")
        return [
            parameters.file_or_folder("TEMPLATES", tr("Sign faces"), faces, optional=False),
            parameters.dataset(),
            parameters.number("MINUTES", tr("Training time (minutes)"), 30, 0.05, 10_000),
            QgsProcessingParameterFileDestination(
                "OUTPUT", tr("Type model"), "ONNX (*.onnx)", "TEMPORARY_OUTPUT"
            ),
        ]
