"""Adds the incoming survey's observations of a record that the inventory has already."""

from __future__ import annotations

import json

from ..common.inventory import history
from ..common.inventory.file import Inventory, Row
from ..common.inventory.structure import TABLES
from ..common.schema import BEST_VIEW, Finding, Verdict
from .sides import Look, Record

# What a record takes over when a change is accepted.
_OF_THE_FACE = (
    *("class", "type", "type_score", "legend", "legend_by", "plate", "score"),
    *("pattern", "colour"),
    *("panel_w_m", "panel_h_m", "screening", "scr_colour", "scr_clear", "scr_lean"),
    *BEST_VIEW,
)


def add_sighting(
    inventory: Inventory,
    was: Record,
    now: Record,
    row: Row,
    observations: list[Row],
    replaced: list[Row],
    unused: Row,
) -> None:
    """`row` is the incoming record, and `replaced` what the same footage said before.

    `unused` is what people had entered in it that the inventory's record could not take.
    """
    gone = {observation["fid"] for observation in replaced}
    others = [
        o for o in inventory.rows("observations", asset_id=was.asset_id) if o["fid"] not in gone
    ]
    *earlier, latest = history.in_order(observations)
    for observation in earlier:
        _put(inventory, observation | {"finding": _at_most_seen(observation)}, others)
    latest = latest | {"finding": _at_most_seen(latest)}
    kept = {"entered": unused} if unused else {}
    is_first = any(observation["finding"] == Finding.FOUND for observation in replaced)
    decided = [o for o in replaced if o["verdict"] and o["finding"] == Finding.CHANGED]
    decided = [o for o in decided if _look_in(o).may_be(now.look)]
    if is_first:
        latest["finding"] = Finding.FOUND
    elif decided or _is_a_change(was, now, latest, others):
        latest |= {
            "finding": Finding.CHANGED,
            "verdict": decided[0]["verdict"] if decided else None,
        }
        kept |= {name: row[name] for name in _OF_THE_FACE if name in row}
    if kept:
        latest["record"] = json.dumps(kept, default=lambda data: data.hex())
    # In the same row, so that a verdict on it can still be undone.
    reused = [*decided, *replaced][:1]
    for observation in replaced:
        if observation not in reused:
            inventory.delete("observations", fid=observation["fid"])
    _put(inventory, latest, others, reused[0] if reused else None)


def add_miss(inventory: Inventory, asset_id: int, survey: int, frame: Row) -> None:
    """The survey had its spot in view, and found nothing."""
    own = inventory.rows("observations", asset_id=asset_id, survey=survey)
    if not own:
        missed = {"asset_id": asset_id, "survey": survey, "finding": Finding.NOT_SEEN}
        inventory.insert("observations", missed | frame)
    elif own[0]["finding"] == Finding.NOT_SEEN:
        inventory.update("observations", frame, fid=own[0]["fid"])


def _is_a_change(was: Record, now: Record, observation: Row, others: list[Row]) -> bool:
    if not (was.is_located and now.is_located) or was.is_rejected or now.is_rejected:
        return False
    sightings = [o for o in others if o["finding"] != Finding.NOT_SEEN]
    if history.in_order([*sightings, observation])[-1] is not observation:
        return False  # an older drive shows what stood there then
    # Repeating a mistake that someone has corrected or dismissed is no change on the road.
    dismissed = (o for o in others if o["verdict"] == Verdict.DISMISSED)
    known = [was.look, *(_look_in(o) for o in dismissed if o["finding"] == Finding.CHANGED)]
    if was.as_mapped.asset_class and not was.mapped_look.may_be(was.look):
        known.append(was.mapped_look)
    return not any(now.look.may_be(look) for look in known)


def _look_in(observation: Row) -> Look:
    return Look.of(history.what_stands(observation))


def _at_most_seen(observation: Row) -> str:
    """The incoming file found it for itself, but to this inventory it is known."""
    return str(Finding.SEEN if observation["finding"] == Finding.FOUND else observation["finding"])


def _put(inventory: Inventory, values: Row, others: list[Row], row: Row | None = None) -> None:
    """A survey has one observation of an asset."""
    row = row or next((o for o in others if o["survey"] == values["survey"]), None)
    if row is None:
        inventory.insert("observations", values)
        return
    if row["finding"] == Finding.FOUND:
        values = values | {"finding": Finding.FOUND}
    empty = dict.fromkeys(TABLES["observations"].names)
    inventory.update("observations", empty | values, fid=row["fid"])
