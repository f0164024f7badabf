"""The sample survey that new users try first."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ...base.tables import write_table
from ...common.progress import SILENT, Progress
from .drive import Drive, front_camera, rear_camera
from .world import build_world, vary_lines


def write_sample(folder: Path, progress: Progress = SILENT) -> dict[str, str]:
    """Render two videos and a log; return them as the inputs of Map survey."""
    folder.mkdir(parents=True, exist_ok=True)
    drive = Drive(build_world(seed=7, length_m=260))
    vary_lines(np.random.default_rng(7), drive.world)
    progress.info(f"Rendering a {drive.duration_s:.0f}-second sample drive in {folder}.")
    for table in (drive.true_signs(), drive.true_markings(), drive.true_lines()):
        write_table(folder / "truth.gpkg", table)
    return {
        "FRONT": str(
            drive.film(folder / "front.mp4", front_camera(), progress=progress.part(0, 0.5))
        ),
        "REAR": str(drive.film(folder / "rear.mp4", rear_camera(), progress=progress.part(0.5, 1))),
        "GPS": str(drive.write_log(folder / "drive.gpx", cep_m=1.0)),
        "COUNTRY": "IT",
        "FRONT_CAMERA": "hfov_deg=90; gps_cep_m=1",
        "REAR_CAMERA": "hfov_deg=90; gps_cep_m=1",
    }
