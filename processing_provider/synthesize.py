"""Training pictures with pasted signs or drawn markings."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingParameterFolderDestination

from ..bridge.translation import tr
from . import parameters
from .base import TRAINING, EngineAlgorithm


class Synthesize(EngineAlgorithm):
    ID = "synthesize"
    GROUP = TRAINING
    JOB = "learning.make_scenes"

    def displayName(self) -> str:
        return tr("Synthesize")

    def shortHelpString(self) -> str:
        return tr(
            "Makes a training dataset by pasting sign faces or drawing markings on real "
            "photographs, with varied size, perspective, light, blur, wear, shadow and occlusion. "
            "Rare classes are drawn as often as common ones. Your labelled pictures, if you give "
            "some, are mixed in."
        )

    def declare(self) -> list[Any]:
        return [
            parameters.kind(),
            parameters.file_or_folder(
                "BACKGROUNDS",
                tr("Background photographs"),
                tr("A folder of road photographs that show no asset of this kind."),
            ),
            parameters.file_or_folder(
                "TEMPLATES",
                tr("Sign templates"),
                tr("A folder of SVG or PNG faces, with a subfolder for each class."),
            ),
            parameters.dataset(optional=True),
            parameters.number("COUNT", tr("Number of pictures"), 5000, 2, 1_000_000, whole=True),
            parameters.advanced(parameters.number("SEED", tr("Random seed"), 0, 0, whole=True)),
            QgsProcessingParameterFolderDestination("OUTPUT", tr("Dataset"), "TEMPORARY_OUTPUT"),
        ]
