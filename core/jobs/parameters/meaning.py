"""Of the jobs that say what the assets of an inventory mean."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from .choices import CatalogueChoice, ModelChoice


@dataclass(frozen=True, kw_only=True)
class DescribeAssets(ModelChoice):
    inventory: Path
    output: Path
    output_target: Path | None = None


@dataclass(frozen=True, kw_only=True)
class SpeedLimits(CatalogueChoice):
    inventory: Path
    longest: float
    output: Path


@dataclass(frozen=True, kw_only=True)
class ExportOsm(CatalogueChoice):
    inventory: Path
    output: Path


@dataclass(frozen=True, kw_only=True)
class FindOwnTypes:
    inventory: Path
    type: str = ""
    examples: Path | None = None
    description: str = ""
    least_likeness: float | None = None
    matches: Path
    relabelled: Path | None = None
    relabelled_target: Path | None = None


@dataclass(frozen=True, kw_only=True)
class MapParking:
    inventory: Path
    roads: Path | None = None
    road_id: str = ""
    use_meters: bool
    meter_model: Path | None = None
    use_kerbs: bool
    length: float
    sign_weight: float
    meter_weight: float
    kerb_weight: float
    threshold: float
    segments: Path
    kerbs: Path
    meters: Path
