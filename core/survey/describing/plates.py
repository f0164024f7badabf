"""Links each supplementary plate to the sign that it qualifies, and puts it into that rule."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from ...common.catalogue import Catalogue
from ...common.classes import OTHER
from ...common.inventory.authorship import entered_fields, write_as_survey
from ...common.inventory.file import Inventory, Row
from ...common.schema import UNKNOWN_TYPE, UNREAD, is_standing

_LARGEST_DROP_M = 1.4  # from the centre of a sign to that of its second plate
_SAME_FACING_COSINE = 0.5
_STAND_ALONE = ("complementary--chevron", "complementary--obstacle")


def is_plate(sign: Row) -> bool:
    sign_type = sign["type"] or UNKNOWN_TYPE
    may_be = sign["class"] == OTHER and sign_type.startswith(("complementary", UNKNOWN_TYPE))
    return may_be and not sign_type.startswith(_STAND_ALONE)


def link_plates(inventory: Inventory, catalogue: Catalogue) -> None:
    plates_of: dict[int, list[Row]] = defaultdict(list)
    for plate in filter(is_plate, inventory.rows("signs", **{"class": OTHER})):
        if sign := _qualified_by(inventory, plate):
            write_as_survey(inventory, "signs", plate, {"qualifies": sign["asset_id"]})
            plates_of[sign["fid"]].append(plate)
    for fid, plates in plates_of.items():
        (sign,) = inventory.rows("signs", fid=fid)
        legends = [plate["legend"] for plate in sorted(plates, key=lambda p: -p["height_m"])]
        # What was read below the sign serves unless the plates' own pictures gave all of it.
        is_entered = "plate" in entered_fields(inventory, "signs", sign)
        if sign["plate"] and (is_entered or not all(legends)):
            continue
        values = {"plate": "; ".join(legend or f"({UNREAD})" for legend in legends)}
        values["rule"] = catalogue.meaning(sign | values)["rule"]
        write_as_survey(inventory, "signs", sign, values)


def _qualified_by(inventory: Inventory, plate: Row) -> Row | None:
    """The nearest sign above it on its post that faces the same way."""
    is_measured = None not in (plate["height_m"], plate["facing"], plate["support_id"])
    if not (is_measured and is_standing(plate["review"], plate["status"])):
        return None
    above = [
        sign
        for sign in inventory.rows("signs", support_id=plate["support_id"])
        if not is_plate(sign)
        and not (sign["type"] or "").startswith(_STAND_ALONE)
        and is_standing(sign["review"], sign["status"])
        and 0 < (sign["height_m"] or 0) - plate["height_m"] < _LARGEST_DROP_M
        and np.cos(np.radians((sign["facing"] or 0) - plate["facing"])) > _SAME_FACING_COSINE
    ]
    return min(above, key=lambda sign: sign["height_m"], default=None)
