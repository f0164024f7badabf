"""The georeferencing step: frames and detections in, one record per asset out."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..camera.settings import Settings
from ..classes import MARKING, SIGN, class_for
from ..drives import split_drives
from ..errors import UserError
from ..geodesy import Plane
from ..progress import Progress
from ..recognition.boxes import corners
from ..schema import MARKINGS, SIGNS, SUPPORTS, UNLOCATED, UNREVIEWED
from ..tables import GEOMETRY, Table, groups
from ..video.clip import nearest
from .found import Found, vote
from .one_drive import BOX, locate_drive
from .passes import error_radius_m, match_passes, merge
from .poses import Poses
from .rig import Rig

DEFAULT_CEP_M = 2.0
_ONE_POST_M = 0.45


@dataclass(frozen=True)
class Assets:
    signs: Table
    supports: Table
    markings: Table
    unlocated: Table
    detections: Table  # with the asset that each became part of


def georeference(
    frames: Table, detections: Table, cameras: dict[str, Settings], progress: Progress = Progress()
) -> Assets:
    """`cameras` holds the settings by the frames' `camera`; the key "" serves for any."""
    detections, frame_rows = _checked(frames, detections, progress)
    plane = Plane(frames.lon_lat)
    drives = split_drives(frames)
    drive_of, place_of = np.empty(len(frames), int), np.empty(len(frames), int)
    for number, (rows, _) in enumerate(drives):
        drive_of[rows], place_of[rows] = number, np.arange(len(rows))
    found = []
    by_drive = groups(drive_of[frame_rows])
    for mine in progress.part(0, 0.9).each(by_drive, len(by_drive)):
        number = int(drive_of[frame_rows[mine[0]]])
        mine = mine[np.argsort(place_of[frame_rows[mine]], kind="stable")]
        drive = frames.take(drives[number][0])
        given = cameras.get(drive["camera"][0], cameras.get("", {}))
        poses = Poses.of(drive, drives[number][1], plane)
        rig = Rig.of(poses, drive, place_of[frame_rows[mine]], detections["mount"][mine], given)
        for item in locate_drive(detections.take(mine), rig, given, drive["source"][0], progress):
            item.rows, item.drive = mine[item.rows], number
            item.utc_s = frames["utc"][frame_rows[item.rows[0]]]
            item.cep_m = given.get("gps_cep_m", DEFAULT_CEP_M)
            item.values |= _type_and_legend(item, detections)
            found.append(item)
    placed = [item for item in found if not item.reason]
    merged = [merge([placed[index] for index in group]) for group in match_passes(placed)]
    items = sorted(merged + [item for item in found if item.reason], key=lambda i: (i.drive, i.dist_m))
    assets = _tables(items, frames, frame_rows, detections, plane)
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
        detections["kind"][row], detections["class"][row] = kind, class_for(name, kind) or name or "other"
    empty = (detections["x_max"] <= detections["x_min"]) | (detections["y_max"] <= detections["y_min"])
    if empty.any() or (len(detections) and detections["x_max"].max() <= 1):
        raise UserError(
            f"The box of detection {detections['det_id'][empty.argmax()]:.0f} is empty or not in "
            "pixels. Give its left, top, right and bottom edges in pixels."
        )
    return detections, rows[at[known]]


def _type_and_legend(item: Found, detections: Table) -> dict[str, str]:
    agreeing = detections["class"][item.rows] == item.asset_class
    rows, weights = item.rows[agreeing], item.weights[agreeing] ** 2
    types = detections["type"][rows]
    # A view that cannot tell the type says less than one that can.
    sign_type = vote(types, weights * np.where(types == "unknown", 0.3, 1))
    legends = np.where(types == sign_type, detections["legend"][rows], "")
    return {"type": sign_type, "legend": vote(legends, weights)}


