"""The classes of asset that are mapped."""

from __future__ import annotations

SIGN = "sign"
MARKING = "marking"
LINE = "line"
TRAFFIC_LIGHT = "traffic_light"
OTHER = "other"
NO_ASSET = "nothing"  # something that a detector has taken for an asset
ANY_SIGN = "sign"  # what a detector or a set calls a sign whose class it does not know

SIGN_CLASSES = (
    "danger",
    "prohibition",
    "priority",
    "mandatory",
    "stop",
    "give_way",
    "no_parking",
    "no_entry",
    "pedestrian_crossing",
    "traffic_light",
    "parking",
    "other",
)

MARKING_CLASSES = (
    "arrow_straight",
    "arrow_left",
    "arrow_right",
    "arrow_straight_left",
    "arrow_straight_right",
    "stop",
    "give_way",
    "give_way_triangles",
    "pedestrian_crossing",
    "other",
)

ROWS_OF_STRIPES = ("pedestrian_crossing", "give_way_triangles")

# What a marking of class `other` may be.
DIAMOND, CYCLE, BOX_JUNCTION, WORD, NUMBER = "diamond", "cycle", "box_junction", "word", "number"
LEVEL_CROSSING = "level_crossing"
MARKING_TYPES = (DIAMOND, CYCLE, BOX_JUNCTION, WORD, NUMBER, LEVEL_CROSSING)

LANE_LINE, EDGE_LINE, STOP_LINE = LINE_CLASSES = ("lane_line", "edge_line", "stop_line")
SOLID, DASHED, DOUBLE = LINE_PATTERNS = ("solid", "dashed", "double")
WHITE, YELLOW = LINE_COLOURS = ("white", "yellow")

SAME_POST_M = 0.45  # panels nearer than this share a post: half a wide panel

KERB_PAINTS = ("red", "yellow", "green", "white")
CLASSES = {SIGN: SIGN_CLASSES, MARKING: MARKING_CLASSES, LINE: LINE_CLASSES}

# What other people's models and datasets call our classes, the source paper's among them.
_SYNONYMS = {
    "warning": "danger",
    "prohibitory": "prohibition",
    "speed_limit": "prohibition",
    "speedlimit": "prohibition",
    "obligation": "mandatory",
    "stop_sign": "stop",
    "yield": "give_way",
    "no_stopping": "no_parking",
    "no_parking_or_stopping": "no_parking",
    "crosswalk": "pedestrian_crossing",
    "zebra_crossing": "pedestrian_crossing",
    "trafficlight": "traffic_light",
    "traffic_lights": "traffic_light",
    "triangular_give_way": "give_way_triangles",
    **{
        f"{turn}_arrow": f"arrow_{turn}"
        for turn in ("straight", "left", "right", "straight_left", "straight_right")
    },
}


def runs_along(kind: str, asset_class: str | None) -> bool:
    """Such an asset has a course. Any other has a place."""
    return kind == LINE and asset_class != STOP_LINE


def class_for(name: str, kind: str) -> str | None:
    """Our class for a name such as "Give Way" or "left-arrow", or None if it has none."""
    key = "_".join("".join(c if c.isalnum() else " " for c in name.lower()).split())
    key = _SYNONYMS.get(key, key)
    return key if key in CLASSES[kind] else None
