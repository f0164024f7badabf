"""Legends, rules and condition screening."""

from __future__ import annotations

from typing import Any

from ..bridge.translation import tr
from . import parameters
from .base import MEANING
from .inventory_output import InventoryAlgorithm


class DescribeAssets(InventoryAlgorithm):
    ID = "describeassets"
    GROUP = MEANING
    JOB = "meaning.describe"

    def displayName(self) -> str:
        return tr("Describe assets")

    def shortHelpString(self) -> str:
        return tr(
            "Reads legends and plates from the close-ups in an inventory, states each rule, and "
            "screens condition. Map survey does this already; run it again to set a country, to "
            "use your own catalogue, or for records added in review. What people have entered is "
            "kept.\n"
            "Screening ranks assets for inspection. It does not measure retroreflectivity."
        )

    def declare(self) -> list[Any]:
        return [
            parameters.inventory(),
            *parameters.country_and_catalogue(),
            parameters.type_model(),
            *self.inventory_outputs(tr("Described inventory")),
        ]
