"""The georeferencing step: frames and detections in, one record per asset out."""

from __future__ import annotations

from functools import partial

import numpy as np

from ..camera.settings import Settings
from ..catalogue import Catalogue
from ..classes import MARKING, SIGN, class_for
from ..drives import split_drives
from ..errors import UserError
from ..geodesy import Plane
from ..progress import SILENT, Progress
from ..schema import BOX
from ..tables import GEOMETRY, Table, groups
from ..video.clip import nearest
from .one_drive import agreement, locate_drive
from .passes import match_passes, merge
from .poses import Poses
from .records import Assets, to_tables, type_and_legend
from .rig import Rig

DEFAULT_CEP_M = 2.0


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
    drives = split_drives(frames)
    drive_of, place_of = np.empty(len(frames), int), np.empty(len(frames), int)
    for number, (rows, _) in enumerate(drives):
        drive_of[rows], place_of[rows] = number, np.arange(len(rows))
    found, corrected = [], {}
    by_drive = groups(drive_of[frame_rows])
    for mine in progress.part(0, 0.9).each(by_drive, len(by_drive)):
        number = int(drive_of[frame_rows[mine[0]]])
        mine = mine[np.argsort(place_of[frame_rows[mine]], kind="stable")]
        drive = frames.take(drives[number][0])
        given = cameras.get(drive["camera"][0], cameras.get("", {}))
        poses = Poses.of(drive, drives[number][1], plane)
        rig = Rig.of(poses, drive, place_of[frame_rows[mine]], detections["mount"][mine], given)
        own = detections.take(mine)
        rig = max(rig.panorama_aims(drive, given), key=partial(agreement, own), default=rig)
        located, correction = locate_drive(own, rig, given, drive["source"][0], progress)
        camera = rig.camera(int(np.bincount(rig.which).argmax()), correction)
        corrected[drive["drive"][0]] = camera, correction
        for item in located:
            item.rows, item.drive = mine[item.rows], number
            item.utc_s = frames["utc"][frame_rows[item.rows[0]]]
            item.cep_m = given.get("gps_cep_m", DEFAULT_CEP_M)
            item.values |= type_and_legend(item, detections)
            found.append(item)
    placed = [item for item in found if not item.reason]
    merged = [merge([placed[index] for index in group]) for group in match_passes(placed)]
    items = sorted(
        merged + [item for item in found if item.reason], key=lambda i: (i.drive, i.dist_m)
    )
    assets = to_tables(items, frames, frame_rows, detections, plane, catalogue or Catalogue())
    assets.cameras.update(corrected)
    progress.info(
        f"Found {len(assets.signs)} signs on {len(assets.supports)} supports and "
        f"{len(assets.markings)} markings; {len(assets.unlocated)} sightings could not be placed."
        if items
        else "No signs or markings were found on this drive."
    )
    return assets


def _checked(frames: Table, detections: Table, progress: Progress) -> tuple[Table, np.ndarray]:
    """The detections with their gaps filled, and the frame row of each."""
    if not len(frames):
        raise UserError("The frames table is empty. Sample frames first, or select some.")
    frames.require(GEOMETRY, "frame_id", "width", "height")
    detections.require("frame_id", *BOX)
    ids, rows, counts = np.unique(frames["frame_id"], return_index=True, return_counts=True)
    if counts.max() > 1:
        raise UserError(
            f"`frame_id` {ids[counts.argmax()]:.0f} occurs more than once in the frames. "
            "Georeference one sampling at a time, or number the frames anew."
        )
    at = nearest(ids, detections["frame_id"])
    known = ids[at] == detections["frame_id"]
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
        if kind not in (SIGN, MARKING):
            raise UserError(f'`kind` is "{kind}" in detection {row + 1}. Write sign or marking.')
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
    return detections, rows[at[known]]
