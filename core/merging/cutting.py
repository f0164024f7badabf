"""Cuts the incoming lines where the inventory's lines begin and end.

Each piece is then one known line, or a new one, and merges as any other record does.
"""

from __future__ import annotations

import numpy as np
import shapely
from shapely.ops import substring

from ..base.inventory_tables import wkb_for
from ..base.tables import positions
from ..common.inventory import authorship
from ..common.inventory.authorship import AsMapped
from ..common.inventory.file import Inventory, Row
from ..common.inventory.structure import FID, GEOM
from ..common.schema import LINES, THUMB
from ..survey.locating.lines.overlaps import SHORTEST_STRETCH, stretches_of
from .by_course import Overlap, courses_of, overlaps
from .footage import same_footage
from .positions import is_where_it_was_mapped
from .records import add_record, remove_record
from .sides import Side, both_sides

_OF_THE_FRAME = ("frame_id", "source", "video_s", "utc")


def cut_lines(inventory: Inventory, survey: Inventory) -> None:
    """Changes `survey`, which is a scratch copy."""
    old, new = both_sides(inventory, survey, [LINES])
    # What this very footage mapped before is replaced as a whole.
    again = old.frames["frame_id"][same_footage(old, new).new_sources(old.frames) != ""]
    replaced = set(again.tolist())
    known = [course for course in courses_of(old) if course.record.frame_id not in replaced]
    # A line that a person has drawn or moved stays in one piece.
    mapped = [course for course in courses_of(new) if is_where_it_was_mapped(course.record)]
    for overlap in overlaps(known, mapped, new):
        if len(stretches := stretches_of(overlap.old_ids, SHORTEST_STRETCH)) > 1:
            ends_m = overlap.along_m[[*(stretch.start for stretch in stretches), -1]]
            _cut(new, overlap, ends_m)


def _cut(new: Side, overlap: Overlap, ends_m: np.ndarray) -> None:
    survey, line_m, whole_id = new.inventory, overlap.course.line_m, overlap.course.record.asset_id
    (whole,) = survey.rows(LINES.name, asset_id=whole_id)
    entered = authorship.entered_fields(survey, LINES.name, whole)
    observations = survey.rows("observations", asset_id=whole_id)
    sightings = survey.rows("detections", asset_id=whole_id)
    frames = np.searchsorted(new.frames["frame_id"], [row["frame_id"] for row in sightings])
    seen_at_m = shapely.line_locate_point(line_m, shapely.points(new.frames_m[frames]))
    piece_of = np.searchsorted(ends_m[1:-1], seen_at_m)
    remove_record(survey, LINES.name, whole_id)
    survey.delete("observations", asset_id=whole_id)
    for number in range(len(ends_m) - 1):
        piece_m = substring(line_m, ends_m[number], ends_m[number + 1])
        own = [row for row, piece in zip(sightings, piece_of, strict=True) if piece == number]
        row = {name: value for name, value in whole.items() if name != FID}
        row |= _shape(new, piece_m, whole) | {"asset_id": survey.reserve_ids("asset_id")}
        if own and whole["det_id"] not in [sighting["det_id"] for sighting in own]:
            row |= _shown_by(survey, own[0])
        add_record(survey, LINES.name, row, entered)
        for sighting in own:
            for table in ("detections", "pictures"):
                survey.update(
                    table,
                    {"asset_id": row["asset_id"]},
                    asset_id=whole_id,
                    det_id=sighting["det_id"],
                )
        for observation in observations:
            values = {name: value for name, value in observation.items() if name != FID}
            survey.insert("observations", values | {n: row[n] for n in ("asset_id", "frame_id")})


def _shape(new: Side, piece_m: shapely.LineString, whole: Row) -> Row:
    piece = new.plane.line(shapely.get_coordinates(piece_m))
    lon, lat = positions(np.array([piece]))[0]
    return {
        GEOM: wkb_for(new.inventory, LINES.name, [piece])[0],
        "length_m": round(piece_m.length, 1),
        "as_mapped": str(AsMapped.of(whole)._replace(lon=lon, lat=lat)),
    }


def _shown_by(survey: Inventory, sighting: Row) -> Row:
    """The stored picture is of another piece, so this one is shown from the footage."""
    (frame,) = survey.rows("frames", frame_id=sighting["frame_id"])
    view = {name: frame[name] for name in _OF_THE_FRAME}
    return view | {"det_id": sighting["det_id"], "outline": sighting["outline"], THUMB: None}
