"""From frames to the detections that the drive as a whole bears out."""

from __future__ import annotations

from collections import Counter

import numpy as np

from ..base.tables import Table
from ..base.work.pool import Work
from ..common.camera_settings import Settings
from ..common.classes import LINE, MARKING, SIGN
from ..common.progress import SILENT, Progress
from .locating.following import are_strong, confirmed_sightings
from .recognition.detect import Detected, detect
from .recognition.recogniser import Models


def find_assets(
    frames: Table, camera: Settings, models: Models, work: Work, progress: Progress = SILENT
) -> Detected:
    faint_too = detect(frames, camera, models, work, progress)
    detections, recogniser = faint_too.detections, models.load()
    of_kind = {SIGN: recogniser.signs.threshold, MARKING: recogniser.markings.threshold}
    kept = confirmed_sightings(frames, detections, camera, of_kind)
    is_strong, counts = are_strong(detections, of_kind), Counter(detections["kind"][kept])
    progress.info(
        f"{counts[SIGN]} sightings of signs, {counts[MARKING]} of markings and {counts[LINE]} of "
        f"lines in {faint_too.frames_read} frames. Following them added "
        f"{np.sum(kept & ~is_strong)} faint sightings, and left out {np.sum(~kept & is_strong)} "
        "that moved or that other frames did not bear out."
    )
    return faint_too.only(kept)
