"""The whole job: from footage to an inventory."""

from __future__ import annotations

import uuid
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from ..base.geodesy import WGS84, reproject
from ..base.tables import GEOMETRY, Table
from ..base.work.pool import Work
from ..common.camera_settings import Settings
from ..common.errors import UserError
from ..common.inventory.opening import writing
from ..common.locations import plugin_version
from ..common.progress import SILENT, Progress
from ..common.schema import DETECTIONS, FRAMES, TRACK
from .camera.choose import choose_lens
from .describing.describe import describe_inventory
from .locating.georeference import DEFAULT_CEP_M, georeference
from .locating.records import Assets
from .locating.rig import Correction
from .recognition.detect import Detected
from .recognition.recogniser import Models
from .sampling import AUTOMATIC, Spacing, sample_frames
from .sighting import find_assets
from .storing.cameras import camera_record
from .storing.evidence import evidence, worth_storing
from .storing.write import write_inventory
from .telemetry.track import import_track


@dataclass(frozen=True)
class CameraInput:
    name: str  # front or rear
    footage: Path
    settings: Settings = field(default_factory=dict)
    offset_s: float = 0.0
    spacing: Spacing = AUTOMATIC


@dataclass(frozen=True)
class Survey:
    cameras: list[CameraInput]
    gps: Path | None = None
    crs: str = WGS84
    models: Models = field(default_factory=Models)


def map_survey(survey: Survey, output: Path, work: Work, progress: Progress = SILENT) -> None:
    """`output` is a new file. Callers move it into place once it is whole."""
    if not survey.cameras:
        raise UserError("There is nothing to map. Choose front footage, rear footage or both.")
    messages: list[str] = []

    def listener(event: str, value: float | str) -> None:
        if event != "progress":
            messages.append(f"{event}: {value}")
        progress.listener(event, value)

    logged, catalogue = Progress(listener, progress.start, progress.end), survey.models.catalogue
    survey.models.load()  # everything that can be refused is read before the long step begins
    tracks, samples = _read_footage(survey, logged.part(0, 0.03))
    ends = np.cumsum([0, *map(len, samples)]) / sum(map(len, samples)) * 0.77 + 0.03
    parts = [
        find_assets(frames, camera.settings, survey.models, work, logged.part(*ends[i : i + 2]))
        for i, (camera, frames) in enumerate(zip(survey.cameras, samples, strict=True))
    ]
    track, frames = Table.joined(TRACK, tracks), Table.joined(FRAMES, samples)
    detections = Table.joined(DETECTIONS, [part.detections for part in parts])
    detections["det_id"][:] = np.arange(1, len(detections) + 1)
    cameras = {camera.name: camera.settings for camera in survey.cameras}
    assets = georeference(frames, detections, cameras, logged.part(0.8, 0.84), catalogue)
    stored = np.flatnonzero(worth_storing(assets, frames))
    assets = replace(assets, detections=assets.detections.take(stored))
    every_close_up = [key for part in parts for key in part.close_ups]
    close_ups = [every_close_up[row] for row in stored]
    pictures = evidence(frames, assets, close_ups, work, logged.part(0.84, 0.93))
    settings = {
        "plugin_version": plugin_version(),
        "mapped_utc": datetime.now(UTC).isoformat(timespec="seconds"),
        "survey": asdict(survey),
        "surveys": [uuid.uuid4().hex],
        "cameras": _camera_records(survey, frames, parts, assets),
    }
    write_inventory(output, track, frames, assets, pictures, survey.crs, settings)
    describe_inventory(output, survey.models, work, logged.part(0.93, 1))
    with writing(output) as inventory:
        inventory.set_settings({"messages": messages})


def _camera_records(
    survey: Survey, frames: Table, parts: list[Detected], assets: Assets
) -> dict[str, Any]:
    records = {}
    for given, part in zip(survey.cameras, parts, strict=True):
        for drive, mount in part.mounts.items():
            first = frames.row(int(np.argmax(frames["drive"] == drive)))
            size = mount.upright_size(int(first["width"]), int(first["height"]))
            measured = mount.camera(choose_lens(given.settings, first["source"], *size).lens)
            camera, correction = assets.cameras.get(drive, (measured, Correction()))
            cep_m = given.settings.get("gps_cep_m", DEFAULT_CEP_M)
            records[f"{drive:.0f}"] = camera_record(camera, correction, mount, cep_m)
    return records


def _read_footage(survey: Survey, progress: Progress) -> tuple[list[Table], list[Table]]:
    """Each camera's track and frames, numbered on from the camera before."""
    tracks: list[Table] = []
    samples: list[Table] = []
    for camera in progress.each(survey.cameras, len(survey.cameras)):
        quiet = progress.part(0, 0)
        track = import_track(camera.footage, survey.gps, camera.offset_s, camera.name, quiet)
        reproject(track[GEOMETRY][[0, -1]], WGS84, survey.crs)
        track["drive"][:] += max((earlier["drive"].max() for earlier in tracks), default=0)
        frames = sample_frames(track, camera.spacing, quiet)
        if np.isnan(frames["width"]).any():
            raise UserError(
                f"{camera.footage} is a GPS log, not footage. Choose the videos or photos, and "
                "give this file as the GPS log."
            )
        frames["frame_id"][:] += sum(map(len, samples))
        tracks.append(track)
        samples.append(frames)
    return tracks, samples
