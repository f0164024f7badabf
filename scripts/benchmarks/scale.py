"""Time to georeference many detections. They are simulated; no picture is involved.

Usage: dev.py python scripts/benchmarks/scale.py
"""

import time
from dataclasses import replace

import numpy as np
from road_asset_mapper.core.survey.locating.georeference import georeference
from road_asset_mapper.core.training.rendering.drive import Drive, front_camera
from road_asset_mapper.core.training.rendering.world import build_world
from road_asset_mapper.scripts.simulation.sightings import simulate_survey

if __name__ == "__main__":
    world = build_world(1, 10_000)
    drives = [replace(Drive(world, n), origin=(11 + 0.2 * n, 44)) for n in range(10)]
    frames, detections = simulate_survey(drives, front_camera(1920), cep_m=2)
    print("| Detections | Assets | Seconds | Microseconds each |")
    for count in (10_000, 30_000, 100_000):
        some = detections.take(np.arange(count))
        began = time.perf_counter()
        assets = georeference(
            frames.take(frames["frame_id"] <= some["frame_id"].max()), some, {"": {"hfov_deg": 90}}
        )
        seconds = time.perf_counter() - began
        print(
            f"| {count} | {len(assets.signs) + len(assets.markings)} | {seconds:.1f} | "
            f"{seconds / count * 1e6:.0f} |"
        )
