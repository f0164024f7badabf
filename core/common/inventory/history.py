"""What follows from an asset's observations.

Surveys only add observations. A record's `status`, `change`, `first_seen` and `last_seen` are
worked out from them here, and nowhere else.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..schema import UNKNOWN_TYPE, Finding, Status, Verdict
from .authorship import line_look
from .file import ASSET_LAYERS, Inventory, Row
from .structure import TABLES

FIRST_SURVEY = 1
_NEEDED = ("asset_id", "survey", "utc", "finding", "verdict", "record")
DERIVED = ("status", "change", "first_seen", "last_seen")


def in_order(observations: Iterable[Row]) -> list[Row]:
    """By the time of the drive. Where one has no time, in the order in which they were added."""
    ordered = sorted(observations, key=lambda observation: observation["survey"])
    if all(observation["utc"] for observation in ordered):
        ordered.sort(key=lambda observation: observation["utc"])
    return ordered


def awaiting_a_verdict(observations: Iterable[Row]) -> list[Row]:
    """The latest drives that missed it, or else those that saw something else. Oldest first."""
    ordered = in_order(observations)
    missed = _missed_since_last_seen(ordered)
    if any(observation["verdict"] == Verdict.ACCEPTED for observation in missed):
        return []
    changed = [observation for observation in ordered if observation["finding"] == Finding.CHANGED]
    return [o for o in missed if not o["verdict"]] or [o for o in changed if not o["verdict"]]


def derived_fields(observations: Sequence[Row], has_later_surveys: bool) -> Row:
    ordered, waiting = in_order(observations), awaiting_a_verdict(observations)
    times = [o["utc"] for o in ordered if o["finding"] != Finding.NOT_SEEN and o["utc"]]
    values = {"change": None, "first_seen": min(times, default=None)}
    values["last_seen"] = max(times, default=None)
    if waiting and waiting[-1]["finding"] == Finding.CHANGED:
        return values | {"status": Status.CHANGED, "change": _in_words(what_stands(waiting[-1]))}
    if waiting:
        return values | {"status": Status.NOT_SEEN}
    if any(o["verdict"] == Verdict.ACCEPTED for o in _missed_since_last_seen(ordered)):
        return values | {"status": Status.GONE}
    # A drive from before the asset was first seen says nothing of it.
    telling = [o for o in ordered if o["finding"] != Finding.NOT_SEEN or o["verdict"]]
    if any(observation["finding"] != Finding.FOUND for observation in telling):
        return values | {"status": Status.SEEN}
    if telling and telling[0]["survey"] != FIRST_SURVEY:
        return values | {"status": Status.NEW}
    return values | {"status": Status.NOT_DRIVEN if has_later_surveys else None}


def what_stands(observation: Row) -> Row:
    """The fields of what a survey saw in the place of the record."""
    return dict(json.loads(observation["record"] or "{}"))


def refresh_one(inventory: Inventory, asset_id: int) -> None:
    observations = inventory.rows("observations", asset_id=asset_id)
    values = derived_fields(observations, _has_later_surveys(inventory))
    for layer in ASSET_LAYERS:
        own = {name: value for name, value in values.items() if name in TABLES[layer].names}
        inventory.update(layer, own, asset_id=asset_id)


def refresh(inventory: Inventory, fields: Sequence[str] = DERIVED) -> None:
    """Brings these fields of every record into line with its observations."""
    by_asset = defaultdict(list)
    for observation in inventory.stream("observations", names=_NEEDED):
        by_asset[observation["asset_id"]].append(observation)
    has_later_surveys = _has_later_surveys(inventory)
    for layer in ASSET_LAYERS:
        names = [name for name in fields if name in TABLES[layer].names]
        for record in list(inventory.stream(layer, names=["fid", "asset_id", *names])):
            values = derived_fields(by_asset[record["asset_id"]], has_later_surveys)
            changes = {name: values[name] for name in names if values[name] != record[name]}
            inventory.update(layer, changes, fid=record["fid"])


def _has_later_surveys(inventory: Inventory) -> bool:
    return bool(inventory.query("SELECT 1 FROM footage WHERE survey != ? LIMIT 1", FIRST_SURVEY))


def _missed_since_last_seen(ordered: Sequence[Row]) -> list[Row]:
    missed: list[Row] = []
    for observation in ordered:
        missed = [*missed, observation] if observation["finding"] == Finding.NOT_SEEN else []
    return missed


def _in_words(instead: Row) -> str:
    if instead.get("pattern"):
        return line_look(instead).strip()
    sign_type = instead.get("type") if instead.get("type") != UNKNOWN_TYPE else None
    words = [sign_type or instead.get("class") or ""]
    if (legend := instead.get("legend")) and not words[0].endswith(legend):
        words.append(legend)
    return " ".join(words)
