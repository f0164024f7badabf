"""What a sign says, from its best close-ups: its type, its legend and the words below it."""

from __future__ import annotations

import re

import numpy as np

from ...common.catalogue import SPEED_LIMIT, SPEED_ZONE, Catalogue, is_sure_of, legend_of_type
from ...common.classes import OTHER, SIGN_CLASSES, TRAFFIC_LIGHT
from ...common.inventory.file import Row
from ...common.schema import UNKNOWN_TYPE, UNREAD
from ..recognition.crops import TypeClassifier
from .legends import read_legend, read_plates
from .views import View

_BEYOND_DOUBT = 0.97  # a speed with a lower type score is also read as text
_SOME_SPEED_LIMIT = 0.5  # the chance of all of them together
_ZONE = re.compile(r"z[oó]n[aeė]|strefa|sone", re.IGNORECASE)
_UNREAD_SPEED: Row = {"type": UNKNOWN_TYPE, "type_score": None, "legend": None, "legend_by": UNREAD}


def read_sign(
    known: Row, views: list[View], classifier: TypeClassifier, catalogue: Catalogue
) -> Row:
    """`known` has the class, type and type score so far. Returns what is new or different."""
    asset_class, sign_type = known["class"] or "", known["type"] or UNKNOWN_TYPE
    if asset_class == TRAFFIC_LIGHT:
        return {}
    values: Row = {}
    unnamed = sign_type == UNKNOWN_TYPE or catalogue.plausibility(sign_type) < 1
    if unnamed and views and asset_class in SIGN_CLASSES:
        values = _named(asset_class, views, classifier)
    elif _reads_otherwise(sign_type, known["type_score"] or 1, views):
        values = dict(_UNREAD_SPEED)
    sign_type = str(values.get("type", sign_type))
    values = _legend(asset_class, sign_type, views, catalogue) | values
    if not sign_type.startswith("complementary"):
        values["plate"] = read_plates(views) or None
    # A zone's board carries an ordinary disc, which may be all that was boxed.
    if sign_type.startswith(SPEED_LIMIT) and _ZONE.fullmatch(values["plate"] or ""):
        values |= {"type": SPEED_ZONE, "plate": None}
    return values


def _reads_otherwise(sign_type: str, score: float, views: list[View]) -> bool:
    """Whether the digits contradict the speed in a type."""
    speed = legend_of_type(sign_type)
    return bool(speed) and score < _BEYOND_DOUBT and read_legend(views, "speed") not in ("", speed)


def _legend(asset_class: str, sign_type: str, views: list[View], catalogue: Catalogue) -> Row:
    if legend := legend_of_type(sign_type):
        return {"legend": legend, "legend_by": "type"}
    if kind := catalogue.entry(sign_type).get("legend", ""):
        legend = read_legend(views, kind)
        return {"legend": legend or None, "legend_by": "ocr" if legend else UNREAD}
    if asset_class == OTHER and sign_type == UNKNOWN_TYPE:
        legend = read_legend(views, "text")
        return {"legend": legend or None, "legend_by": "ocr" if legend else None}
    return {}


def _named(asset_class: str, views: list[View], classifier: TypeClassifier) -> Row:
    """Several views together may settle a type that no single one did."""
    chances = np.mean([classifier(view.picture, view.box) for view in views], axis=0)
    sign_type, score = classifier.type_of(chances, asset_class)
    if is_sure_of(sign_type, score):
        if _reads_otherwise(sign_type, score, views):
            return dict(_UNREAD_SPEED)
        return {"type": sign_type, "type_score": round(score, 3)}
    of_limits = chances[[name.startswith(SPEED_LIMIT) for name in classifier.types]].sum()
    if asset_class != "prohibition" or of_limits < _SOME_SPEED_LIMIT:
        return {"type": UNKNOWN_TYPE, "type_score": None}
    speed = read_legend(views, "speed")
    if SPEED_LIMIT + speed not in classifier.types:
        return dict(_UNREAD_SPEED)
    return {
        "type": SPEED_LIMIT + speed,
        "type_score": round(float(of_limits), 3),
        "legend_by": "ocr",
    }
