"""Recognises footage that an inventory already holds."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from pathlib import PureWindowsPath

import numpy as np

from ..base.geodesy import distances_m
from ..base.tables import Table
from ..common.inventory.file import Inventory
from .sides import Side

File = tuple[int, str]  # a drive and a source
# Without a digest, a file is known by its name. Cameras reuse names, so more has to agree.
_SAME_LENGTH_S = 3.0
_SAME_DAY_S = 26 * 3600  # a clock that has been corrected may differ by time zones
_SAME_PLACE_M = 1000.0


@dataclass(frozen=True)
class SameFootage:
    new_source_of: dict[File, str]  # for each of the inventory's files that comes again
    old_survey_of: dict[int, int]  # for each incoming survey that has such a file

    def new_sources(self, frames: Table) -> np.ndarray:
        """For each of the inventory's frames, its file's source in the survey, or nothing."""
        return np.array([self.new_source_of.get(file, "") for file in _files(frames)], object)


def same_footage(old: Side, new: Side) -> SameFootage:
    incoming = defaultdict(list)
    for file in new.inventory.rows("footage"):
        incoming[file["digest"]].append(file)
        incoming[_name(file["source"])].append(file)
    old_rows, new_rows = _rows_by_file(old.frames), _rows_by_file(new.frames)
    same = SameFootage({}, {})
    for file in old.inventory.rows("footage"):
        key = file["drive"], file["source"]
        twins = list(incoming[file["digest"]]) if file["digest"] else []
        for other in incoming[_name(file["source"])]:
            if not (file["digest"] and other["digest"]):
                before = old.frames.take(old_rows[key])
                now = new.frames.take(new_rows[other["drive"], other["source"]])
                twins += [other] if _is_one_recording(before, now) else []
        for twin in twins[:1]:
            same.new_source_of[key] = twin["source"]
            latest = max(same.old_survey_of.get(twin["survey"], 0), file["survey"])
            same.old_survey_of[twin["survey"]] = latest
    return same


def may_come_again(old: Inventory, new: Inventory) -> bool:
    """A quick look, by digests and names alone."""
    files = new.rows("footage")
    digests, names = {f["digest"] for f in files}, {_name(f["source"]) for f in files}
    for file in old.rows("footage"):
        if file["digest"] in digests - {None}:
            return True
        if _name(file["source"]) in names and not (file["digest"] and all(digests)):
            return True
    return False


def _name(source: str) -> str:
    return PureWindowsPath(source).name.lower()  # which knows both kinds of slash


def _files(frames: Table) -> list[File]:
    return list(zip(frames["drive"].tolist(), frames["source"], strict=True))


def _rows_by_file(frames: Table) -> dict[File, list[int]]:
    rows = defaultdict(list)
    for row, file in enumerate(_files(frames)):
        rows[file].append(row)
    return rows


def _is_one_recording(before: Table, now: Table) -> bool:
    if not (len(before) and len(now)) or before["camera"][0] != now["camera"][0]:
        return False
    if abs(before["video_s"][-1] - now["video_s"][-1]) > _SAME_LENGTH_S:
        return False
    apart_s = abs(before["utc"][0] - now["utc"][0])
    if np.isfinite(apart_s):
        return bool(apart_s < _SAME_DAY_S)
    return bool(distances_m(before.lon_lat[:1], now.lon_lat[:1])[0] < _SAME_PLACE_M)
