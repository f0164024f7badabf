"""Of the jobs that judge an inventory and hand it over."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class AssessAccuracy:
    inventory: Path
    inventory_file: Path | None = None
    truth: Path
    inventory_name: str = ""
    inventory_class: str = ""
    inventory_type: str = ""
    inventory_legend: str = ""
    inventory_facing: str = ""
    truth_name: str = ""
    truth_class: str = ""
    truth_type: str = ""
    truth_legend: str = ""
    truth_facing: str = ""
    inventory_groups: tuple[str, ...] = ()
    truth_groups: tuple[str, ...] = ()
    radius: float
    facing_tolerance: float
    corridor: float
    segments: Path | None = None
    unlocated: Path | None = None
    length_km: float | None = None
    min_recall: float | None = None
    min_precision: float | None = None
    min_class_accuracy: float | None = None
    min_legend_rate: float | None = None
    max_duplicate_rate: float | None = None
    max_median_error: float | None = None
    max_p95_error: float | None = None
    report: Path | None = None
    matched: Path
    missed: Path
    false: Path


@dataclass(frozen=True, kw_only=True)
class SampleSegments:
    track: Path
    count: int
    length: float
    strata: Path | None = None
    stratum_field: str = ""
    seed: int
    segments: Path


@dataclass(frozen=True, kw_only=True)
class AttachToRoads:
    assets: Path
    roads: Path
    road_id: str = ""
    start_chainage: str = ""
    distance: float
    output: Path


@dataclass(frozen=True, kw_only=True)
class SurveySummary:
    inventory: Path
    report: Path | None = None


@dataclass(frozen=True, kw_only=True)
class HandOver:
    inventory: Path
    whole_frames: bool = False
    output: Path
