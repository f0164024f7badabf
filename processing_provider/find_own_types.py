"""Types of your own, without training."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingParameterString

from ..bridge.translation import tr
from ..core.common import schema
from . import parameters
from .base import MEANING, EngineAlgorithm


class FindOwnTypes(EngineAlgorithm):
    ID = "findowntypes"
    GROUP = MEANING
    JOB = "meaning.find_own_types"
    SINKS = {"MATCHES": schema.LIKENESSES}
    INVENTORY_OUTPUT = "RELABELLED"
    NEEDS_TRAINING_TOOLS = True

    def displayName(self) -> str:
        return tr("Find signs by example")

    def shortHelpString(self) -> str:
        return tr(
            "Finds the signs in an inventory that look like your examples, or that fit a "
            "description in English. About ten pictures, each cut to the sign, work far better "
            "than a description. For several types, put each in a subfolder with the type's "
            "name.\n"
            "Look through the matches first. If you also write the relabelled inventory, "
            "unreviewed matches get the type, as one decision that can be undone.\n"
            "On first use this downloads the training tools and a 1.5 GB model, SigLIP 2."
        )

    def declare(self) -> list[Any]:
        least = parameters.number("LEAST_LIKENESS", tr("Least likeness (0 to 1)"), None, 0, 2)
        return [
            parameters.inventory(),
            QgsProcessingParameterString("TYPE", tr("Name of the type"), optional=True),
            parameters.file_or_folder("EXAMPLES", tr("Example pictures"), tr("A folder.")),
            QgsProcessingParameterString("DESCRIPTION", tr("Description"), optional=True),
            parameters.advanced(least),
            parameters.sink("MATCHES", tr("Matches"), schema.LIKENESSES),
            parameters.file_output(
                "RELABELLED", tr("Relabelled inventory"), "GeoPackage (*.gpkg)", usual=False
            ),
        ]
