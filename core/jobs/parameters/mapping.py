"""An output is a draft, and its `_target` is where the draft will go."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ...common.schema import FRONT
from .choices import CatalogueChoice, GpsChoice, ModelChoice


@dataclass(frozen=True, kw_only=True)
class ImportTelemetry(GpsChoice):
    input: Path
    position: str = FRONT
    track: Path
    gpx: Path | None = None
    gpx_target: Path | None = None
    csv: Path | None = None
    csv_target: Path | None = None


@dataclass(frozen=True, kw_only=True)
class SampleFrames:
    track: Path
    spacing: float | None = None
    interval: float | None = None
    frames: Path
    photos: Path | None = None


@dataclass(frozen=True, kw_only=True)
class DetectAssets(ModelChoice):
    frames: Path
    camera: str = ""
    scheduler: str = ""
    detections: Path


@dataclass(frozen=True, kw_only=True)
class Georeference(CatalogueChoice):
    frames: Path
    detections: Path
    camera: str = ""
    signs: Path
    supports: Path
    markings: Path
    lines: Path
    unlocated: Path
    traced: Path


@dataclass(frozen=True, kw_only=True)
class MapSurvey(ModelChoice, GpsChoice):
    front: Path | None = None
    rear: Path | None = None
    front_camera: str = ""
    rear_camera: str = ""
    rear_time_offset: float | None = None
    front_spacing: float | None = None
    rear_spacing: float | None = None
    scheduler: str = ""
    crs: str = ""
    output: Path
    output_target: Path | None = None


@dataclass(frozen=True, kw_only=True)
class UpdateInventory:
    inventory: Path
    survey: Path
    output: Path
    output_target: Path | None = None


@dataclass(frozen=True, kw_only=True)
class InFolder:
    folder: Path
