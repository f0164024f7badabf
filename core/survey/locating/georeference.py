"""The georeferencing step: frames and detections in, one record per asset out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...base.drives import split_drives
from ...base.geodesy import Plane
from ...base.tables import GEOMETRY, Table, groups
from ...base.video.clip import nearest
from ...common.camera_settings import Settings
from ...common.catalogue import Catalogue
from ...common.classes import CLASSES, MARKING, SIGN, class_for, runs_along
from ...common.errors import UserError
from ...common.progress import SILENT, Progress
from ...common.schema import BOX
from .found import Found
from .lines.joining import join_passes
from .one_drive import agreement, locate_drive
from .passes import match_passes, merge
from .poses import Poses
from .records import Assets, to_tables, type_and_legend
from .rig import Correction, Rig

DEFAULT_CEP_M = 2.0


@dataclass(frozen=True)
class LocatedDrive:
    rows: np.ndarray  # its detections, in order of time; the rows of what was found index these
    rig: Rig
    correction: Correction
    found: list[Found]


def georeference(
    frames: Table,
    detections: Table,
    cameras: dict[str, Settings],
    progress: Progress = SILENT,
    catalogue: Catalogue | None = None,
) -> Assets:
    """`cameras` holds the settings by the frames' `camera`; the key "" serves for any."""
    detections, frame_rows = _checked(frames, detections, progress)
    plane = Plane(frames.lon_lat)
    found, corrected = [], {}
    for drive in locate_drives(frames, detections, cameras, plane, progress.part(0, 0.9)):
        commonest = int(np.bincount(drive.rig.which).argmax())
        number = frames["drive"][frame_rows[drive.rows[0]]]
        corrected[number] = drive.rig.camera(commonest, drive.correction), drive.correction
        for item in drive.found:
            item.rows = drive.rows[item.rows]
            item.utc_s = frames["utc"][frame_rows[item.rows[0]]]
            item.values |= type_and_legend(item, detections)
            found.append(item)
    placed = [item for item in found if not item.reason]
    spots = [item for item in placed if not runs_along(item.kind, item.asset_class)]
    merged = [merge([spots[index] for index in group]) for group in match_passes(spots)]
    merged += join_passes([item for item in placed if runs_along(item.kind, item.asset_class)])
    items = sorted(
        merged + [item for item in found if item.reason], key=lambda i: (i.drive, i.dist_m)
    )
    assets = to_tables(items, frames, frame_rows, detections, plane, catalogue or Catalogue())
    assets.cameras.update(corrected)
    progress.info(
        f"Found {len(assets.signs)} signs on {len(assets.supports)} supports, "
        f"{len(assets.markings)} markings and {assets.lines['length_m'].sum():.0f} m of lines; "
        f"{len(assets.unlocated)} sightings could not be placed."
        if items
        else "No signs, markings or lines were found on this drive."
    )
    return assets


def locate_drives(
    frames: Table, detections: Table, cameras: dict[str, Settings], plane: Plane, progress: Progress
) -> Iterator[LocatedDrive]:
    """Each drive that has detections, on its own."""
    frame_rows = _frame_rows(frames, detections)
    drives = split_drives(frames)
    drive_of, place_of = np.empty(len(frames), int), np.empty(len(frames), int)
    for number, (rows, _) in enumerate(drives):
        drive_of[rows], place_of[rows] = number, np.arange(len(rows))
    by_drive = groups(drive_of[frame_rows])
    for rows in progress.each(by_drive, len(by_drive)):
        number = int(drive_of[frame_rows[rows[0]]])
        rows = rows[np.argsort(place_of[frame_rows[rows]], kind="stable")]
        drive, own = frames.take(drives[number][0]), detections.take(rows)
        given = cameras.get(drive["camera"][0], cameras.get("", {}))
        poses = Poses.of(drive, drives[number][1], plane)
        rig = Rig.of(poses, drive, place_of[frame_rows[rows]], own["mount"], given)
        rig = max(rig.panorama_aims(drive, given), key=partial(agreement, own), default=rig)
        found, correction = locate_drive(own, rig, given, drive["source"][0], progress)
        for item in found:
            item.drive, item.cep_m = number, given.get("gps_cep_m", DEFAULT_CEP_M)
        yield LocatedDrive(rows, rig, correction, found)


def _frame_rows(frames: Table, detections: Table) -> np.ndarray:
    """The frame of each detection, or the one with the nearest id."""
    order = np.argsort(frames["frame_id"])
    return order[nearest(frames["frame_id"][order], detections["frame_id"])]


def _checked(frames: Table, detections: Table, progress: Progress) -> tuple[Table, np.ndarray]:
    """The detections with their gaps filled, and the frame row of each."""
    if not len(frames):
        raise UserError("The frames table is empty. Sample frames first, or select some.")
    frames.require(GEOMETRY, "frame_id", "width", "height")
    detections.require("frame_id", *BOX)
    ids, counts = np.unique(frames["frame_id"], return_counts=True)
    if counts.max() > 1:
        raise UserError(
            f"`frame_id` {ids[counts.argmax()]:.0f} occurs more than once in the frames. "
            "Georeference one sampling at a time, or number the frames anew."
        )
    frame_rows = _frame_rows(frames, detections)
    known = frames["frame_id"][frame_rows] == detections["frame_id"]
    if not known.all():
        if not known.any():
            raise UserError(
                "No detection belongs to any of these frames. Choose the frames that the "
                "detections were made from."
            )
        progress.warn(f"{(~known).sum()} detections belong to other frames, and are left out.")
    if np.isnan(detections["det_id"]).any():
        detections["det_id"][:] = np.arange(1, len(detections) + 1)
    detections = detections.take(known)
    detections["score"][np.isnan(detections["score"])] = 1.0
    for row, (kind, name) in enumerate(zip(detections["kind"], detections["class"], strict=True)):
        kind = kind.lower() or (MARKING if detections["outline"][row] else SIGN)
        if kind not in CLASSES:
            raise UserError(
                f'`kind` is "{kind}" in detection {row + 1}. Write sign, marking or line.'
            )
        detections["kind"][row], detections["class"][row] = (
            kind,
            class_for(name, kind) or name or "other",
        )
    empty = (detections["x_max"] <= detections["x_min"]) | (
        detections["y_max"] <= detections["y_min"]
    )
    if empty.any() or (len(detections) and detections["x_max"].max() <= 1):
        raise UserError(
            f"The box of detection {detections['det_id'][empty.argmax()]:.0f} is empty or not in "
            "pixels. Give its left, top, right and bottom edges in pixels."
        )
    return detections, frame_rows[known]
