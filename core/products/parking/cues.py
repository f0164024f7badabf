"""Looks for each cue in the frames of a survey."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...base.tables import Table
from ...base.video.clip import turned
from ...base.video.frames import frame_keys, in_batches, pictures_of
from ...base.work.keys import content_key, key_for
from ...base.work.pool import Outcome, Work
from ...common.classes import SIGN
from ...common.errors import UserError
from ...common.progress import SILENT, Progress
from ...common.schema import BOX
from ...survey.camera.mount import Camera, Mount
from ...survey.recognition.boxes import ious, keep_best
from ...survey.recognition.pretrained import EverydayObjects
from ...survey.recognition.recogniser import Models
from ...survey.recognition.yolo import Sighting, YoloModel
from ...survey.storing.cameras import Record, camera_from
from .kerbs import find_kerbs

PARKING_CLASSES = ("parking", "no_parking")
METER = "parking meter"
WEAKEST_SIGN = 0.1
_WEAKEST_METER = 0.1


@dataclass(frozen=True)
class Cues:
    """Signs are always looked for."""

    kerbs: bool = True
    meters: bool = False
    meter_model: Path | None = None

    @property
    def not_run(self) -> list[str]:
        return [name for name, run in (("meter", self.meters), ("kerb", self.kerbs)) if not run]


def look(
    frames: Table,
    curvatures: np.ndarray,
    camera: Record,
    cues: Cues,
    work: Work,
    progress: Progress,
) -> list[dict[str, Any] | None]:
    """For each frame of one drive: its `boxes` and `kerbs`, or None if it cannot be read."""
    if cues.meters:
        _meter_finder(cues.meter_model, progress)
    own = content_key(cues.meter_model) if cues.meter_model else ""
    shared = key_for(Models().key, asdict(cues), own, camera)
    curvatures = curvatures.round(4)
    keys = [
        key_for("parking", shared, *pair)
        for pair in zip(frame_keys(frames), curvatures, strict=True)
    ]
    undone = np.flatnonzero([not work.has(key) for key in keys])
    batches = (
        ([keys[row] for row in rows], (frames.take(rows), curvatures[rows], camera, cues))
        for rows in in_batches(frames, undone, work.batch_size(len(undone)))
    )
    for problem in work.compute(_look_in, batches, len(undone), progress):
        progress.warn(problem)
    return [json.loads(work.get(key) or b"null") for key in keys]


def _look_in(frames: Table, curvatures: np.ndarray, record: Record, cues: Cues) -> Outcome:
    recogniser, outcome = Models().load(), Outcome([None] * len(frames))
    for row, picture in pictures_of(frames, Progress.into(outcome.problems)):
        picture, camera = (
            turned(picture, Mount.of(record["mount"]).upright_turns),
            camera_from(record, frames, row),
        )
        if picture.shape[:2] != (camera.lens.height, camera.lens.width):
            camera = replace(camera, lens=camera.lens.resized(*picture.shape[1::-1]))
        boxes = parking_signs(
            recogniser.find_signs(picture, camera, True, WEAKEST_SIGN, shrink=False)
        )
        boxes += map(_as_box, _meters(picture, cues.meter_model) if cues.meters else ())
        kerbs = kerbs_in(picture, camera, curvatures[row]) if cues.kerbs else []
        outcome.results[row] = json.dumps({"boxes": boxes, "kerbs": kerbs}).encode()
    return outcome


def parking_signs(signs: list[Sighting]) -> list[dict[str, Any]]:
    return [_as_box(sign) for sign in signs if sign.asset_class in PARKING_CLASSES]


def kerbs_in(picture: np.ndarray, camera: Camera, curvature: float) -> list[dict[str, Any]]:
    kerbs = find_kerbs(picture, camera, curvature)
    return [asdict(kerb) | {"outline": kerb.outline.tolist()} for kerb in kerbs]


def _as_box(seen: Sighting) -> dict[str, Any]:
    named = {"kind": SIGN, "class": seen.asset_class, "score": seen.score * seen.class_share}
    return named | dict(zip(BOX, seen.box.tolist(), strict=True))


def _meters(picture: np.ndarray, model: Path | None) -> list[Sighting]:
    seen = _meter_finder(model).find_in_frame(picture, _WEAKEST_METER)
    meters = [sighting for sighting in seen if sighting.asset_class == METER]
    boxes = np.array([meter.box for meter in meters]).reshape(-1, 4)
    best = keep_best(np.array([meter.score for meter in meters]), ious(boxes, boxes) > 0.3)
    return [meters[index] for index in best]


_finders: dict[str, EverydayObjects | YoloModel] = {}


def _meter_finder(model: Path | None, progress: Progress = SILENT) -> EverydayObjects | YoloModel:
    if (key := content_key(model) if model else "") in _finders:
        return _finders[key]
    if not model:
        return _finders.setdefault(key, EverydayObjects(progress))
    own = YoloModel(model, None)
    own.classes = [METER if name.replace("_", " ").lower() == METER else "" for name in own.names]
    if METER not in own.classes:
        raise UserError(f'{model} has no class "{METER}". Choose a model trained on COCO.')
    return _finders.setdefault(key, own)
