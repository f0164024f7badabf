"""From frames to the detections that the drive as a whole bears out."""

from __future__ import annotations

import numpy as np

from ..base.tables import Table
from ..base.work.pool import Work
from ..common.camera_settings import Settings
from ..common.classes import SIGN
from ..common.progress import SILENT, Progress
from .locating.following import confirmed_sightings
from .recognition.detect import Detected, detect
from .recognition.recogniser import Models


def find_assets(
    frames: Table, camera: Settings, models: Models, work: Work, progress: Progress = SILENT
) -> Detected:
    faint_too = detect(frames, camera, models, work, progress)
    threshold = models.load().signs.threshold
    kept = confirmed_sightings(frames, faint_too.detections, camera, threshold)
    is_strong = faint_too.detections["score"] >= threshold
    is_sign = faint_too.detections["kind"] == SIGN
    progress.info(
        f"{np.sum(kept & is_sign)} sightings of signs and {np.sum(~is_sign)} of markings in "
        f"{faint_too.frames_read} frames. Following the signs added "
        f"{np.sum(kept & is_sign & ~is_strong)} faint sightings, and left out "
        f"{np.sum(~kept & is_strong)} that moved or that other frames did not bear out."
    )
    return faint_too.only(kept)
