"""The evaluation report for models."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from ..base.page import chart, figure, page, table, tag
from ..base.video.photos import read_photo, resize, to_jpeg
from ..common.classes import SIGN
from .datasets import Dataset
from .evaluate import BACKGROUND, Evaluation, Mistake, Tally, mean_average_precisions
from .every_sign import LEAST_IOU, SIZE_STEPS_PX

_WORST_SHOWN = 24


def evaluation_report(
    results: Sequence[Evaluation], dataset: Dataset, pictures: int, smallest_px: float, kind: str
) -> str:
    columns = [
        "Labels",
        "Precision",
        "Recall",
        "F1",
        "mAP50",
        "mAP50-95",
        "Mask mAP50",
        "Mask mAP50-95",
    ]
    columns = columns if any(result.masks for result in results) else columns[:-2]
    summary = [
        [r.name, *_figures(r.boxes, r.masks, r.threshold)][: len(columns) + 1] for r in results
    ]
    parts = [
        tag(
            "p",
            f"{pictures} pictures of {dataset.file}. A find is right when it has the label's class "
            f"and overlaps it by at least half (IoU 0.5). Labels under {smallest_px:g} px do not "
            "count. Only these classes are fully labelled, and so counted: "
            f"{', '.join(sorted(dataset.complete))}.",
        ),
        table(["Model", *columns], summary),
        chart("Recall", "Precision", [(r.name, *r.overall().curve()) for r in results]),
        chart("Threshold", "F1", [(r.name, *_f1_curve(r.overall())) for r in results]),
    ]
    if kind == SIGN:
        parts += _every_sign(results, smallest_px)
    for result in results:
        rows = [
            [
                name,
                *_figures(
                    {name: tally},
                    {k: v for k, v in result.masks.items() if k == name},
                    result.threshold,
                ),
            ][: len(columns) + 1]
            for name, tally in sorted(result.boxes.items())
        ]
        parts += [
            tag("h2", f"{result.name}, at its threshold of {result.threshold:g}"),
            table(["Class", *columns], rows),
            "<h3>Confusion: labels down, finds across</h3>",
            _confusion(result),
            f"<h3>The worst of {len(result.mistakes)} errors</h3>",
            *map(_picture, result.mistakes[:_WORST_SHOWN]),
        ]
    return page("Model evaluation", parts)


def _every_sign(results: Sequence[Evaluation], smallest_px: float) -> list[str]:
    steps_px = [smallest_px, *(step for step in SIZE_STEPS_PX if step > smallest_px)]
    bands = {"All sizes": (smallest_px, np.inf)}
    for low, high in pairwise(steps_px):
        title = f"{low:g} to {high:g} px" if np.isfinite(high) else f"{low:g} px and more"
        bands[title] = (low, high)
    parts = [
        tag("h2", "Every sign, whatever its class"),
        tag(
            "p",
            f"Here a find is right if it overlaps any labelled sign (IoU {LEAST_IOU}). A size is "
            "the longer side of a box. Precision is too low if the set leaves signs unlabelled.",
        ),
    ]
    first = results[0].every_sign
    has_ignored = len(first.signs_and_ignored.label_sizes_px) > len(first.signs.label_sizes_px)
    for title, name, is_shown in (
        ("Signs", "signs", True),
        (
            "Signs, with the boxes of class ignore counted as signs",
            "signs_and_ignored",
            has_ignored,
        ),
        ("Traffic lights", "traffic_lights", bool(first.traffic_lights.label_sizes_px)),
    ):
        rows = [
            [result.name, band, found.labels, _share(found.precision), _share(found.recall)]
            for result in results
            for band, sizes in bands.items()
            for found in [getattr(result.every_sign, name).figures(result.threshold, *sizes)]
        ]
        if is_shown:
            header = ["Model", "Size", "Labels", "Precision", "Recall"]
            parts += [tag("h3", title), table(header, rows)]
    return parts


def _share(value: float) -> str:
    return "–" if np.isnan(value) else f"{value:.3f}"


def _figures(boxes: dict[str, Tally], masks: dict[str, Tally], threshold: float) -> list[object]:
    total = sum(boxes.values(), Tally())
    box, mask = mean_average_precisions(boxes), mean_average_precisions(masks)
    values = (*total.at(threshold), box[0], box.mean(), mask[0], mask.mean())
    return [total.labels, *("–" if np.isnan(v) or not total.labels else f"{v:.3f}" for v in values)]


def _f1_curve(tally: Tally) -> tuple[np.ndarray, np.ndarray]:
    thresholds = np.linspace(0.05, 0.95, 37)
    return thresholds, np.array([tally.at(threshold)[2] for threshold in thresholds])


def _confusion(result: Evaluation) -> str:
    names = [
        *sorted({name for pair in result.confusion for name in pair} - {BACKGROUND}),
        BACKGROUND,
    ]
    rows = [[truth, *(result.confusion[truth, found] or "" for found in names)] for truth in names]
    return table(["", *names], rows, "matrix")


def _picture(mistake: Mistake) -> str:
    picture, box = read_photo(mistake.path), mistake.box.round().astype(int)
    margin = max(box[2:] - box[:2]) // 2 + 12
    low = np.maximum(box[:2] - margin, 0)
    part = picture[low[1] : box[3] + margin, low[0] : box[2] + margin]
    scale = 240 / max(part.shape[:2])
    part = resize(part, scale)
    cv2.rectangle(part, *((box.reshape(2, 2) - low) * scale).astype(int).tolist(), (0, 230, 255), 2)
    caption = f"Labelled {mistake.truth}, found {mistake.found}. {mistake.path.name}"
    return figure(to_jpeg(part, 80), caption)
