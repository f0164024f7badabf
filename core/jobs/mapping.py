"""From footage to assets, whole or step by step."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..camera.settings import parse_camera
from ..progress import Progress
from ..schema import DETECTIONS, FRAMES, FRONT, REAR, TRACK
from .values import Values, optional_path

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
    from ..recognition.detect import Recogniser, detect
    from ..tables import read_table, write_table

    camera = parse_camera(values.get("CAMERA"), progress)
    recogniser = Recogniser(*(optional_path(values, n) for n in ("SIGN_MODEL", "MARKING_MODEL")))
    frames = read_table(Path(values["FRAMES"]), FRAMES)
    write_table(Path(values["DETECTIONS"]), detect(frames, camera, recogniser, progress))


def locate(values: Values, progress: Progress) -> None:
    from ..locating.georeference import georeference
    from ..tables import read_table, write_table

    assets = georeference(
        read_table(Path(values["FRAMES"]), FRAMES),
        read_table(Path(values["DETECTIONS"]), DETECTIONS),
        {"": parse_camera(values.get("CAMERA"), progress)},
        progress,
    )
    for table in (assets.signs, assets.supports, assets.markings, assets.unlocated):
        write_table(Path(values[table.layout.name.upper()]), table)
    write_table(Path(values["TRACED"]), assets.detections)


def survey(values: Values, progress: Progress) -> dict[str, Any]:
    from ..geodesy import WGS84
    from ..sampling import Spacing
    from ..survey import CameraInput, Survey, map_survey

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
    models = (optional_path(values, name) for name in ("SIGN_MODEL", "MARKING_MODEL"))
    job = Survey(cameras, _gps(values), values.get("CRS") or WGS84, *models)
    assets = map_survey(job, Path(values["OUTPUT"]), progress)
    return {"SIGN_COUNT": len(assets.signs), "MARKING_COUNT": len(assets.markings)}


def update(values: Values, progress: Progress) -> dict[str, Any]:
    from ..inventory.update import update_inventory

    old, new, output = (Path(values[name]) for name in ("INVENTORY", "SURVEY", "OUTPUT"))
    counts = update_inventory(old, new, output, progress)
    return {status.upper(): counts[status] for status in ("new", "changed", "not_seen")}


def frame(values: Values, progress: Progress) -> None:
    """One picture, for the dock."""
    from ..errors import UserError
    from ..tables import Table
    from ..video.clip import turned
    from ..video.frames import pictures_of
    from ..video.photos import to_jpeg

    def refuse(event: str, problem: float | str) -> None:
        raise UserError(str(problem))

    wanted = Table.of(FRAMES, 1, {"source": values["source"], "video_s": values["video_s"]})
    for _, picture in pictures_of(wanted, Progress(refuse)):
        Path(values["output"]).write_bytes(to_jpeg(turned(picture, -values["rotate_deg"] // 90)))


def sample_drive(values: Values, progress: Progress) -> dict[str, str]:
    from ..rendering.sample import write_sample

    return write_sample(Path(values["folder"]), progress)


def _gps(values: Values) -> Path | None:
    return optional_path(values, "GPS_LAYER") or optional_path(values, "GPS")
