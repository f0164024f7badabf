"""Follows each asset through a drive, and decides once, from all its views, whether it is there.

One frame often leaves a doubt. Over a drive, a real sign is seen again and again where geometry
says it must be, if only faintly. A chance likeness is not, and what is on a vehicle moves.
Paint lies on the road, so it has one place and size in every view, while a car's door smears and a
reflection moves with us.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ...base.geodesy import Plane
from ...base.tables import GEOMETRY, Table
from ...common.camera_settings import Settings
from ...common.classes import LINE, SIGN
from ...common.progress import SILENT
from .found import Found, Reason
from .georeference import LocatedDrive, locate_drives
from .markings import frames_showing
from .records import BEST_VIEWS

_SURE = 0.9  # such a sign is never dropped: a person should see it
_SURE_ALONE = 0.8  # such paint stays where no other frame, or only a loose photo, shows its spot
_PLAIN_SIZE_PX = 24  # a sign of this size is not overlooked
_PLAIN_ANGLE_DEG = 25  # from a direction in which the face was seen
_EDGE_PX = 8
_REACH_M = 60
_SEEN_SHARE_NEEDED = 0.4  # trees and vans hide a real sign from some frames, but rarely from most
_MOVING = (Reason.KEEPS_ITS_DISTANCE, Reason.TINY_OR_MOVING, Reason.IN_OUR_PATH)


def confirmed_sightings(
    frames: Table, detections: Table, camera: Settings, threshold_of: Mapping[str, float]
) -> np.ndarray:
    """Which detections to keep, of those down to a faint score. Lines all stay."""
    kept = are_strong(detections, threshold_of)
    rows = np.flatnonzero(detections["kind"] != LINE)
    if not (len(rows) and _is_a_drive(frames)):
        return kept
    followed, plane = detections.take(rows), Plane(frames.lon_lat)
    for drive in locate_drives(frames, followed, {"": camera}, plane, SILENT):
        # Photos may have nothing to do with each other, unless their features were matched.
        if drive.rig.poses.photos and not drive.rig.mount.is_measured:
            continue
        for item in drive.found:
            own = rows[drive.rows[item.rows]]
            is_there = _is_there if item.kind == SIGN else _is_paint
            kept[own] = is_there(item, detections["score"][own], drive, threshold_of[item.kind])
    return kept


def are_strong(detections: Table, threshold_of: Mapping[str, float]) -> np.ndarray:
    return detections["score"] >= [threshold_of.get(kind, 0) for kind in detections["kind"]]


def _is_a_drive(frames: Table) -> bool:
    placed = all(frames.has(name) for name in (GEOMETRY, "width", "height"))
    return placed and len(set(frames["frame_id"])) == len(frames)


def _is_there(item: Found, scores: np.ndarray, drive: LocatedDrive, threshold: float) -> bool:
    if scores.max() < threshold:
        return False
    if item.reason in _MOVING:
        return bool(np.sort(scores)[-BEST_VIEWS:].mean() >= _SURE)
    plain = _frames_that_must_show(item, drive)
    missed = len(np.setdiff1d(plain, drive.rig.frames[item.rows]))
    views = np.r_[np.zeros(missed), np.sort(scores)]
    seen_share = len(scores) / len(views)
    belief = views[-BEST_VIEWS:].mean() * min(1, 0.5 + 0.5 * seen_share / _SEEN_SHARE_NEEDED)
    return bool(belief >= threshold or scores.max() >= _SURE)


def _is_paint(item: Found, scores: np.ndarray, drive: LocatedDrive, threshold: float) -> bool:
    """A frame that shows its spot from near by and finds nothing counts as a score of 0."""
    rig = drive.rig
    clear = frames_showing(rig, drive.correction, item.rows[0], item.xy_m)
    missed = len(np.setdiff1d(clear, rig.frames[item.rows]))
    views = np.r_[np.zeros(missed), np.sort(scores)]
    if (rig.poses.photos or len(views) == 1) and scores.max() >= _SURE_ALONE:
        return True
    if len(views) == 1:
        return False
    return bool(
        views[-BEST_VIEWS:].mean() >= threshold and len(scores) >= _SEEN_SHARE_NEEDED * len(views)
    )


def _frames_that_must_show(item: Found, drive: LocatedDrive) -> np.ndarray:
    """Those that have its place in the picture, large enough, from a side where it has a face."""
    rig, poses = drive.rig, drive.rig.poses
    ends = np.searchsorted(poses.dist_m, item.dist_m + np.array([-_REACH_M, _REACH_M]))
    near = np.arange(*ends)
    if not len(near):
        return near
    best = item.rows[0]
    everywhere = rig.seen_from(near, rig.which[best])
    pixels, offsets_m = everywhere.project(np.r_[item.xy_m, item.level_m], drive.correction)
    lens = rig.cameras[rig.which[best]].lens
    size_px = lens.fy * item.size_m / np.linalg.norm(offsets_m, axis=1)
    bearings = np.arctan2(offsets_m[:, 0], offsets_m[:, 1])
    seen_from = bearings[np.isin(near, rig.frames[item.rows])]
    alike = np.cos(bearings[:, None] - seen_from).max(axis=1, initial=-1)
    inside = lens.shows(pixels, _EDGE_PX + size_px[:, None] / 2)
    return near[
        inside & (size_px >= _PLAIN_SIZE_PX) & (alike > np.cos(np.radians(_PLAIN_ANGLE_DEG)))
    ]
