"""From footage to assets, whole or step by step."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..common.camera_settings import parse_camera
from ..common.catalogue import catalogue_of
from ..common.inventory.opening import is_inventory, reading
from ..common.inventory.outputs import refuse_inputs, to_revise
from ..common.progress import Progress
from ..common.schema import (
    AWAITING_A_VERDICT,
    DETECTIONS,
    FRAMES,
    FRONT,
    LAYER_OF_KIND,
    REAR,
    TRACK,
    Status,
)
from .values import Values, chosen_catalogue, chosen_models, optional_path

# Each job imports what it needs when it runs, so that a small job starts quickly.


def import_telemetry(values: Values, progress: Progress) -> None:
    from ..base.tables import write_table
    from ..survey.telemetry.export import write_csv, write_gpx
    from ..survey.telemetry.footage import logs_that_may_be_read
    from ..survey.telemetry.track import import_track

    for name in ("GPX", "CSV"):
        if target := optional_path(values, f"{name}_TARGET"):
            refuse_inputs(target, logs_that_may_be_read(Path(values["INPUT"]), _gps(values)))
    offset_s, camera = values.get("TIME_OFFSET") or 0.0, values.get("POSITION") or FRONT
    track = import_track(Path(values["INPUT"]), _gps(values), offset_s, camera, progress)
    for name, write in (("GPX", write_gpx), ("CSV", write_csv)):
        if path := optional_path(values, name):
            write(track, path)
    write_table(Path(values["TRACK"]), track)


def sample(values: Values, progress: Progress) -> None:
    from ..base.tables import read_table, write_table
    from ..survey.sampling import Spacing, sample_frames
    from ..survey.telemetry.export import write_jpegs

    photos = optional_path(values, "PHOTOS")
    spacing = Spacing(values.get("SPACING"), values.get("INTERVAL"))
    track = read_table(Path(values["TRACK"]), TRACK)
    frames = sample_frames(track, spacing, progress.part(0, 0.05 if photos else 1))
    if photos:
        write_jpegs(frames, photos, progress.part(0.05, 1))
    write_table(Path(values["FRAMES"]), frames)


def detect_assets(values: Values, progress: Progress) -> None:
    from ..base.tables import read_table, write_table
    from ..base.work.pool import open_work
    from ..survey.sighting import find_assets

    camera, models = parse_camera(values.get("CAMERA"), progress), chosen_models(values)
    frames = read_table(Path(values["FRAMES"]), FRAMES)
    with open_work(values.get("SCHEDULER") or "", progress) as work:
        found = find_assets(frames, camera, models, work, progress)
    write_table(Path(values["DETECTIONS"]), found.detections)


def locate(values: Values, progress: Progress) -> None:
    from ..base.tables import read_table, write_table
    from ..survey.locating.georeference import georeference

    assets = georeference(
        read_table(Path(values["FRAMES"]), FRAMES),
        read_table(Path(values["DETECTIONS"]), DETECTIONS),
        {"": parse_camera(values.get("CAMERA"), progress)},
        progress,
        chosen_catalogue(values),
    )
    for table in (*assets.records, assets.supports):
        write_table(Path(values[table.layout.name.upper()]), table)
    write_table(Path(values["TRACED"]), assets.detections)


def survey(values: Values, progress: Progress) -> dict[str, Any]:
    from ..base.geodesy import WGS84
    from ..base.work.pool import open_work
    from ..merging.merge import merge_survey
    from ..merging.settings import shared_catalogue
    from ..survey.pipeline import CameraInput, Survey, map_survey
    from ..survey.sampling import Spacing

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
    draft, target = Path(values["OUTPUT"]), optional_path(values, "OUTPUT_TARGET")
    existing = target if target and is_inventory(target) else None
    models, crs = chosen_models(values), values.get("CRS") or WGS84
    if existing:
        with reading(existing) as inventory:
            shared = shared_catalogue(catalogue_of(inventory), models.catalogue, progress)
            models = replace(models, catalogue=shared)
            progress.info(f"{existing} is an inventory already. The survey is added to it.")
            if crs not in (WGS84, inventory.crs("signs")):
                progress.warn("It keeps the CRS that it has.")
    with open_work(values.get("SCHEDULER") or "", progress) as work:
        mapping = progress.part(0, 0.97 if existing else 1)
        map_survey(Survey(cameras, _gps(values), crs, models), draft, work, mapping)
    if existing:
        merge_survey(existing, draft, progress.part(0.97, 1))
        draft.unlink()
    with reading(existing or draft) as inventory:
        return {
            f"{kind.upper()}_COUNT": sum(1 for _ in inventory.standing(layer, ["fid"]))
            for kind, layer in LAYER_OF_KIND.items()
        }


def update(values: Values, progress: Progress) -> dict[str, Any]:
    from ..merging.merge import merge_survey

    old, new, draft = (Path(values[name]) for name in ("INVENTORY", "SURVEY", "OUTPUT"))
    target = optional_path(values, "OUTPUT_TARGET")
    if target:
        refuse_inputs(target, [new])
    revised = to_revise(old, draft, target)
    counts = merge_survey(revised, new, progress, keeps_a_copy=revised != draft)
    return {status.name: counts[status] for status in (Status.NEW, *AWAITING_A_VERDICT)}


def sample_drive(values: Values, progress: Progress) -> dict[str, str]:
    from ..training.rendering.sample import write_sample

    return write_sample(Path(values["folder"]), progress)


def _gps(values: Values) -> Path | None:
    return optional_path(values, "GPS_LAYER") or optional_path(values, "GPS")
