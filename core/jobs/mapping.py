"""From footage to assets, whole or step by step."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..camera.settings import parse_camera
from ..classes import CLASSES
from ..progress import Progress
from ..schema import DETECTIONS, FRAMES, FRONT, LAYER_OF_KIND, REAR, TRACK
from .values import Values, chosen_catalogue, chosen_models, optional_path

# Each job imports what it needs when it runs, so that a small job starts quickly.


def import_telemetry(values: Values, progress: Progress) -> None:
    from ..tables import write_table
    from ..telemetry.export import write_csv, write_gpx
    from ..telemetry.track import import_track

    offset_s, camera = values.get("TIME_OFFSET") or 0.0, values.get("POSITION") or FRONT
    track = import_track(Path(values["INPUT"]), _gps(values), offset_s, camera, progress)
    for name, write in (("GPX", write_gpx), ("CSV", write_csv)):
        if path := optional_path(values, name):
            write(track, path)
    write_table(Path(values["TRACK"]), track)


def sample(values: Values, progress: Progress) -> None:
    from ..sampling import Spacing, sample_frames
    from ..tables import read_table, write_table
    from ..telemetry.export import write_jpegs

    photos = optional_path(values, "PHOTOS")
    spacing = Spacing(values.get("SPACING"), values.get("INTERVAL"))
    track = read_table(Path(values["TRACK"]), TRACK)
    frames = sample_frames(track, spacing, progress.part(0, 0.05 if photos else 1))
    if photos:
        write_jpegs(frames, photos, progress.part(0.05, 1))
    write_table(Path(values["FRAMES"]), frames)


def detect_assets(values: Values, progress: Progress) -> None:
    from ..sighting import find_assets
    from ..tables import read_table, write_table
    from ..work.pool import open_work

    camera, models = parse_camera(values.get("CAMERA"), progress), chosen_models(values)
    frames = read_table(Path(values["FRAMES"]), FRAMES)
    with open_work(values.get("SCHEDULER") or "", progress) as work:
        found = find_assets(frames, camera, models, work, progress)
    write_table(Path(values["DETECTIONS"]), found.detections)


def locate(values: Values, progress: Progress) -> None:
    from ..locating.georeference import georeference
    from ..tables import read_table, write_table

    assets = georeference(
        read_table(Path(values["FRAMES"]), FRAMES),
        read_table(Path(values["DETECTIONS"]), DETECTIONS),
        {"": parse_camera(values.get("CAMERA"), progress)},
        progress,
        chosen_catalogue(values),
    )
    for table in (assets.signs, assets.supports, assets.markings, assets.unlocated):
        write_table(Path(values[table.layout.name.upper()]), table)
    write_table(Path(values["TRACED"]), assets.detections)


def survey(values: Values, progress: Progress) -> dict[str, Any]:
    from ..geodesy import WGS84
    from ..inventory.rerun import keep_review
    from ..inventory.store import standing
    from ..sampling import Spacing
    from ..survey import CameraInput, Survey, map_survey
    from ..work.pool import open_work

    offset_s = values.get("TIME_OFFSET") or 0.0
    rear_offset_s = values.get("REAR_TIME_OFFSET")
    cameras = [
        CameraInput(
            name,
            Path(values[name.upper()]),
            parse_camera(values.get(f"{name.upper()}_CAMERA"), progress),
            offset,
            Spacing(values.get(f"{name.upper()}_SPACING")),
        )
        for name, offset in (
            (FRONT, offset_s),
            (REAR, offset_s if rear_offset_s is None else rear_offset_s),
        )
        if values.get(name.upper())
    ]
    job = Survey(cameras, _gps(values), values.get("CRS") or WGS84, chosen_models(values))
    output, earlier = Path(values["OUTPUT"]), optional_path(values, "OUTPUT_TARGET")
    with open_work(values.get("SCHEDULER") or "", progress) as work:
        map_survey(job, output, work, progress)
    if earlier:
        keep_review(earlier, output, progress)
    return {f"{kind.upper()}_COUNT": standing(output, LAYER_OF_KIND[kind]) for kind in CLASSES}


def update(values: Values, progress: Progress) -> dict[str, Any]:
    from ..inventory.update import update_inventory

    old, new, output = (Path(values[name]) for name in ("INVENTORY", "SURVEY", "OUTPUT"))
    counts = update_inventory(old, new, output, progress)
    return {status.upper(): counts[status] for status in ("new", "changed", "not_seen")}


def sample_drive(values: Values, progress: Progress) -> dict[str, str]:
    from ..rendering.sample import write_sample

    return write_sample(Path(values["folder"]), progress)


def _gps(values: Values) -> Path | None:
    return optional_path(values, "GPS_LAYER") or optional_path(values, "GPS")
