"""Writes frames, with detections as draft labels, for a labelling tool."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from ..base.drives import split_drives
from ..base.geodesy import Plane
from ..base.tables import GEOMETRY, Table, groups
from ..base.video.clip import turned
from ..base.video.frames import pictures_of
from ..common.classes import CLASSES, SIGN
from ..common.errors import UserError
from ..common.progress import Progress
from ..survey.camera.mount import Mount
from ..survey.locating.marking_views import outlines_px
from ..survey.recognition.yolo import WHOLE_FRAME
from .datasets import write_picture, write_settings
from .synthesis.labels import Label

# A sign stays in view for about this far, so no training frame may be nearer to a validation one.
_APART_M = 60.0
_LONGEST_BLOCK_M = 1000.0


def export_dataset(
    frames: Table,
    detections: Table | None,
    kind: str,
    spacing_m: float,
    val_share: float,
    folder: Path,
    progress: Progress,
    judged: np.ndarray | None = None,
) -> dict[str, Counter[str]]:
    """Returns the labels of each class in each split. `judged` frames are never thinned out."""
    if not len(frames):
        raise UserError("The frames table is empty. Sample frames first, or select some.")
    frames.require(GEOMETRY, "frame_id", "source")
    wanted = np.zeros(len(frames), bool) if judged is None else judged
    frames, splits = _split_by_route(frames, wanted, spacing_m, val_share)
    drafts: dict[float, list[Label]] = {}
    quarter_turns: dict[str, int] = {}
    if detections is not None:
        sources = dict(zip(frames["frame_id"], frames["source"], strict=True))
        for frame_id, mount in zip(detections["frame_id"], detections["mount"], strict=True):
            quarter_turns[sources.get(frame_id, "")] = Mount.from_text(mount).upright_turns
        detections = detections.take(detections["kind"] == kind)
        labels = [
            Label(name, np.array([ring.min(axis=0), ring.max(axis=0)]) if kind == SIGN else ring)
            for name, ring in zip(detections["class"], outlines_px(detections), strict=True)
        ]
        drafts = {
            detections["frame_id"][rows[0]]: [labels[row] for row in rows]
            for rows in groups(detections["frame_id"])
        }
    classes = list(
        dict.fromkeys(
            [*CLASSES[kind], *(label.asset_class for found in drafts.values() for label in found)]
        )
    )
    counts: dict[str, Counter[str]] = {"train": Counter(), "val": Counter()}
    written: Counter[str] = Counter()
    for row, picture in progress.each(pictures_of(frames, progress), len(frames)):
        frame_id, source = frames["frame_id"][row], frames["source"][row]
        labels, name = drafts.get(frame_id, []), f"{Path(source).stem}_{frame_id:06.0f}"
        write_picture(
            folder,
            splits[row],
            name,
            turned(picture, quarter_turns.get(source, 0)),
            labels,
            classes,
        )
        counts[splits[row]].update(label.asset_class for label in labels)
        written[splits[row]] += 1
    if not written:
        raise UserError("No frame could be read. Check that the footage is still in its place.")
    write_settings(folder, classes, kind, WHOLE_FRAME)
    progress.info(f"Wrote {written['train']} training and {written['val']} validation pictures.")
    return counts


def _split_by_route(
    frames: Table, wanted: np.ndarray, spacing_m: float, val_share: float
) -> tuple[Table, np.ndarray]:
    """Whole stretches go to validation, and no training frame is near one, from any pass."""
    xy_m = Plane(frames.lon_lat).to_metres(frames.lon_lat)
    rows, route_m = [], []
    along_m = 0.0
    for drive, _ in split_drives(frames):
        last_m = -np.inf
        for row, step_m in zip(
            drive, np.hypot(*np.diff(xy_m[drive], axis=0, prepend=xy_m[drive[:1]]).T), strict=True
        ):
            along_m += step_m
            if along_m - last_m >= 0.9 * spacing_m or wanted[row]:
                rows.append(row)
                route_m.append(last_m := along_m)
    period_m = min(max(along_m, 1e-3), _LONGEST_BLOCK_M / val_share) + 1e-6
    is_val = np.array(route_m) % period_m >= period_m * (1 - val_share)
    is_val[-1] |= not is_val.any()
    xy_m = xy_m[rows]
    is_train = KDTree(xy_m[is_val]).query(xy_m)[0] > _APART_M
    if not is_train.any():
        raise UserError(
            f"The route is too short to keep training and validation frames {_APART_M:.0f} m "
            "apart. "
            "Export a longer drive."
        )
    kept = is_val | is_train
    return frames.take(np.array(rows)[kept]), np.where(is_val, "val", "train")[kept]
