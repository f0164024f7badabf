"""The source paper's table of frame spacing, by distance and by fixed time, on a real track.

Usage: dev.py python scripts/benchmarks/spacing.py LOG

Frames are rounded to those of a 120 fps video. Spacing is measured between the log's own fixes,
interpolated to each frame, not along the smoothed path that the sampler used.
"""

import sys
from pathlib import Path

import numpy as np
from road_asset_mapper.core.base.geodesy import distances_m
from road_asset_mapper.core.survey.sampling import Spacing, sample_frames, spacing_statistics
from road_asset_mapper.core.survey.telemetry.track import import_track

if __name__ == "__main__":
    track = import_track(Path(sys.argv[1]))
    print("| Target | Strategy | Frames | SD m | CV | Short | Long | Within 20% |")
    for target_m in (6.5, 13):
        by_distance = sample_frames(track, Spacing(target_m))
        by_time = sample_frames(track, Spacing(seconds=np.ptp(track["video_s"]) / len(by_distance)))
        for title, frames in (("distance", by_distance), ("fixed time", by_time)):
            times_s = np.round(frames["video_s"] * 120) / 120
            places = np.stack([np.interp(times_s, track["video_s"], a) for a in track.lon_lat.T], 1)
            s = spacing_statistics(distances_m(places[:-1], places[1:]), target_m)
            print(
                f"| {target_m} m | {title} | {len(frames)} | {s.sd_m:.2f} | "
                f"{s.sd_m / s.mean_m:.1%} ",
                end="",
            )
            print(f"| {s.short} | {s.long} | {s.within_20_percent:.1%} |")
