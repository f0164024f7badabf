"""The whole job: from footage to an inventory."""

from __future__ import annotations

import uuid
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from .camera.mount import Camera
from .camera.settings import Settings
from .errors import UserError
from .geodesy import WGS84, reproject
from .inventory.coverage import camera_records
from .inventory.write import write_inventory
from .locating.georeference import georeference
from .locating.records import Assets
from .locations import plugin_version
from .progress import Progress
from .recognition.detect import Recogniser, detect
from .sampling import Spacing, sample_frames
from .schema import DETECTIONS, FRAMES, TRACK
from .tables import GEOMETRY, Table
from .telemetry.track import import_track


@dataclass(frozen=True)
class CameraInput:
    name: str  # front or rear
    footage: Path
    settings: Settings = field(default_factory=dict)
    offset_s: float = 0.0
    spacing: Spacing = Spacing()


@dataclass(frozen=True)
class Survey:
    cameras: list[CameraInput]
    gps: Path | None = None
    crs: str = WGS84
    sign_model: Path | None = None
    marking_model: Path | None = None


def map_survey(survey: Survey, output: Path, progress: Progress = Progress()) -> Assets:
    """`output` is a new file. Callers move it into place once it is whole."""
    if not survey.cameras:
        raise UserError("There is nothing to map. Choose front footage, rear footage or both.")
    messages: list[str] = []

    def listener(event: str, value: float | str) -> None:
        if event != "progress":
            messages.append(f"{event}: {value}")
        progress.listener(event, value)

    logged = Progress(listener, progress.start, progress.end)
    # Everything that can be refused is read before the long step begins.
    recogniser = Recogniser(survey.sign_model, survey.marking_model)
    tracks, samples = _read_footage(survey, logged.part(0, 0.05))
    ends = np.cumsum([0, *map(len, samples)]) / sum(map(len, samples)) * 0.82 + 0.05
    used: dict[int, Camera] = {}
    parts = [
        detect(frames, camera.settings, recogniser, logged.part(*ends[i : i + 2]), used)
        for i, (camera, frames) in enumerate(zip(survey.cameras, samples, strict=True))
    ]
    track, frames = Table.joined(TRACK, tracks), Table.joined(FRAMES, samples)
    detections = Table.joined(DETECTIONS, parts)
    detections["det_id"][:] = np.arange(1, len(detections) + 1)
    cameras = {camera.name: camera.settings for camera in survey.cameras}
    assets = georeference(frames, detections, cameras, logged.part(0.87, 0.9))
    settings = {
        "plugin_version": plugin_version(),
        "mapped_utc": datetime.now(UTC).isoformat(timespec="seconds"),
        "survey": asdict(survey),
        "surveys": [uuid.uuid4().hex],
        "cameras": camera_records(used),
        "messages": messages,
    }
    write_inventory(output, track, frames, assets, survey.crs, settings, logged.part(0.9, 1))
    return assets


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
