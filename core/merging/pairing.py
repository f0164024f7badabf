"""Decides which incoming records the inventory has already."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base.inventory_tables import table_of
from ..base.tables import groups
from ..common.schema import DETECTIONS, Review
from .by_position import Pairs, pair_by_position
from .by_sightings import Sightings, pair_by_sightings
from .footage import SameFootage
from .sides import Record, Side


def pair_records(old: Side, new: Side, same: SameFootage) -> Pairs:
    """By their sightings where the footage is the same, and the rest by position."""
    pairs = _by_sightings(old, new, same) if same.new_source_of else {}
    taken, shifts_m = set(pairs.values()), _frame_shifts_m(old, new, same)
    unpaired = [record for record in old.records.values() if record.asset_id not in taken]
    waiting = [record for record in new.records.values() if record.asset_id not in pairs]
    return pairs | pair_by_position([_moved(record, shifts_m) for record in unpaired], waiting)


def _by_sightings(old: Side, new: Side, same: SameFootage) -> Pairs:
    before = Sightings(
        table_of(old.inventory, DETECTIONS), old.frames, same.new_sources(old.frames)
    )
    now = Sightings(table_of(new.inventory, DETECTIONS), new.frames, new.frames["source"])
    pairs: Pairs = {}
    taken = set()
    for new_id, old_id in pair_by_sightings(before, now):
        if new_id not in new.records or old_id not in old.records:  # someone has deleted it
            continue
        # Only a person says that two records are one.
        if old_id not in taken or old.records[old_id].review != Review.UNREVIEWED:
            pairs[new_id] = old_id
            taken.add(old_id)
    return pairs


def _frame_shifts_m(old: Side, new: Side, same: SameFootage) -> dict[float, np.ndarray]:
    """By `frame_id`, how far each frame that comes again has moved, as a corrected clock does."""
    sources = same.new_sources(old.frames)
    new_rows = {new.frames["source"][rows[0]]: rows for rows in groups(new.frames["source"])}
    shifts_m: dict[float, np.ndarray] = {}
    for rows in groups(sources):
        if (again := new_rows.get(sources[rows[0]])) is not None:
            times_s = old.frames["video_s"][rows], new.frames["video_s"][again]
            now_m = np.stack([np.interp(*times_s, axis) for axis in new.frames_m[again].T], -1)
            shifts_m.update(
                zip(old.frames["frame_id"][rows], now_m - old.frames_m[rows], strict=True)
            )
    return shifts_m


def _moved(record: Record, shifts_m: dict[float, np.ndarray]) -> Record:
    if record.frame_id in shifts_m:
        return replace(record, xy_m=record.xy_m + shifts_m[record.frame_id])
    return record
