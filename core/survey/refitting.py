"""Places an asset from views that a reviewer has marked or set apart."""

from __future__ import annotations

import base64
from typing import Any

import numpy as np

from ..base.geodesy import Plane
from ..base.inventory_tables import table_of
from ..base.tables import Table, groups
from ..base.video.clip import turned
from ..base.video.frames import pictures_of
from ..common.catalogue import Catalogue
from ..common.classes import LINE, SIGN
from ..common.errors import UserError
from ..common.inventory.file import CLOSE_UP, FRAME, Inventory, Row
from ..common.progress import Progress
from ..common.schema import BOX, DETECTIONS, FRAMES, THUMB
from .camera.mount import Mount
from .locating.marking_views import outlines_px
from .locating.one_drive import locate_one
from .locating.passes import merge
from .locating.poses import Poses
from .locating.records import to_tables
from .recognition.close_ups import close_up, thumbnail, to_wkt
from .storing.cameras import correction_from, rig_from
from .storing.evidence import frame_jpeg, frame_scale

_CONTEXT_FRAMES = 40  # on either side, for the line of the road


def fit_split(inventory: Inventory, asset_id: int, det_ids: list[int]) -> dict[str, Row]:
    views = table_of(inventory, DETECTIONS, "asset_id = ?", [asset_id])
    if LINE in views["kind"]:
        raise UserError("Cut a line on the map, with QGIS's tool Split Features.")
    leaving = np.isin(views["det_id"], det_ids)
    if leaving.all() or not leaving.any():
        raise UserError("Select the views that show another asset, and leave at least one.")
    parts = {"stays": views.take(~leaving), "leaves": views.take(leaving)}
    close_ups = [p for p in inventory.pictures(asset_id) if p.role == CLOSE_UP]
    fitted = {name: _fit(inventory, part, _frames(inventory, part)) for name, part in parts.items()}
    for name, part in parts.items():
        for near in [picture for picture in close_ups if picture.det_id in part["det_id"]][:1]:
            fitted[name][THUMB] = thumbnail(near.outline, near.jpeg)
    return fitted


def fit_marks(inventory: Inventory, named: Row, marks: list[Row]) -> dict[str, Any]:
    """`named` holds kind and class; a mark has `frame_id` and `points`. Ids count from 1."""
    rows = []
    for number, mark in enumerate(marks, 1):
        points = np.array(mark["points"], float)
        box = dict(zip(BOX, (*points.min(axis=0), *points.max(axis=0)), strict=True))
        outline = "" if named["kind"] == SIGN else to_wkt(points)
        ids = {"det_id": number, "frame_id": mark["frame_id"]}
        rows.append(named | box | ids | {"outline": outline, "score": 1.0})
    views = Table.from_rows(DETECTIONS, rows)
    frames = _frames(inventory, views)
    cameras = inventory.setting("cameras")
    marked = frames.take(np.searchsorted(frames["frame_id"], views["frame_id"]))
    mounts = [Mount.of(cameras[f"{drive:.0f}"]["mount"]) for drive in marked["drive"]]
    views["mount"][:] = [mount.to_text() for mount in mounts]
    record, outlines, pictures = _fit(inventory, views, frames), outlines_px(views), []
    for row, picture in pictures_of(marked, Progress()):
        picture = turned(picture, mounts[row].upright_turns)
        shown = {CLOSE_UP: close_up(picture, outlines[row], named["kind"] == SIGN)}
        if row + 1 == record["det_id"]:
            record[THUMB] = thumbnail(*shown[CLOSE_UP])
            outline = outlines[row] * frame_scale(*picture.shape[:2])
            shown[FRAME] = to_wkt(outline), frame_jpeg(picture)
        pictures += [
            {"det_id": row + 1, "role": role, "outline": o, "jpeg": base64.b64encode(j).decode()}
            for role, (o, j) in shown.items()
        ]
    detections = views.stored_rows("")
    return {"kind": named["kind"], "record": record, "detections": detections, "pictures": pictures}


def _frames(inventory: Inventory, views: Table) -> Table:
    spans = (
        f"frame_id BETWEEN {number - _CONTEXT_FRAMES:.0f} AND {number + _CONTEXT_FRAMES:.0f}"
        for number in np.unique(views["frame_id"])
    )
    frames = table_of(inventory, FRAMES, " OR ".join(spans))
    if not np.isin(views["frame_id"], frames["frame_id"]).all():
        raise UserError(f"A frame of these views has been deleted from {inventory.path}.")
    return frames.take(np.argsort(frames["frame_id"]))


def _fit(inventory: Inventory, views: Table, frames: Table) -> Row:
    cameras, plane = inventory.setting("cameras"), Plane(frames.lon_lat)
    frame_rows = np.searchsorted(frames["frame_id"], views["frame_id"])
    breaks = (np.diff(frames["frame_id"]) > 1) | (np.diff(frames["drive"]) != 0)
    passes, found = np.r_[0, np.cumsum(breaks)], []
    for mine in groups(passes[frame_rows]):
        mine = mine[np.argsort(frame_rows[mine])]
        own = np.flatnonzero(passes == passes[frame_rows[mine[0]]])
        stretch, rows = frames.take(own), frame_rows[mine] - own[0]
        record = cameras[f"{stretch['drive'][0]:.0f}"]
        rig = rig_from(record, stretch, Poses.of(stretch, stretch["drive_s"], plane), rows)
        item = locate_one(views.take(mine), rig, correction_from(record))
        item.rows, item.reason, item.cep_m = mine[item.rows], "", record["gps_cep_m"]
        item.utc_s = stretch["utc"][rows[0]]
        found.append(item)
    assets = to_tables([merge(found)], frames, frame_rows, views, plane, Catalogue())
    table = assets.signs if len(assets.signs) else assets.markings
    return table.stored_rows(inventory.crs(table.layout.name))[0]
