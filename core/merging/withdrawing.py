"""Takes out of an inventory what it held from footage that is being mapped again."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from ..common.inventory.authorship import is_touched
from ..common.inventory.file import Inventory, Row
from ..common.schema import Finding
from .footage import SameFootage
from .positions import is_where_it_was_mapped
from .records import remove_record
from .sides import Record, Side


@dataclass
class Withdrawn:
    """What still has to be replaced or removed, once it is known what was found again."""

    frames: dict[int, Row] = field(default_factory=dict)  # by `frame_id`; they are deleted already
    detections: dict[int, list[Row]] = field(default_factory=lambda: defaultdict(list))  # by asset
    observations: dict[int, list[Row]] = field(default_factory=lambda: defaultdict(list))


def withdraw(inventory: Inventory, same: SameFootage) -> Withdrawn:
    withdrawn = Withdrawn()
    for drive in {drive for drive, _ in same.new_source_of}:
        for table in ("frames", "track", "footage"):
            for row in inventory.rows(table, drive=drive):
                if (drive, row["source"]) in same.new_source_of:
                    inventory.delete(table, fid=row["fid"])
                    if table == "frames":
                        source = same.new_source_of[drive, row["source"]]
                        withdrawn.frames[row["frame_id"]] = row | {"source": source}
    for frame_id in withdrawn.frames:
        for detection in inventory.rows("detections", frame_id=frame_id):
            withdrawn.detections[detection["asset_id"]].append(detection)
    surveys = set(same.old_survey_of.values())
    for observation in inventory.rows("observations") if same.new_source_of else ():
        # It has no frame if it is of an older format, or if an earlier mapping did not find it.
        is_unplaced = observation["frame_id"] is None and observation["survey"] in surveys
        if observation["frame_id"] in withdrawn.frames or is_unplaced:
            withdrawn.observations[observation["asset_id"]].append(observation)
    return withdrawn


def clear_away(old: Side, withdrawn: Withdrawn, found_again: set[int]) -> set[int]:
    """Drops the old views, and the records that only they vouched for. Returns their posts."""
    inventory, support_ids = old.inventory, set()
    for asset_id in {*withdrawn.observations, *withdrawn.detections}:
        record = old.records.get(asset_id)
        if record is None or asset_id in found_again:  # the first was deleted by someone
            _drop_views(inventory, withdrawn, asset_id)
            continue
        layer, stored = inventory.asset(asset_id)
        support_ids.add(stored.get("support_id") or 0)
        if is_worked_on(inventory, record, stored) or _has_other_sightings(
            inventory, withdrawn, asset_id
        ):
            for observation in withdrawn.observations.pop(asset_id, ()):
                if not observation["verdict"] and observation["finding"] != Finding.FOUND:
                    inventory.delete("observations", fid=observation["fid"])
            _keep_views(inventory, withdrawn, asset_id, layer)
        else:
            _drop_views(inventory, withdrawn, asset_id)
            remove_record(inventory, layer, asset_id)
            inventory.delete("observations", asset_id=asset_id)
            del old.records[asset_id]
    return support_ids


def is_worked_on(inventory: Inventory, record: Record, stored: Row) -> bool:
    is_moved = record.is_located and not is_where_it_was_mapped(record)
    observations = inventory.rows("observations", asset_id=record.asset_id)
    has_verdict = any(observation["verdict"] for observation in observations)
    return is_moved or has_verdict or is_touched(inventory, record.layer, stored)


def _drop_views(inventory: Inventory, withdrawn: Withdrawn, asset_id: int) -> None:
    """Its detections and pictures from that footage."""
    for detection in withdrawn.detections.pop(asset_id, ()):
        inventory.delete("detections", fid=detection["fid"])
        inventory.delete("pictures", asset_id=asset_id, det_id=detection["det_id"])


def _keep_views(inventory: Inventory, withdrawn: Withdrawn, asset_id: int, layer: str) -> None:
    """For a record that was not found again, but that stays.

    Its pictures stay. So do its detections, where the same frames were sampled again.
    """
    new_frame_of = {}
    for detection in withdrawn.detections.pop(asset_id, ()):
        frame = withdrawn.frames[detection["frame_id"]]
        again = inventory.rows("frames", source=frame["source"], video_s=frame["video_s"])
        if again:
            new_frame_of[frame["frame_id"]] = again[-1]["frame_id"]
            inventory.update(
                "detections", {"frame_id": again[-1]["frame_id"]}, fid=detection["fid"]
            )
        else:
            inventory.delete("detections", fid=detection["fid"])
    for table in (layer, "observations"):
        for row in inventory.rows(table, asset_id=asset_id):
            if row["frame_id"] in withdrawn.frames:
                inventory.update(
                    table, {"frame_id": new_frame_of.get(row["frame_id"])}, fid=row["fid"]
                )


def _has_other_sightings(inventory: Inventory, withdrawn: Withdrawn, asset_id: int) -> bool:
    gone = {observation["fid"] for observation in withdrawn.observations.get(asset_id, ())}
    observations = inventory.rows("observations", asset_id=asset_id)
    if any(o["fid"] not in gone and o["finding"] != Finding.NOT_SEEN for o in observations):
        return True
    detections = inventory.rows("detections", asset_id=asset_id)
    return len(detections) > len(withdrawn.detections.get(asset_id, ()))
