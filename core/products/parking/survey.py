"""The whole job: from an inventory and its footage to parking evidence."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from ...base.drives import split_drives
from ...base.geodesy import Plane
from ...base.inventory_tables import standing_table, table_of
from ...base.roads import Roads, driven_roads
from ...base.tables import Table, groups
from ...base.work.pool import Work
from ...common.errors import UserError
from ...common.inventory.opening import reading
from ...common.progress import Progress
from ...common.schema import BOX, DETECTIONS, FRAMES, KERBS, METERS, SIGNS, Review
from ...survey.locating.poses import Poses
from ...survey.recognition.boxes import overlap_shares
from .cues import PARKING_CLASSES, Cues, look
from .evidence import Rule, pool
from .findings import Drive, Finding

_FRAMES_APART_M = 4.0
_SAME_SIGN_M, _SAME_METER_M = 2.5, 3.0


def map_parking(
    inventory: Path,
    roads: Roads | None,
    length_m: float,
    cues: Cues,
    rule: Rule,
    work: Work,
    progress: Progress,
) -> list[Table]:
    """The segments, kerbs and meters."""
    with reading(inventory) as opened:
        cameras, frames = opened.setting("cameras"), table_of(opened, FRAMES)
        signs, standing = table_of(opened, SIGNS), standing_table(opened, SIGNS)
        explained = _other_signs(table_of(opened, DETECTIONS), standing)
    is_standing = np.isin(signs["asset_id"], standing["asset_id"])
    findings: list[Finding] = []
    plane, kerbs, meters, done, read = Plane(frames.lon_lat), [], [], 0, 0
    for rows, times_s in split_drives(frames):
        own, record = frames.take(rows), cameras[f"{frames['drive'][rows[0]]:.0f}"]
        poses = Poses.of(own, times_s, plane)
        looked = np.unique(poses.dist_m // _FRAMES_APART_M, return_index=True)[1]
        share = progress.part(done / len(frames), (done := done + len(rows)) / len(frames))
        results = look(own.take(looked), poses.curvature[looked], record, cues, work, share)
        seen = {int(row): result for row, result in zip(looked, results, strict=True) if result}
        for row, result in seen.items():
            result["boxes"] = _unexplained(result["boxes"], explained.get(own["frame_id"][row]))
        drive, read = Drive(own, poses, record, plane), read + len(seen)
        placed = drive.place(seen)
        findings += _with_inventory(placed.findings, signs, is_standing, drive, own, plane)
        kerbs += placed.kerbs
        meters.append(Table.from_rows(METERS, placed.meters))
    if not read:
        raise UserError(
            f"None of the footage of {inventory} can be read. Put it back where it was when the "
            f"survey was mapped, such as {frames['source'][0]}."
        )
    segments = roads.cut(length_m) if roads else driven_roads(frames, length_m)
    evidence = pool(segments, findings, plane, rule, cues.not_run)
    states, counts = np.unique(evidence["state"], return_counts=True)
    listed = ", ".join(f"{n} {s.replace('_', ' ')}" for s, n in zip(states, counts, strict=True))
    progress.info(
        f"Sides of segments: {listed}. Cues not run: {', '.join(cues.not_run) or 'none'}."
    )
    return [evidence, Table.from_rows(KERBS, kerbs), _once_each(meters, plane)]


def _other_signs(seen: Table, signs: Table) -> dict[float, np.ndarray]:
    """By frame, the boxes of signs that turned out to be of another class."""
    others = ~np.isin(signs["class"], (*PARKING_CLASSES, "other"))
    seen = seen.take(np.isin(seen["asset_id"], signs["asset_id"][others]))
    boxes = np.stack([seen[name] for name in BOX], -1)
    return {seen["frame_id"][rows[0]]: boxes[rows] for rows in groups(seen["frame_id"])}


def _unexplained(found: list[dict[str, Any]], others: np.ndarray | None) -> list[dict[str, Any]]:
    if others is None or not found:
        return found
    shares = overlap_shares(np.array([[box[name] for name in BOX] for box in found]), others)
    return [box for box, share in zip(found, shares.max(axis=1), strict=True) if share < 0.5]


def _with_inventory(
    findings: list[Finding],
    signs: Table,
    is_standing: np.ndarray,
    drive: Drive,
    frames: Table,
    plane: Plane,
) -> Iterator[Finding]:
    """The inventory's own parking signs count too, and a reviewer's word outranks a detection."""
    is_placed = np.isfinite(signs.lon_lat[:, 0])
    signs, is_standing = signs.take(is_placed), is_standing[is_placed]
    xy_m, is_parking = plane.to_metres(signs.lon_lat), np.isin(signs["class"], PARKING_CLASSES)
    mapped_so = np.array(
        [text.split("|")[0] in PARKING_CLASSES for text in signs["as_mapped"]], bool
    )
    standing = is_parking & is_standing
    disowned = KDTree(xy_m[mapped_so & ~standing])
    yield from (f for f in findings if f.cue != "sign" or disowned.query(f.xy_m)[0] > _SAME_SIGN_M)
    row_of = {frame_id: row for row, frame_id in enumerate(frames["frame_id"])}
    for row in np.flatnonzero(standing & np.isin(signs["frame_id"], frames["frame_id"])).tolist():
        sign = signs.row(row)
        score = sign["score"] if sign["review"] == Review.UNREVIEWED else 1.0
        shown_in = {name: sign[name] for name in ("source", "video_s", "rotate_deg", "outline")}
        yield drive.beside(
            xy_m[row], row_of[sign["frame_id"]], "sign", score, sign["class"], shown_in
        )


def _once_each(by_drive: list[Table], plane: Plane) -> Table:
    """A meter that an earlier drive has placed is not added again."""
    kept = Table.of(METERS, 0, {})
    for meters in by_drive:
        distances_m = KDTree(plane.to_metres(kept.lon_lat)).query(plane.to_metres(meters.lon_lat))[
            0
        ]
        kept = Table.joined(METERS, [kept, meters.take(distances_m > _SAME_METER_M)])
    return kept
