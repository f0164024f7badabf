"""Renders the drive that the tests share. Runs in the engine's Python."""

import runpy
import sys
from pathlib import Path

runpy.run_path(str(Path(__file__).resolve().parents[2] / "bridge" / "launch.py"))

from road_asset_mapper.core.base.tables import write_table  # noqa: E402
from road_asset_mapper.core.training.rendering.drive import Drive, front_camera, rear_camera  # noqa: E402
from road_asset_mapper.core.training.rendering.world import build_world  # noqa: E402

folder = Path(sys.argv[1])
drive = Drive(build_world(seed=21, length_m=200))
drive.film(folder / "front.mp4", front_camera())
drive.film(folder / "rear.mp4", rear_camera(640))
drive.write_log(folder / "drive.gpx")
for table in (drive.true_signs(), drive.true_markings(), drive.true_lines()):
    write_table(folder / "truth.gpkg", table)
