"""Trains a user's model, from a dataset to an ONNX file that describes itself."""

from __future__ import annotations

import hashlib
import json
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml

from ..base.pytorch.onnx_files import export_weights, open_weights, untrained
from ..base.video.photos import read_photo
from ..common.errors import UserError
from ..common.locations import cache_folder
from ..common.progress import Progress
from ..survey.recognition.top_down import ROWS
from ..survey.recognition.yolo import FULL_RESOLUTION, TOP_DOWN, WHOLE_FRAME
from .datasets import Dataset
from .shipped import shipped_as_trainable
from .synthesis.labels import Photo
from .synthesis.sign_scenes import TILE_PX
from .synthesize import synthesize
from .train import Schedule, fit

SHIPPED = "shipped"
_USUAL_PX = {WHOLE_FRAME: 640, FULL_RESOLUTION: TILE_PX, TOP_DOWN: ROWS}
_SCENES_PER_PICTURE = 6


def train_model(
    path: Path,
    kind: str,
    start: Path | str,
    schedule: Schedule,
    output: Path,
    weights: Path | None,
    progress: Progress,
) -> None:
    """`start` is a .pt file, an architecture's name, or SHIPPED. An unfinished run is resumed."""
    dataset = Dataset(path, kind)
    if dataset.settings.get("kind", kind) != kind:
        raise UserError(
            f"{dataset.file} holds {dataset.settings['kind']}s. Choose that kind of model."
        )
    photos = dataset.photos("train")
    if not any(photo.labels for photo in photos):
        raise UserError(f"{dataset.file} has no labels under `train`. Check its labels folder.")
    run = cache_folder() / "training" / _run_name(dataset, photos, kind, start, schedule)
    run.mkdir(parents=True, exist_ok=True)
    if start == SHIPPED and dataset.settings.get("view", WHOLE_FRAME) == WHOLE_FRAME:
        # Our models look at full-resolution tiles and top-down views, not at shrunken frames.
        if not (run / "scenes" / "data.yaml").exists():
            count = min(len(photos) * _SCENES_PER_PICTURE + 2, 40_000)
            synthesize(kind, None, None, dataset, run / "scenes", count, 0, progress.part(0, 0.05))
        dataset = Dataset(run / "scenes", kind)
        photos = dataset.photos("train")
    view = dataset.settings.get("view", WHOLE_FRAME)
    schedule = replace(
        schedule, picture_px=schedule.picture_px or _USUAL_PX[view], augment=view == WHOLE_FRAME
    )
    if start == SHIPPED:
        model = _shipped(kind, dataset, photos, run)
        schedule = replace(schedule, learning_rate=0.0003)
    else:
        model = open_weights(start) if isinstance(start, Path) else untrained(start)
    if model.task == "segment" and any(len(label.points) < 3 for p in photos for label in p.labels):
        raise UserError(
            f"{dataset.file} has boxes, but this model learns outlines. Start from a detector."
        )
    data = {
        split: [str(f.absolute()) for f in dataset.folders(split)] for split in ("train", "val")
    }
    data["val"] = [folder for folder in data["val"] if Path(folder).is_dir()] or data["train"]
    (run / "data.yaml").write_text(
        yaml.safe_dump({**data, "names": dataset.names}), encoding="utf-8"
    )
    # A model that descends from ours keeps the classifier as its second stage.
    inherited = getattr(model.model, "road_asset_metadata", {})
    final = fit(model, run / "data.yaml", run / "run", schedule, progress.part(0.05, 0.97))
    classes = {name: dataset.classes[number] for number, name in dataset.names.items()}
    metadata = inherited | {"kind": kind, "view": view, "classes": json.dumps(classes)}
    export_weights(final, output, metadata)
    if weights:
        described = open_weights(final)
        described.model.road_asset_metadata = metadata
        described.save(weights)
    shutil.rmtree(run, ignore_errors=True)


def _run_name(
    dataset: Dataset, photos: list[Photo], kind: str, start: Path | str, schedule: Schedule
) -> str:
    """The same only for the same pictures, labels and settings."""
    digest = hashlib.sha256(repr((kind, start, schedule, dataset.classes)).encode())
    for path in (
        *(photo.path for photo in photos),
        *([start] if isinstance(start, Path) and start.exists() else []),
    ):
        digest.update(repr((path.name, path.stat().st_size, path.stat().st_mtime_ns)).encode())
    for label in (label for photo in photos for label in photo.labels):
        digest.update(label.asset_class.encode() + label.points.tobytes())
    return digest.hexdigest()[:16]


def _shipped(kind: str, dataset: Dataset, photos: list[Photo], run: Path) -> Any:
    samples = [cv2.resize(read_photo(photo.path), (TILE_PX, TILE_PX)) for photo in photos[:32]]
    classes = [dataset.classes[number] for number in sorted(dataset.names)]
    model = shipped_as_trainable(kind, np.array(samples), classes)
    model.model.road_asset_metadata = {"confirm": "crops"}
    model.save(run / "start.pt")  # Ultralytics trains on only from a model that came from a file
    return open_weights(run / "start.pt")
