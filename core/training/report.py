"""The evaluation report: one self-contained HTML page."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Sequence
from html import escape

import cv2
import numpy as np

from ..video.photos import read_photo, resize, to_jpeg
from .datasets import Dataset
from .evaluate import BACKGROUND, Evaluation, Mistake, Tally, mean_average_precisions

_WORST_SHOWN = 24
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; margin: 1em 0 }
th, td { padding: .25em .7em; text-align: right }
th:first-child, td:first-child { text-align: left } tr { border-bottom: 1px solid #ddd }
.matrix thead th + th { writing-mode: vertical-rl; transform: rotate(180deg); text-align: left }
figure { display: inline-block; width: 170px; margin: .3em; vertical-align: top; font-size: 12px;
  overflow-wrap: anywhere }
figure img { width: 170px; height: 130px; object-fit: contain; background: #eee }
svg { font-size: 12px } h2 { margin-top: 1.6em }
"""


def evaluation_report(
    results: Sequence[Evaluation], dataset: Dataset, pictures: int, smallest_px: float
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
        f"<h1>Model evaluation</h1><p>{pictures} pictures of {escape(str(dataset.file))}. A "
        "find is right "
        "when it has the label's class and overlaps it by at least half (IoU 0.5). Labels under "
        f"{smallest_px:g} px do not count. Only these classes are fully labelled, and so counted: "
        f"{escape(', '.join(sorted(dataset.complete)))}.</p>",
        _table(["Model", *columns], summary),
        _chart("Recall", "Precision", [(r.name, *r.overall().curve()) for r in results]),
        _chart("Threshold", "F1", [(r.name, *_f1_curve(r.overall())) for r in results]),
    ]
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
            f"<h2>{escape(result.name)}, at its threshold of {result.threshold:g}</h2>",
            _table(["Class", *columns], rows),
            "<h3>Confusion: labels down, finds across</h3>",
            _confusion(result),
            f"<h3>The worst of {len(result.mistakes)} errors</h3>",
            *map(_picture, result.mistakes[:_WORST_SHOWN]),
        ]
    head = (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Model evaluation</title>'
        f"<style>{_STYLE}</style>"
    )
    return head + "\n".join(parts) + "</html>"


def _figures(boxes: dict[str, Tally], masks: dict[str, Tally], threshold: float) -> list[object]:
    total = sum(boxes.values(), Tally())
    box, mask = mean_average_precisions(boxes), mean_average_precisions(masks)
    values = (*total.at(threshold), box[0], box.mean(), mask[0], mask.mean())
    return [total.labels, *("–" if np.isnan(v) or not total.labels else f"{v:.3f}" for v in values)]


def _f1_curve(tally: Tally) -> tuple[np.ndarray, np.ndarray]:
    thresholds = np.linspace(0.05, 0.95, 37)
    return thresholds, np.array([tally.at(threshold)[2] for threshold in thresholds])


def _table(header: Iterable[object], rows: Iterable[Iterable[object]], style: str = "") -> str:
    def line(tag: str, cells: Iterable[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    return (
        f'<table class="{style}"><thead>{line("th", header)}</thead>'
        f"{''.join(line('td', row) for row in rows)}</table>"
    )


def _confusion(result: Evaluation) -> str:
    names = [
        *sorted({name for pair in result.confusion for name in pair} - {BACKGROUND}),
        BACKGROUND,
    ]
    rows = [[truth, *(result.confusion[truth, found] or "" for found in names)] for truth in names]
    return _table(["", *names], rows, "matrix")


def _chart(across: str, up: str, lines: Sequence[tuple[str, np.ndarray, np.ndarray]]) -> str:
    parts = []
    for tick in np.linspace(0, 1, 6):
        x, y = 50 + 340 * tick, 250 - 240 * tick
        parts.append(
            f'<path d="M{x} 10V250M50 {y}H390" stroke="#ddd"/><text x="{x}" y="266" '
            'text-anchor="middle">'
            f'{tick:.1f}</text><text x="44" y="{y + 4}" text-anchor="end">{tick:.1f}</text>'
        )
    for number, (name, xs, ys) in enumerate(lines):
        colour, step = _COLOURS[number % len(_COLOURS)], len(xs) // 400 + 1
        points = " ".join(
            f"{50 + 340 * x:.1f},{250 - 240 * y:.1f}"
            for x, y in zip(xs[::step], ys[::step], strict=True)
        )
        parts.append(
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>'
            f'<text x="60" y="{240 - 16 * number}" fill="{colour}">{escape(name)}</text>'
        )
    return (
        f'<svg width="420" height="290" role="img" aria-label="{up} against {across}">'
        f"{''.join(parts)}"
        f'<text x="220" y="284" text-anchor="middle">{across}</text>'
        f'<text transform="translate(12 130) rotate(-90)" text-anchor="middle">{up}</text></svg>'
    )


def _picture(mistake: Mistake) -> str:
    picture, box = read_photo(mistake.path), mistake.box.round().astype(int)
    margin = max(box[2:] - box[:2]) // 2 + 12
    low = np.maximum(box[:2] - margin, 0)
    part = picture[low[1] : box[3] + margin, low[0] : box[2] + margin]
    scale = 240 / max(part.shape[:2])
    part = resize(part, scale)
    cv2.rectangle(part, *((box.reshape(2, 2) - low) * scale).astype(int).tolist(), (0, 230, 255), 2)
    caption = f"Labelled {mistake.truth}, found {mistake.found}. {mistake.path.name}"
    data = base64.b64encode(to_jpeg(part, 80)).decode()
    return (
        f'<figure><img alt="" src="data:image/jpeg;base64,{data}"><figcaption>'
        f"{escape(caption)}</figcaption></figure>"
    )
