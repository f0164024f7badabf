"""Of the jobs that make and judge models."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class ExportDataset:
    frames: Path
    detections: Path | None = None
    detections_file: Path | None = None
    kind: str
    reviewed_only: bool = False
    spacing: float = 0.0
    val_percent: float = 20.0
    output: Path


@dataclass(frozen=True, kw_only=True)
class Synthesize:
    kind: str
    backgrounds: Path | None = None
    templates: Path | None = None
    dataset: Path | None = None
    count: int
    seed: int
    output: Path


@dataclass(frozen=True, kw_only=True)
class Train:
    dataset: Path
    kind: str
    start: str
    start_weights: Path | None = None
    epochs: int
    picture_size: int = 0
    batch: int
    output: Path
    weights: Path | None = None


@dataclass(frozen=True, kw_only=True)
class TrainTypes:
    templates: Path
    dataset: Path
    minutes: float
    output: Path


@dataclass(frozen=True, kw_only=True)
class Evaluate:
    dataset: Path
    kind: str
    models: tuple[Path, ...] = ()
    shipped: bool = False
    predictions: Path | None = None
    prediction_names: Path | None = None
    prediction_threshold: float = 0.5
    camera: str = ""
    split: str = "val"
    smallest: float = 0.0
    report: Path | None = None
