"""An inventory against independent ground truth."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingOutputBoolean

from ..bridge.translation import tr
from ..core.common import schema
from . import parameters
from .base import ACCEPTANCE, EngineAlgorithm


class AssessAccuracy(EngineAlgorithm):
    ID = "assessaccuracy"
    GROUP = ACCEPTANCE
    JOB = "accepting.assess_accuracy"
    SINKS = {"MATCHED": schema.MATCHED, "MISSED": schema.MISSED, "FALSE": schema.FALSE}
    CRS_FROM = "INVENTORY"

    def displayName(self) -> str:
        return tr("Assess accuracy")

    def shortHelpString(self) -> str:
        return tr(
            "Compares signs or markings with ground truth that was collected independently. "
            "Records and true assets are matched one to one by distance and facing. Class is "
            "scored, not matched on. Rejected records are left out.\n"
            "Fields named class, facing, type and legend are used where they exist; choose "
            "others under Advanced. If the ground truth covers only sample segments, give those, "
            "or every record elsewhere counts as false.\n"
            "To see how well two field surveys agree, give one as the inventory and read "
            "Agreement."
        )

    def declare(self) -> list[Any]:
        roles = {
            "CLASS": tr("Class"),
            "FACING": tr("Facing"),
            "TYPE": tr("Type"),
            "LEGEND": tr("Legend"),
        }
        layers = {"INVENTORY": tr("inventory"), "TRUTH": tr("ground truth")}
        shares = {
            "MIN_RECALL": tr("Required recall (0 to 1)"),
            "MIN_PRECISION": tr("Required precision (0 to 1)"),
            "MIN_CLASS_ACCURACY": tr("Required class accuracy (0 to 1)"),
            "MIN_LEGEND_RATE": tr("Required legend read rate (0 to 1)"),
            "MAX_DUPLICATE_RATE": tr("Allowed duplicate rate (0 to 1)"),
        }
        further = [
            parameters.source("UNLOCATED", tr("Unlocated sightings, to count"), optional=True),
            parameters.number("CORRIDOR", tr("Counted beside a segment (m)"), 20, 0, 1000),
            parameters.number("LENGTH_KM", tr("Length surveyed, without segments (km)"), None, 0),
            *(
                parameters.field(
                    f"{layer}_{role}", tr("{} field of the {}").format(title, of), layer
                )
                for layer, of in layers.items()
                for role, title in roles.items()
            ),
            *(
                parameters.field(
                    f"{layer}_GROUPS",
                    tr("Break down by fields of the {}").format(of),
                    layer,
                    several=True,
                )
                for layer, of in layers.items()
            ),
            *(parameters.number(name, title, None, 0, 1) for name, title in shares.items()),
            parameters.number("MAX_MEDIAN_ERROR", tr("Allowed median error (m)"), None, 0),
            parameters.number("MAX_P95_ERROR", tr("Allowed 95th percentile of error (m)"), None, 0),
        ]
        return [
            parameters.source("INVENTORY", tr("Inventory layer")),
            parameters.source("TRUTH", tr("Ground truth")),
            parameters.number("RADIUS", tr("Match radius (m)"), 5, 0.01, 500),
            parameters.number("FACING_TOLERANCE", tr("Facing tolerance (°)"), 45, 0, 180),
            parameters.source("SEGMENTS", tr("Sample segments (lines or areas)"), optional=True),
            *map(parameters.advanced, further),
            parameters.file_output("REPORT", tr("Report"), "HTML (*.html)"),
            parameters.sink("MATCHED", tr("Matched"), schema.MATCHED),
            parameters.sink("MISSED", tr("Missed"), schema.MISSED),
            parameters.sink("FALSE", tr("False"), schema.FALSE),
            QgsProcessingOutputBoolean("PASSED", tr("Every requirement is met")),
            *parameters.numbers(
                {
                    "RECALL": tr("Recall"),
                    "PRECISION": tr("Precision"),
                    "CLASS_ACCURACY": tr("Class accuracy"),
                    "TYPE_ACCURACY": tr("Type accuracy"),
                    "LEGEND_RATE": tr("Legend read rate"),
                    "FACING_ACCURACY": tr("Facing accuracy"),
                    "DUPLICATE_RATE": tr("Duplicate rate"),
                    "FALSE_MERGE_RATE": tr("False merge rate"),
                    "AGREEMENT": tr("Agreement"),
                    "MEDIAN_ERROR": tr("Median location error (m)"),
                    "P95_ERROR": tr("95th percentile of location error (m)"),
                    "COUNT_ERROR": tr("Count error"),
                    "COUNT_ERROR_PER_KM": tr("Count error per km"),
                    "MATCH_RADIUS": tr("Radius used (m)"),
                    "MATCH_FACING_TOLERANCE": tr("Facing tolerance used (°)"),
                }
            ),
        ]
