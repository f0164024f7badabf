"""The detection step: runs both models over a table of frames, each frame once."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...base.drives import split_drives
from ...base.tables import Table
from ...base.video.clip import turned
from ...base.video.frames import frame_keys, in_batches, pictures_of
from ...base.video.hardware import decoder_name
from ...base.work.keys import key_for
from ...base.work.pool import Outcome, Work
from ...common.camera_settings import Settings
from ...common.catalogue import legend_of_type
from ...common.classes import SIGN
from ...common.errors import UserError
from ...common.progress import SILENT, Progress
from ...common.schema import BOX, DETECTIONS
from ..camera.choose import choose_lens
from ..camera.lens import PANORAMA
from ..camera.mount import Camera, Mount
from ..camera.survey import frame_mount, survey_mounts
from .boxes import corners
from .close_ups import close_up, to_wkt
from .recogniser import Models
from .runtime import device_name
from .yolo import Sighting

CloseUpKey = tuple[str, int]  # the key of a frame's result, and a place among its sightings


@dataclass(frozen=True)
class Detected:
    detections: Table
    close_ups: list[CloseUpKey]  # of each detection
    mounts: dict[float, Mount]  # by `drive`
    frames_read: int

    def only(self, kept: np.ndarray) -> Detected:
        """With the detections numbered anew."""
        detections = self.detections.take(kept)
        detections["det_id"][:] = np.arange(1, len(detections) + 1)
        close_ups = [self.close_ups[row] for row in np.flatnonzero(kept)]
        return replace(self, detections=detections, close_ups=close_ups)


def detect(
    frames: Table, settings: Settings, models: Models, work: Work, progress: Progress = SILENT
) -> Detected:
    """Faint sightings are among the results."""
    if not len(frames):
        raise UserError("The frames table is empty. Sample frames first, or select some.")
    frames.require("frame_id", "source")
    models.load()  # a wrong model is refused before any work is done
    progress.info(
        f"Running the models on {device_name()} in {work.workers} threads, and decoding "
        f"{decoder_name(Path(frames['source'][0]))}."
    )
    drives = [frames.take(rows) for rows, _ in split_drives(frames)]
    mounts = survey_mounts(drives, settings, work, progress.part(0, 0.03))
    keys, models_key = [], models.key
    for drive, mount in zip(drives, mounts, strict=True):
        shown = enumerate(frame_keys(drive))
        inputs = ((picture, frame_mount(mount, drive, row).to_text()) for row, picture in shown)
        keys.append([key_for("detect", models_key, settings, *each) for each in inputs])
    waiting = [np.flatnonzero([not work.has(key) for key in own]) for own in keys]
    total = sum(map(len, waiting))
    if total < len(frames):
        progress.info(f"{len(frames) - total} of {len(frames)} frames were done in an earlier run.")
    batches = (
        ([own[row] for row in rows], (drive.take(rows), settings, mount, models))
        for drive, mount, own, undone in zip(drives, mounts, keys, waiting, strict=True)
        for rows in in_batches(drive, undone, work.batch_size(total))
    )
    problems = work.compute(_detect_in, batches, total, progress.part(0.03, 1))
    for problem in problems:
        progress.warn(problem)
    parts, close_ups, done = [], [], 0
    for drive, own in zip(drives, keys, strict=True):
        for row, key in enumerate(own):
            result = work.get(key)
            done += result is not None
            if result and (found := json.loads(result)):
                shared = {"frame_id": drive["frame_id"][row]}
                parts += [{n: v for n, v in f.items() if n != "close_up"} | shared for f in found]
                close_ups += [(key, place) for place in range(len(found))]
    if not done:
        raise UserError("No frame could be read. " + " ".join(problems[:3]))
    detections = Table.from_rows(DETECTIONS, parts)
    order = np.argsort(detections["frame_id"], kind="stable")
    detections = detections.take(order)
    detections["det_id"][:] = np.arange(1, len(detections) + 1)
    mounts_by_drive = {d["drive"][0]: mount for d, mount in zip(drives, mounts, strict=True)}
    return Detected(detections, [close_ups[row] for row in order], mounts_by_drive, done)


def stored_close_up(work: Work, key: CloseUpKey) -> tuple[str, bytes]:
    of_frame, place = key
    outline, jpeg = json.loads(work.get(of_frame) or b"[]")[place]["close_up"]
    return outline, base64.b64decode(jpeg)


def upright_pictures(
    frames: Table, settings: Settings, mount: Mount, problems: list[str]
) -> Iterator[tuple[int, np.ndarray, Camera]]:
    for row, picture in pictures_of(frames, Progress.into(problems)):
        picture = turned(picture, mount.upright_turns)
        lens = choose_lens(settings, frames["source"][row], *picture.shape[1::-1]).lens
        yield row, picture, frame_mount(mount, frames, row).camera(lens)


def _detect_in(frames: Table, settings: Settings, mount: Mount, models: Models) -> Outcome:
    recognise, outcome = models.load(), Outcome([None] * len(frames))
    for row, picture, camera in upright_pictures(frames, settings, mount, outcome.problems):
        aim_known = mount.is_measured or camera.lens.projection == PANORAMA
        own = recognise.horizon.aimed(picture, camera.lens, frame_mount(mount, frames, row))
        sightings = recognise(picture, own.camera(camera.lens), aim_known)
        found = [_as_row(picture, *each) | {"mount": own.to_text()} for each in sightings]
        outcome.results[row] = json.dumps(found).encode()
    return outcome


def _as_row(picture: np.ndarray, kind: str, sighting: Sighting) -> dict[str, Any]:
    outline = corners(sighting.box) if sighting.outline is None else sighting.outline
    row = {
        "kind": kind,
        "class": sighting.asset_class,
        "type": sighting.sign_type,
        "type_score": round(sighting.type_score, 3),
        "legend": legend_of_type(sighting.sign_type),
        "score": round(sighting.score, 3),
        **dict(zip(BOX, sighting.box.round(1).tolist(), strict=True)),
        "outline": "" if sighting.outline is None else to_wkt(outline),
    }
    if sighting.paint:  # a line is in every frame, so only its chosen frame gets a close-up
        return row | asdict(sighting.paint)
    inner, jpeg = close_up(picture, outline, kind == SIGN)
    return row | {"close_up": [inner, base64.b64encode(jpeg).decode()]}
