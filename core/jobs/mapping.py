"""From footage to assets, whole or step by step."""

from __future__ import annotations

from dataclasses import replace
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
from .parameters.mapping import (
    DetectAssets,
    Georeference,
    ImportTelemetry,
    InFolder,
    MapSurvey,
    SampleFrames,
    UpdateInventory,
)
from .parameters.reading import job

# Each job imports what it needs when it runs, so that a small job starts quickly.


@job
def import_telemetry(given: ImportTelemetry, progress: Progress) -> None:
    from ..base.tables import write_table
    from ..survey.telemetry.export import write_csv, write_gpx
    from ..survey.telemetry.footage import logs_that_may_be_read
    from ..survey.telemetry.track import import_track

    for target in filter(None, (given.gpx_target, given.csv_target)):
        refuse_inputs(target, logs_that_may_be_read(given.input, given.gps_log))
    track = import_track(given.input, given.gps_log, given.time_offset, given.position, progress)
    for path, write in ((given.gpx, write_gpx), (given.csv, write_csv)):
        if path:
            write(track, path)
    write_table(given.track, track)


@job
def sample(given: SampleFrames, progress: Progress) -> None:
    from ..base.tables import read_table, write_table
    from ..survey.sampling import Spacing, sample_frames
    from ..survey.telemetry.export import write_jpegs

    photos = given.photos
    spacing = Spacing(given.spacing, given.interval)
    track = read_table(given.track, TRACK)
    frames = sample_frames(track, spacing, progress.part(0, 0.05 if photos else 1))
    if photos:
        write_jpegs(frames, photos, progress.part(0.05, 1))
    write_table(given.frames, frames)


@job
def detect_assets(given: DetectAssets, progress: Progress) -> None:
    from ..base.tables import read_table, write_table
    from ..base.work.pool import open_work
    from ..survey.sighting import find_assets

    camera, models = parse_camera(given.camera, progress), given.models()
    frames = read_table(given.frames, FRAMES)
    with open_work(given.scheduler, progress) as work:
        found = find_assets(frames, camera, models, work, progress)
    write_table(given.detections, found.detections)


@job
def locate(given: Georeference, progress: Progress) -> None:
    from ..base.tables import read_table, write_table
    from ..survey.locating.georeference import georeference

    assets = georeference(
        read_table(given.frames, FRAMES),
        read_table(given.detections, DETECTIONS),
        {"": parse_camera(given.camera, progress)},
        progress,
        given.opened_catalogue(),
    )
    write_table(given.signs, assets.signs)
    write_table(given.supports, assets.supports)
    write_table(given.markings, assets.markings)
    write_table(given.lines, assets.lines)
    write_table(given.unlocated, assets.unlocated)
    write_table(given.traced, assets.detections)


@job
def survey(given: MapSurvey, progress: Progress) -> dict[str, Any]:
    from ..base.geodesy import WGS84
    from ..base.work.pool import open_work
    from ..merging.merge import merge_survey
    from ..merging.settings import shared_catalogue
    from ..survey.pipeline import CameraInput, Survey, map_survey
    from ..survey.sampling import Spacing

    rear_offset_s = given.time_offset if given.rear_time_offset is None else given.rear_time_offset
    cameras = [
        CameraInput(name, footage, parse_camera(camera, progress), offset_s, Spacing(spacing_m))
        for name, footage, camera, offset_s, spacing_m in (
            (FRONT, given.front, given.front_camera, given.time_offset, given.front_spacing),
            (REAR, given.rear, given.rear_camera, rear_offset_s, given.rear_spacing),
        )
        if footage
    ]
    draft, target = given.output, given.output_target
    existing = target if target and is_inventory(target) else None
    models, crs = given.models(), given.crs or WGS84
    if existing:
        with reading(existing) as inventory:
            shared = shared_catalogue(catalogue_of(inventory), models.catalogue, progress)
            models = replace(models, catalogue=shared)
            progress.info(f"{existing} is an inventory already. The survey is added to it.")
            if crs not in (WGS84, inventory.crs("signs")):
                progress.warn("It keeps the CRS that it has.")
    with open_work(given.scheduler, progress) as work:
        mapping = progress.part(0, 0.97 if existing else 1)
        map_survey(Survey(cameras, given.gps_log, crs, models), draft, work, mapping)
    if existing:
        merge_survey(existing, draft, progress.part(0.97, 1))
        draft.unlink()
    with reading(existing or draft) as inventory:
        return {
            f"{kind.upper()}_COUNT": sum(1 for _ in inventory.standing(layer, ["fid"]))
            for kind, layer in LAYER_OF_KIND.items()
        }


@job
def update(given: UpdateInventory, progress: Progress) -> dict[str, Any]:
    from ..merging.merge import merge_survey

    if given.output_target:
        refuse_inputs(given.output_target, [given.survey])
    revised = to_revise(given.inventory, given.output, given.output_target)
    counts = merge_survey(revised, given.survey, progress, keeps_a_copy=revised != given.output)
    return {status.name: counts[status] for status in (Status.NEW, *AWAITING_A_VERDICT)}


@job
def sample_drive(given: InFolder, progress: Progress) -> dict[str, str]:
    from ..training.rendering.sample import write_sample

    return write_sample(given.folder, progress)
