"""Brings an older inventory up to the present format.

`structure.complete` has added the new tables and fields by then. A step fills them.
"""

from __future__ import annotations

import json
import zlib
from collections import defaultdict
from collections.abc import Iterator

from ..classes import CLASSES
from ..schema import FORMAT_VERSION, Finding, Review, Status
from . import history
from .authorship import AsMapped, note_as_written
from .file import ASSET_LAYERS, Inventory, Row

_SIGHTINGS_BY_DRIVE = """
SELECT asset_id, drive, min(utc), min(frame_id), count(*) FROM detections JOIN frames
USING (frame_id) GROUP BY 1, 2"""


def migrate(inventory: Inventory) -> None:
    steps = {1: _from_format_1}
    for version in range(inventory.setting("format_version"), FORMAT_VERSION):
        steps[version](inventory)
        inventory.set_settings({"format_version": version + 1})


def _from_format_1(inventory: Inventory) -> None:
    """Format 1 kept only the latest update's `status`, and a checksum of each untouched record."""
    _note_untouched_records(inventory)
    survey_of = _survey_of_each_drive(inventory)
    files = inventory.query("SELECT DISTINCT drive, source FROM frames")
    inventory.insert_all(
        "footage", ({"survey": survey_of[d], "drive": d, "source": source} for d, source in files)
    )
    sightings: dict[int, dict[int, Row]] = defaultdict(dict)
    for asset_id, drive, utc, frame_id, views in inventory.query(_SIGHTINGS_BY_DRIVE):
        first = {"utc": utc, "frame_id": frame_id, "views": 0}
        sightings[asset_id].setdefault(survey_of[drive], first)["views"] += views
    latest = max((survey_of[drive] for drive, _ in files), default=history.FIRST_SURVEY)
    drives = [drive for drive, _ in files if survey_of[drive] == latest]
    ((latest_utc,),) = inventory.query(
        "SELECT max(utc) FROM frames WHERE drive >= ?", min(drives, default=0)
    )
    for layer in ASSET_LAYERS:
        for record in inventory.rows(layer):
            if record["asset_id"] is not None:
                own = sightings[record["asset_id"]]
                for observation in _observations(record, own, latest, latest_utc):
                    inventory.insert("observations", observation | {"asset_id": record["asset_id"]})
    history.refresh(inventory, ("first_seen", "last_seen"))
    for key in ("asset_id", "support_id"):
        inventory.reserve_ids(key, 0)


def _note_untouched_records(inventory: Inventory) -> None:
    """A touched record gets no note, so that all of it counts as a person's."""
    checksums = set(inventory.setting("as_written", {}).get("records", ()))
    for layer in ASSET_LAYERS:
        untouched = set()
        for fid, *values in inventory.query(f"SELECT * FROM {layer}"):  # nosec B608
            filled = [(index, value) for index, value in enumerate(values) if value is not None]
            if zlib.crc32(repr(filled).encode()) in checksums:
                untouched.add(fid)
        note_as_written(
            inventory, layer, (r for r in inventory.rows(layer) if r["fid"] in untouched)
        )
    note_as_written(inventory, "supports", inventory.rows("supports"))
    inventory.delete("settings", key="as_written")


def _survey_of_each_drive(inventory: Inventory) -> dict[int, int]:
    """Each merge added a row that lists the cameras of all drives so far."""
    survey_of: dict[int, int] = defaultdict(lambda: history.FIRST_SURVEY)
    survey = history.FIRST_SURVEY
    for row in inventory.rows("settings", key="cameras"):
        if drives := {int(drive) for drive in json.loads(row["value"])} - survey_of.keys():
            survey_of.update(dict.fromkeys(drives, survey))
            survey += 1
    # Mapping again dropped whole surveys, so those that are left are numbered anew.
    left = sorted({survey_of[drive] for (drive,) in inventory.query("SELECT drive FROM frames")})
    for drive, number in survey_of.items():
        survey_of[drive] = history.FIRST_SURVEY + sum(other < number for other in left)
    return survey_of


def _observations(
    record: Row, sightings: dict[int, Row], latest: int, latest_utc: str | None
) -> Iterator[Row]:
    mapped, status = AsMapped.of(record), record.get("status")
    was_found = record["review"] != Review.ADDED and bool(mapped.asset_class or "reason" in record)
    for index, (survey, sighting) in enumerate(sorted(sightings.items())):
        observation = sighting | {"survey": survey, "finding": Finding.SEEN}
        if index == 0:  # the record's position holds all surveys already
            observation |= {"lon": mapped.lon, "lat": mapped.lat, "error_m": record.get("error_m")}
            observation["passes"] = record.get("passes")
            if was_found or len(sightings) > 1 or status not in (Status.SEEN, Status.CHANGED):
                observation["finding"] = Finding.FOUND
        if survey == latest and status == Status.CHANGED:
            observation |= {"finding": Finding.CHANGED, "record": _instead(record)}
        yield observation
    if status == Status.NOT_SEEN:
        yield {"survey": latest, "utc": latest_utc, "finding": Finding.NOT_SEEN}


def _instead(record: Row) -> str:
    """`change` was a class and perhaps a type, or only a type."""
    first, _, rest = (record["change"] or "").partition(" ")
    if rest or any(first in names for names in CLASSES.values()):
        return json.dumps({"class": first, "type": rest or None})
    return json.dumps({"class": record["class"], "type": first})
