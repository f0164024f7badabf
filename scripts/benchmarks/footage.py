"""Renders the footage that the speed benchmarks share.

Usage: dev.py python scripts/benchmarks/footage.py WORK_FOLDER

One lap of about 20 seconds is rendered for each camera. Longer drives repeat its pictures, each
lap starting where the last one ended, so that minutes of 120 fps video take no hours to make.
"""

import sys
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from itertools import count
from pathlib import Path

import av
import numpy as np
import shapely
from road_asset_mapper.core.base.tables import GEOMETRY, Table
from road_asset_mapper.core.common.progress import Progress
from road_asset_mapper.core.survey.sampling import Spacing, sample_frames
from road_asset_mapper.core.survey.telemetry.export import write_gpx, write_jpegs
from road_asset_mapper.core.survey.telemetry.track import import_track
from road_asset_mapper.core.training.rendering.drive import (
    Drive,
    Encoding,
    front_camera,
    rear_camera,
)
from road_asset_mapper.core.training.rendering.world import build_world

LAP_M = 170
_AS_THE_PAPER = Encoding(fps=120, megabits=60, noise=3, held_for=3)
KINDS = {
    "front": (front_camera(1920), _AS_THE_PAPER),
    "rear": (rear_camera(1920), _AS_THE_PAPER),
    "dashcam": (front_camera(1920), Encoding(fps=30, key_every_s=2, megabits=15, noise=2)),
    "4k": (
        front_camera(3840),
        Encoding(fps=30, key_every_s=1, codec="libx265", megabits=45, noise=2),
    ),
}


@cache
def lap() -> Drive:
    """The first world that ends as it began, so that laps join without a kink."""
    worlds = (build_world(seed, LAP_M) for seed in count(700))
    return Drive(next(w for w in worlds if abs(w.heading_at(LAP_M) - w.heading_at(0)) < 0.3))


@dataclass(frozen=True)
class Laps:
    work: Path
    count: int

    @property
    def lap_s(self) -> int:
        return int(lap().duration_s) // 2 * 2  # whole groups of pictures

    def repeated(self, table: Table) -> Table:
        plane, parts = lap().plane, []
        step_m = np.diff(lap().pose_at(np.array([0, self.lap_s]))[0], axis=0)[0]
        for number in range(self.count):
            part = table.take(np.arange(len(table)))
            part[GEOMETRY][:] = shapely.transform(
                part[GEOMETRY],
                lambda p, n=number: plane.to_degrees(plane.to_metres(p) + n * step_m),
            )
            part["utc"][:] += number * self.lap_s
            parts.append(part)
        return Table.joined(table.layout, parts)

    def truth(self) -> tuple[Table, Table]:
        """Without what stands beyond the end of a lap."""
        end_m = lap().pose_at(np.array([self.lap_s]))[0][0]
        ahead = lap().world.place(LAP_M) - lap().world.place(LAP_M - 1)
        tables = (lap().true_signs(), lap().true_markings())
        passed = (t.take((lap().plane.to_metres(t.lon_lat) - end_m) @ ahead < 0) for t in tables)
        return self.repeated(next(passed)), self.repeated(next(passed))

    def log(self) -> Path:
        track, path = lap().track(), self.work / f"laps-{self.count}.gpx"
        write_gpx(self.repeated(track.take(track["video_s"] < self.lap_s - 0.01)), path)
        return path

    def video(self, kind: str) -> Path:
        one, path = self.work / f"{kind}.mp4", self.work / f"{kind}-{self.count}.mp4"
        if not one.exists():
            lap().film(self.work / "draft.mp4", *KINDS[kind]).rename(one)
        if not path.exists():
            self._repeat(one, self.work / "draft.mp4").rename(path)
        return path

    def photos(self) -> Path:
        folder = self.work / f"photos-{self.count}"
        if not folder.exists():
            frames = sample_frames(import_track(self.video("dashcam"), self.log()), Spacing(4))
            write_jpegs(frames, folder, Progress())
        return folder

    def _repeat(self, source: Path, target: Path) -> Path:
        with av.open(source) as original, av.open(target, "w") as copy:
            copy.metadata["creation_time"] = datetime.fromtimestamp(
                lap().start_utc_s, UTC
            ).isoformat()
            stream = original.streams.video[0]
            written = copy.add_stream_from_template(stream)
            ticks = int(self.lap_s / float(stream.time_base or 1) + 0.5)
            for number in range(self.count):
                original.seek(0)
                for packet in original.demux(stream):
                    if packet.pts is not None and packet.dts is not None and packet.pts < ticks:
                        packet.pts += number * ticks
                        packet.dts += number * ticks
                        packet.stream = written
                        copy.mux(packet)
        return target


if __name__ == "__main__":
    (work := Path(sys.argv[1])).mkdir(parents=True, exist_ok=True)
    for name in KINDS:
        print(Laps(work, 2).video(name), flush=True)
