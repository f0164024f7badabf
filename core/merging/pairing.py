"""Decides which incoming records the inventory has already."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..base.inventory_tables import table_of
from ..base.tables import groups
from ..common.schema import DETECTIONS, Review
from ..survey.sampling import DEFAULT_SPACING_M
from .by_course import Course, courses_of, pair_by_course
from .by_position import Pairs, pair_by_position
from .by_sightings import Sightings, pair_by_sightings
from .footage import SameFootage
from .sides import Record, Side

_FRAME_JITTER_M = 0.2


def pair_records(old: Side, new: Side, same: SameFootage) -> Pairs:
    """By their sightings where the footage is the same, and the rest by position."""
    pairs = _by_sightings(old, new, same) if same.new_source_of else {}
    taken, shifts_m = set(pairs.values()), _frame_shifts_m(old, new, same)
    unpaired = [r for r in old.records.values() if r.asset_id not in taken and not r.has_a_course]
    waiting = [r for r in new.records.values() if r.asset_id not in pairs and not r.has_a_course]
    pairs |= pair_by_position([_moved(record, shifts_m) for record in unpaired], waiting)
    return pairs | pair_by_course(_moved_courses(old, shifts_m), courses_of(new), new)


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
        if new.records[new_id].has_a_course:  # one dash looks like the next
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


def _moved_courses(old: Side, shifts_m: dict[float, np.ndarray]) -> list[Course]:
    """Each corner of a line goes with the frame that is nearest to it."""
    courses = courses_of(old)
    if not shifts_m:
        return courses
    rows = np.flatnonzero(np.isin(old.frames["frame_id"], list(shifts_m)))
    tree = KDTree(old.frames_m[rows])
    moves_m = np.array([shifts_m[frame_id] for frame_id in old.frames["frame_id"][rows]])

    def moved(course: Course) -> Course:
        dense_m = shapely.segmentize(course.line_m, DEFAULT_SPACING_M)
        line_m = shapely.transform(dense_m, lambda xy_m: xy_m + moves_m[tree.query(xy_m)[1]])
        return replace(course, line_m=line_m.simplify(_FRAME_JITTER_M))

    return [moved(c) if c.record.frame_id in shifts_m else c for c in courses]


def _moved(record: Record, shifts_m: dict[float, np.ndarray]) -> Record:
    if record.frame_id in shifts_m:
        return replace(record, xy_m=record.xy_m + shifts_m[record.frame_id])
    return record
