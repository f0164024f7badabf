"""Merges a new survey into an inventory."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingOutputNumber

from ..bridge.translation import tr
from . import parameters
from .inventory_output import InventoryAlgorithm


class UpdateInventory(InventoryAlgorithm):
    ID = "updateinventory"
    JOB = "mapping.update"

    def displayName(self) -> str:
        return tr("Update inventory")

    def shortHelpString(self) -> str:
        return tr(
            "Merges a new survey into an existing inventory. Both come from Map survey. Ids, "
            "decisions, your edits and your own fields are kept. The result is a copy, unless you "
            "choose the existing inventory as the output.\n"
            "The status field then tells which assets are new, seen again or changed, which were "
            "not seen although a later drive passed them in view, and which none drove past. "
            "Accept or dismiss the changed and missing ones in Review assets."
        )

    def declare(self) -> list[Any]:
        return [
            parameters.inventory("INVENTORY", tr("Existing inventory")),
            parameters.inventory("SURVEY", tr("New survey")),
            *self.inventory_outputs(tr("Updated inventory")),
            QgsProcessingOutputNumber("NEW", tr("New assets")),
            QgsProcessingOutputNumber("CHANGED", tr("Changed assets")),
            QgsProcessingOutputNumber("NOT_SEEN", tr("Assets not seen again")),
        ]
