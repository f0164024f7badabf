"""Each drive's camera, in the form in which an inventory's settings hold it."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ...base.tables import Table
from ..camera.choose import ChosenLens
from ..camera.lens import Lens
from ..camera.mount import MOUNT_KEYS, Camera, Mount
from ..locating.poses import Poses
from ..locating.rig import Correction, Rig

Record = dict[str, Any]


def camera_record(camera: Camera, correction: Correction, mount: Mount, cep_m: float) -> Record:
    """`camera` is corrected already; the rest of the correction concerns the vehicle."""
    return asdict(camera) | {
        "hfov_deg": camera.lens.hfov_deg,
        "lag_s": correction.lag_s,
        "lever_m": correction.lever_m,
        "gps_cep_m": cep_m,
        "mount": mount.known(),
    }


def camera_from(record: Record, frames: Table | None = None, row: int = 0) -> Camera:
    """With a frame, a panorama is turned by that frame's direction tag where the drive was."""
    lens = Lens(**record["lens"] | {"distortion": tuple(record["lens"]["distortion"])})
    camera = Camera(lens, **{name: record[name] for name in MOUNT_KEYS})
    if frames is not None and Mount.of(record["mount"]).by_tag:
        yaw_deg = float(frames["view_deg"][row] - frames["heading"][row]) % 360
        return replace(camera, yaw_deg=yaw_deg) if np.isfinite(yaw_deg) else camera
    return camera


def correction_from(record: Record) -> Correction:
    return Correction(lag_s=record["lag_s"], lever_m=record["lever_m"])


def rig_from(record: Record, frames: Table, poses: Poses, rows: np.ndarray) -> Rig:
    """For detections in these rows of one drive's frames."""
    numbers: dict[Camera, int] = {}
    which = [numbers.setdefault(camera_from(record, frames, row), len(numbers)) for row in rows]
    cameras = list(numbers)
    lens = ChosenLens(cameras[0].lens, "from the inventory", 0)
    return Rig(poses, rows, cameras, np.array(which), lens, Mount.of(record["mount"]))