def _tables(items: list[Found], frames: Table, frame_rows: np.ndarray, detections: Table, plane: Plane) -> Assets:
    xy_m = np.array([item.xy_m for item in items]).reshape(-1, 2)
    lon_lat, north_deg = plane.to_degrees(xy_m), plane.north_deg(xy_m)
    boxes = np.stack([detections[name] for name in BOX], -1)
    records: dict[str, list[dict[str, Any]]] = {SIGN: [], MARKING: [], "": []}
    for index, item in enumerate(items):
        best, frame = item.rows[0], frame_rows[item.rows[0]]
        detections["asset_id"][item.rows] = index + 1
        bearing = round(item.bearing_deg + north_deg[index], 1) % 360
        placed_outline = item.ring_m is not None and not item.reason
        records["" if item.reason else item.kind].append(
            item.values
            | _type_and_legend(item, detections)
            | {name: frames[name][frame] for name in ("frame_id", "source", "video_s", "utc")}
            | {
                GEOMETRY: plane.polygon(item.ring_m + item.xy_m) if placed_outline else shapely.Point(lon_lat[index]),
                "asset_id": index + 1,
                "kind": item.kind,
                "class": item.asset_class,
                "score": round(np.sort(detections["score"][item.rows])[-3:].mean(), 3),
                "reason": item.reason,
                "facing": bearing,
                "heading": bearing,
                "error_m": round(error_radius_m(item), 2),
                "views": len(item.rows),
                "passes": item.passes,
                "review": UNREVIEWED,
                "as_mapped": as_mapped(item.asset_class, lon_lat[index]),
                "det_id": detections["det_id"][best],
                "rotate_deg": json.loads(detections["mount"][best] or "{}").get("rotate_deg", 0),
                "outline": detections["outline"][best] or shapely.to_wkt(shapely.Polygon(corners(boxes[best])), rounding_precision=1),
            }
        )
    signs = Table.from_rows(SIGNS, records[SIGN])
    placed_signs = [item for item in items if item.kind == SIGN and not item.reason]
    supports = _supports(signs, placed_signs, plane)
    return Assets(signs, supports, Table.from_rows(MARKINGS, records[MARKING]), Table.from_rows(UNLOCATED, records[""]), detections)


def as_mapped(asset_class: str, lon_lat: np.ndarray) -> str:
    return f"{asset_class}|{lon_lat[0]:.8f}|{lon_lat[1]:.8f}"


def _supports(signs: Table, items: list[Found], plane: Plane) -> Table:
    """Panels share a post when they stand on one spot: side by side at one height is two posts."""
    xy_m = np.array([item.xy_m for item in items]).reshape(-1, 2)
    spreads_m = np.array([item.spread_m for item in items])
    facing = np.radians([item.bearing_deg for item in items])
    a, b = KDTree(xy_m).query_pairs(4, output_type="ndarray").T
    dx, dy = (xy_m[b] - xy_m[a]).T
    # Distance is far less sure along the line of sight than across it.
    along = dx * np.sin(facing[a]) + dy * np.cos(facing[a])
    across = dx * np.cos(facing[a]) - dy * np.sin(facing[a])
    doubt_m = np.hypot(spreads_m[a], spreads_m[b])
    close = (abs(across) < _ONE_POST_M + 0.4 * doubt_m) & (abs(along) < _ONE_POST_M + 2 * doubt_m)
    stacked = abs(signs["height_m"][a] - signs["height_m"][b]) > 0.3 * np.minimum(signs["panel_h_m"][a], signs["panel_h_m"][b])
    linked = close & (stacked | (np.cos(facing[a] - facing[b]) < 0.5))
    links = coo_array((np.ones(linked.sum()), (a[linked], b[linked])), shape=(len(items),) * 2)
    numbers = connected_components(links, directed=False)[1]
    signs["support_id"][:] = numbers + 1
    members = groups(numbers)
    feet = np.array([np.average(xy_m[rows], 0, spreads_m[rows] ** -2) for rows in members]).reshape(-1, 2)
    values = {"support_id": np.arange(len(members)) + 1, "panels": [len(rows) for rows in members]}
    return Table.of(SUPPORTS, len(members), {GEOMETRY: shapely.points(plane.to_degrees(feet)), **values})
