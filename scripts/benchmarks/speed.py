"""Footage to map against the source paper's recipe, on rendered drives, in one run.

Usage: dev.py python scripts/benchmarks/speed.py WORK_FOLDER [drives] [others] [weights] [sampling]

Ours is the whole command, start-up included, with nothing remembered from an earlier run. The
recipe's time for the long drive is its time for one lap, times the laps: it keeps no state.
`sampling` needs ffmpeg on the PATH, for the peer. Linux and macOS only.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import papers_recipe
from footage import Laps
from road_asset_mapper.core.base.pytorch.onnx_files import export_weights
from road_asset_mapper.core.base.tables import read_table
from road_asset_mapper.core.base.video.clip import open_clip
from road_asset_mapper.core.common.classes import SIGN
from road_asset_mapper.core.common.locations import core_count
from road_asset_mapper.core.survey.recognition.runtime import precision
from road_asset_mapper.core.survey.recognition.yolo import YoloModel
from road_asset_mapper.core.survey.telemetry.track import import_track
from road_asset_mapper.scripts.simulation.scoring import Score, score

MAP = "import sys; from road_asset_mapper.core.jobs.cli import main; sys.exit(main())"
SAMPLE = """
import sys; from pathlib import Path
from road_asset_mapper.core.jobs import mapping
from road_asset_mapper.core.common.progress import Progress
video, out = map(Path, sys.argv[1:]); out.mkdir()
track = {"TRACK": out / "t.gpkg"}
mapping.import_telemetry(track | {"INPUT": video}, Progress())
mapping.sample(track | {"SPACING": 6.5, "FRAMES": out / "f.gpkg", "PHOTOS": out}, Progress())
"""


def timed(*command: object, **variables: str) -> tuple[float, float]:
    """Seconds, and peak memory in MB. A small parent keeps this process's own out of that."""
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=2);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    with tempfile.TemporaryDirectory() as work:
        environment = {**os.environ, "ROAD_ASSET_MAPPER_WORK": work, **variables}
        words, began = [sys.executable, "-c", measure, *map(str, command)], time.perf_counter()
        done = subprocess.run(words, env=environment, capture_output=True, text=True)
        seconds = time.perf_counter() - began
    if done.returncode:
        sys.exit(done.stderr)
    return seconds, int(done.stdout) / (2**20 if sys.platform == "darwin" else 2**10)


def compare(
    title: str, laps: Laps, arguments: list[object], recipe_s: float, **variables: str
) -> None:
    with tempfile.TemporaryDirectory() as folder:
        output, lens = (
            Path(folder) / "out.gpkg",
            ("--camera", "hfov_deg=90", "--rear-camera", "hfov_deg=90"),
        )
        seconds, peak_mb = timed(
            sys.executable, "-c", MAP, "map", *arguments, *lens, "-o", output, **variables
        )
        found = sum(
            (score(read_table(output, t.layout, t.layout.name), t) for t in laps.truth()), Score()
        )
    print(
        f"| {title} | {laps.count * laps.lap_s} | {recipe_s:.0f} | {seconds:.1f} | "
        f"{recipe_s / seconds:.1f} | {found.recall:.3f} / {found.precision:.3f} | {peak_mb:.0f} |",
        flush=True,
    )


def drives(work: Path) -> None:
    print("| Input | Drive s | Recipe s | Ours s | Ratio | Recall / precision | Peak MB |")
    one, short, long = (Laps(work, count) for count in (1, 2, 20))
    lap_s = sum(
        papers_recipe.seconds_for(one.video(kind), one.log(), kind) for kind in ("front", "rear")
    )
    for laps, wanted in (
        (long, precision()),
        (short, precision()),
        (short, "f32"),
        (short, "int8"),
    ):
        arguments: list[object] = [
            laps.video("front"),
            "--rear",
            laps.video("rear"),
            "--gps",
            laps.log(),
        ]
        title = f"Front and rear, 1080p120, {wanted}"
        compare(title, laps, arguments, lap_s * laps.count, ROAD_ASSET_MAPPER_PRECISION=wanted)


def others(work: Path) -> None:
    one, laps = Laps(work, 1), Laps(work, 3)
    for title, kind in (("4K HEVC, 30 fps", "4k"), ("Dashcam, key frames 2 s apart", "dashcam")):
        recipe_s = papers_recipe.seconds_for(one.video(kind), one.log(), "front") * laps.count
        compare(title, laps, [laps.video(kind), "--gps", laps.log()], recipe_s)
    recipe_s = papers_recipe.seconds_for(laps.photos(), None, "front")
    compare("Photos 4 m apart", laps, [laps.photos()], recipe_s)


def weights(work: Path) -> None:
    clip, model = open_clip(Laps(work, 1).video("front")), papers_recipe.load("yolo11m")
    pictures = [picture for _, picture in clip.pictures(clip.keys[:24])]
    if not (exported := work / "yolo11m.onnx").exists():
        model.save(work / "yolo11m.pt")
        export_weights(work / "yolo11m.pt", exported, {}, halve=False)
        model = papers_recipe.load("yolo11m")
    began = time.perf_counter()
    for picture in pictures:
        model.predict(picture, imgsz=640, device="cpu")
    theirs_s, ours = time.perf_counter() - began, YoloModel(exported, SIGN)
    ours.find_in_frame(pictures[0], 0.25)
    began = time.perf_counter()
    with ThreadPoolExecutor(core_count()) as pool:
        list(pool.map(ours.find_in_frame, pictures, [0.25] * len(pictures)))
    ours_s = time.perf_counter() - began
    each = (
        f"{theirs_s / len(pictures) * 1000:.0f} ms against {ours_s / len(pictures) * 1000:.0f} ms"
    )
    print(f"YOLO11m, PyTorch against ours ({precision()}): {each}, {theirs_s / ours_s:.1f} times.")


def sampling(work: Path) -> None:
    """Both read the GPS from the video, and write geotagged JPEGs every 6.5 m."""
    from mapillary_tools import geo
    from mapillary_tools.camm import camm_builder, camm_parser
    from mapillary_tools.mp4 import simple_mp4_builder

    laps, video = Laps(work, 2), work / "with-gps.mp4"
    track = import_track(laps.video("front"), laps.log())
    points = [
        geo.Point(t, lat, lon, 50, None)
        for t, (lon, lat) in zip(track["video_s"], track.lon_lat, strict=True)
    ]
    generator = camm_builder.camm_sample_generator2(camm_parser.CAMMInfo(mini_gps=points))
    with laps.video("front").open("rb") as plain, video.open("wb") as tagged:
        shutil.copyfileobj(simple_mp4_builder.transform_mp4(plain, generator), tagged)
    with tempfile.TemporaryDirectory() as scratch:
        peer, folders = (
            Path(sys.executable).with_name("mapillary_tools"),
            [Path(scratch) / n for n in "ab"],
        )
        times_s = np.array(
            [
                timed(peer, "sample_video", video, folders[0], "--video_sample_distance", 6.5)[0],
                timed(sys.executable, "-c", SAMPLE, video, folders[1])[0],
            ]
        )
        counts = [len(list(folder.rglob("*.jpg"))) for folder in folders]
    print(
        f"Sampling, mapillary_tools against ours: {counts} frames in {times_s.round(1)} s, ", end=""
    )
    print(f"{times_s[0] / times_s[1]:.1f} times.")


if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir(parents=True, exist_ok=True)
    parts = {part.__name__: part for part in (drives, others, weights, sampling)}
    for name in sys.argv[2:] or parts:
        parts[name](folder)
