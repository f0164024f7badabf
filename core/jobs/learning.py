"""Making and judging models."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Any

from ..base.tables import GEOMETRY, read_table
from ..common.camera_settings import parse_camera
from ..common.classes import SIGN
from ..common.errors import UserError
from ..common.inventory.opening import is_inventory
from ..common.progress import Progress
from ..common.schema import DETECTIONS, FRAMES
from ..survey.recognition.yolo import TOP_DOWN
from ..training.coco import read_predictions
from ..training.datasets import Dataset
from ..training.evaluate import evaluate, finder_for, mean_average_precisions
from ..training.export_dataset import export_dataset
from ..training.own_model import train_model
from ..training.report import evaluation_report
from ..training.reviewed import apply_review
from ..training.synthesize import synthesize
from ..training.train import Schedule
from .parameters.learning import Evaluate, ExportDataset, Synthesize, Train, TrainTypes
from .parameters.reading import job


@job
def export(given: ExportDataset, progress: Progress) -> None:
    drafts = given.detections
    frames, judged = read_table(given.frames, FRAMES), None
    detections = read_table(drafts, DETECTIONS) if drafts else None
    inventory = given.detections_file
    if detections is not None and inventory and is_inventory(inventory):
        frames.require(GEOMETRY)
        frames, detections, judged = apply_review(
            inventory, frames, detections, given.reviewed_only
        )
        progress.info(f"{judged.sum()} frames have labels from the review.")
    if given.reviewed_only and (judged is None or not len(frames)):
        raise UserError("No frame is fully reviewed. Choose the layers of a reviewed inventory.")
    counts = export_dataset(
        frames,
        detections,
        given.kind,
        given.spacing,
        (given.val_percent or 20) / 100,
        given.output,
        progress,
        judged,
    )
    for split, classes in counts.items():
        progress.info(f"Labels in {split}: {_listed(classes)}.")


@job
def make_scenes(given: Synthesize, progress: Progress) -> None:
    real = given.dataset
    counts = synthesize(
        given.kind,
        given.backgrounds,
        given.templates,
        Dataset(real, given.kind) if real else None,
        given.output,
        given.count,
        given.seed,
        progress,
    )
    progress.info(f"Labels: {_listed(counts)}.")


@job
def train(given: Train, progress: Progress) -> None:
    schedule = Schedule(
        epochs=given.epochs,
        picture_px=given.picture_size,
        batch=given.batch,
    )
    start = given.start_weights or given.start
    outputs = given.output, given.weights
    train_model(given.dataset, given.kind, start, schedule, *outputs, progress)


@job
def train_types(given: TrainTypes, progress: Progress) -> None:
    from ..training import own_types  # it imports PyTorch

    templates, dataset = given.templates, Dataset(given.dataset, SIGN)
    own_types.train_types(templates, dataset, given.minutes, given.output, progress)


@job
def judge(given: Evaluate, progress: Progress) -> dict[str, Any]:
    kind = given.kind
    dataset = Dataset(given.dataset, kind)
    photos = dataset.photos(given.split)
    beside = dataset.file.with_name("camera.json")
    camera = parse_camera(given.camera or (str(beside) if beside.exists() else ""), progress)
    models: list[Path | None] = list(given.models)
    predictions = given.predictions
    if given.shipped or not (models or predictions):
        models.append(None)
    results, smallest_px = [], given.smallest
    if predictions:  # first, so that a bad file is refused before any model is run
        names, paths = given.prediction_names, [photo.path for photo in photos]
        finds = read_predictions(predictions, names, dataset, paths, kind)
        least_score = given.prediction_threshold
        results = [evaluate(predictions.name, finds.__getitem__, least_score, photos, smallest_px)]
    of_models = []
    for number, model in enumerate(models):
        from_above = kind != SIGN and dataset.settings.get("view") == TOP_DOWN
        find, threshold = finder_for(kind, model, None if from_above else camera)
        name = model.name if model else "Shipped model"
        share = progress.part(number / len(models), (number + 1) / len(models))
        of_models.append(evaluate(name, find, threshold, photos, smallest_px, share))
    results = of_models + results if given.models else results + of_models
    first = results[0]
    if not first.overall().labels:
        raise UserError(
            f"{dataset.file} has no label that counts in this split. Check the label files, "
            "`labelled_families` and the smallest size."
        )
    for result in results:
        figures = "precision {:.3f}, recall {:.3f}, F1 {:.3f}".format(
            *result.overall().at(result.threshold)
        )
        if kind == SIGN:
            every = result.every_sign.signs.figures(result.threshold, smallest_px)
            figures += (
                f"; of every sign, precision {every.precision:.3f}, recall {every.recall:.3f}"
            )
        progress.info(f"{result.name}: {figures}.")
    if report := given.report:
        report.write_text(
            evaluation_report(results, dataset, len(photos), smallest_px, kind),
            encoding="utf-8",
        )
    precisions = mean_average_precisions(first.boxes)
    figures_by_name = zip(
        ("PRECISION", "RECALL", "F1"), first.overall().at(first.threshold), strict=True
    )
    every = first.every_sign.signs.figures(first.threshold, smallest_px)
    return {
        **dict(figures_by_name),
        "MAP50": precisions[0],
        "MAP50_95": precisions.mean(),
        "ANY_PRECISION": every.precision,
        "ANY_RECALL": every.recall,
    }


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.most_common()) or "none"
