"""Accuracy from video to map on rendered drives, beside the source paper's method.

Usage: dev.py python scripts/benchmarks/rendered.py WORK_FOLDER [FIRST_SEED SEEDS]

Each world is filmed twice: level, and with the mount 5 degrees off in pitch and yaw. Only the
field of view and the receiver's rating are declared. Videos and detections are kept in the work
folder. Each row applies several independent GPS errors to the same detections.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from road_asset_mapper.core.base.geodesy import distances_m
from road_asset_mapper.core.base.tables import Table, read_table, write_table
from road_asset_mapper.core.base.video.clip import nearest
from road_asset_mapper.core.base.work.pool import open_work
from road_asset_mapper.core.common.schema import DETECTIONS, FRAMES
from road_asset_mapper.core.survey.locating.georeference import georeference
from road_asset_mapper.core.survey.recognition.recogniser import Models
from road_asset_mapper.core.survey.sampling import Spacing, sample_frames
from road_asset_mapper.core.survey.sighting import find_assets
from road_asset_mapper.core.survey.telemetry.track import import_track
from road_asset_mapper.core.training.rendering.drive import Drive, Encoding, front_camera
from road_asset_mapper.core.training.rendering.world import build_world
from road_asset_mapper.scripts.simulation.scoring import Score, score

LENGTH_M, DRAWS = 450, 6
GIVEN = {"hfov_deg": 90}
# Title, mount, the receiver's CEP, its rate, passes.
ROWS = (
    ("Exact GPS", "level", 0, 10, 1),
    ("Exact GPS, frames twice as far apart", "sparse", 0, 10, 1),
    ("2 m CEP", "level", 2, 10, 1),
    ("2 m CEP, 3 passes", "level", 2, 10, 3),
    ("2 m CEP, 1 Hz", "level", 2, 1, 1),
    ("2 m CEP, mount 5° off", "off", 2, 10, 1),
)


def detected(work: Path, drive: Drive, mount: str) -> tuple[Table, Table]:
    if mount == "sparse":  # as heavy footage is sampled
        frames, found = detected(work, drive, "level")
        return frames.take(frames["frame_id"] % 2 == 0), found.take(found["frame_id"] % 2 == 0)
    video, tables = (work / f"{drive.seed}-{mount}.{suffix}" for suffix in ("mp4", "gpkg"))
    if not video.exists():
        camera = replace(
            front_camera(1920), pitch_deg=-5 * (mount == "off"), yaw_deg=5 * (mount == "off")
        )
        drive.film(video, camera, Encoding(fps=10, noise=2))
    if not tables.exists():
        frames = sample_frames(import_track(video, drive.write_log(video.with_suffix(".gpx"))))
        with open_work() as pool:
            for table in (frames, find_assets(frames, GIVEN, Models(), pool).detections):
                write_table(tables, table)
    return read_table(tables, FRAMES, "frames"), read_table(tables, DETECTIONS, "detections")


def with_receiver(drive: Drive, exact: Table, cep_m: float, rate_hz: float, number: int) -> Table:
    """The same frames, placed by another receiver, as a pass of its own."""
    track = replace(drive, gps_seed=number).track(cep_m, rate_hz)
    dense = sample_frames(track, Spacing(seconds=0.01))
    frames = dense.take(nearest(dense["video_s"], exact["video_s"]))
    for name in ("width", "height", "source"):
        frames[name][:] = exact[name]
    frames["frame_id"][:], frames["drive"][:] = exact["frame_id"] + 10_000 * number, number
    frames["utc"][:] += 900 * number
    return frames


def measure(
    work: Path, seeds: range, mount: str, cep_m: float, rate_hz: float, passes: int
) -> None:
    signs, markings, receiver_m = Score(), Score(), []
    papers_m: list[float] = []
    for seed in seeds:
        drive = Drive(build_world(seed, LENGTH_M, keep_left=seed % 3 == 0), seed)
        exact, found = detected(work, drive, mount)
        true_places = drive.plane.to_degrees(drive.pose_at(exact["video_s"])[0])
        for draw in range(DRAWS if cep_m else 1):
            numbers = range(draw * passes + 1, (draw + 1) * passes + 1)
            samples = [with_receiver(drive, exact, cep_m, rate_hz, n) for n in numbers]
            receiver_m += [distances_m(f.lon_lat, true_places).mean() for f in samples]
            frames, detections = (
                Table.joined(FRAMES, samples),
                Table.joined(DETECTIONS, [found] * passes),
            )
            detections["frame_id"][:] += np.repeat(numbers, len(found)) * 10_000
            detections["det_id"][:] = np.nan
            assets = georeference(frames, detections, {"": GIVEN | {"gps_cep_m": cep_m}})
            radius_m = 3 + 2 * cep_m
            signs += score(assets.signs, drive.true_signs(), radius_m)
            markings += score(assets.markings, drive.true_markings(), radius_m)
            # The paper's method, given our own grouping: the vehicle at the last sighting.
            last = [
                assets.detections["frame_id"][assets.detections["asset_id"] == n].max()
                for n in assets.signs["asset_id"]
            ]
            assets.signs["geometry"][:] = frames["geometry"][
                nearest(frames["frame_id"], np.array(last))
            ]
            papers_m += score(assets.signs, drive.true_signs(), 40).errors_m
    for result in (signs, markings):
        print(
            f"| {result.recall:.3f} / {result.precision:.3f} | {np.mean(result.errors_m):.2f} ",
            end="",
        )
    facing = np.mean(np.less_equal(signs.facing_errors_deg, 20))
    print(f"| {np.mean(receiver_m):.2f} | {np.mean(papers_m):.1f} | {facing:.0%} ", end="")
    print(
        f"| {(signs + markings).within_stated:.0%} | {signs.truths} + {markings.truths} |",
        flush=True,
    )


if __name__ == "__main__":
    work = Path(sys.argv[1])
    work.mkdir(parents=True, exist_ok=True)
    first, count = map(int, sys.argv[2:] or (600, 3))
    print(
        "| Case | Signs: recall / precision | Error m | Markings: recall / precision | Error m ",
        end="",
    )
    print("| Receiver m | Paper's method m | Facing within 20° | Within `error_m` | Assets |")
    for title, mount, cep_m, rate_hz, passes in ROWS:
        print(f"| {title} ", end="")
        measure(work, range(first, first + count), mount, cep_m, rate_hz, passes)
