"""Links each supplementary plate to the sign that it qualifies, and puts it into that rule."""

from __future__ import annotations

import sqlite3
from collections import defaultdict

import numpy as np

from ..catalogue import Catalogue
from ..classes import OTHER
from ..inventory.editing import Row, find_rows, set_fields
from ..schema import REJECTED, UNKNOWN_TYPE, UNREAD

_LARGEST_DROP_M = 1.4  # from the centre of a sign to that of its second plate
_SAME_FACING_COSINE = 0.5
_STAND_ALONE = ("complementary--chevron", "complementary--obstacle")


def is_plate(sign: Row) -> bool:
    sign_type = sign["type"] or UNKNOWN_TYPE
    may_be = sign["class"] == OTHER and sign_type.startswith(("complementary", UNKNOWN_TYPE))
    return may_be and not sign_type.startswith(_STAND_ALONE)


def link_plates(database: sqlite3.Connection, catalogue: Catalogue, edited: set[int]) -> None:
    """`edited` holds the `fid` of signs whose words a person may have entered."""
    plates_of: dict[int, list[Row]] = defaultdict(list)
    for plate in filter(is_plate, find_rows(database, "signs", "class", OTHER)):
        if sign := _qualified_by(database, plate):
            set_fields(database, "signs", "fid", plate["fid"], {"qualifies": sign["asset_id"]})
            plates_of[sign["fid"]].append(plate)
    for fid, plates in plates_of.items():
        (sign,) = find_rows(database, "signs", "fid", fid)
        legends = [plate["legend"] for plate in sorted(plates, key=lambda p: -p["height_m"])]
        # What was read below the sign serves unless the plates' own pictures gave all of it.
        if sign["plate"] and (fid in edited or not all(legends)):
            continue
        values = {"plate": "; ".join(legend or f"({UNREAD})" for legend in legends)}
        values["rule"] = catalogue.meaning(sign | values)["rule"]
        set_fields(database, "signs", "fid", fid, values)


def _qualified_by(database: sqlite3.Connection, plate: Row) -> Row | None:
    """The nearest sign above it on its post that faces the same way."""
    if plate["review"] == REJECTED or None in (plate["height_m"], plate["facing"]):
        return None
    above = [
        sign
        for sign in find_rows(database, "signs", "support_id", plate["support_id"])
        if not is_plate(sign)
        and not (sign["type"] or "").startswith(_STAND_ALONE)
        and sign["review"] != REJECTED
        and 0 < (sign["height_m"] or 0) - plate["height_m"] < _LARGEST_DROP_M
        and np.cos(np.radians((sign["facing"] or 0) - plate["facing"])) > _SAME_FACING_COSINE
    ]
    return min(above, key=lambda sign: sign["height_m"], default=None)
