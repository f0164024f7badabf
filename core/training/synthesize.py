"""Writes a synthetic dataset, on all cores."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from shapely.errors import ShapelyError

from ..classes import SIGN_CLASSES
from ..progress import Progress
from ..synthesis.effects import Rng
from ..synthesis.labels import Label
from ..synthesis.sign_faces import Face, draw_face
from .datasets import write_picture

Scenes = Callable[[Rng], tuple[np.ndarray, list[Label]]]
_job: dict[str, Any] = {}


def drawn_faces() -> list[Face]:
    """Our own faces. Template sets lack traffic lights, and hold few fonts for speed limits."""
    rng = np.random.default_rng(0)
    counts = dict.fromkeys(SIGN_CLASSES, 1) | {"traffic_light": 60, "prohibition": 80, "stop": 4}
    return [draw_face(rng, name) for name, count in counts.items() for _ in range(count)]


def write_scenes(
    scenes: Scenes, folder: Path, classes: Sequence[str], count: int, seed: int, progress: Progress
) -> Counter[str]:
    """Write `count` pictures, a few of them as the `val` split; return the labels per class."""
    held_out = min(max(count // 10, 1), 300)
    splits = ["val"] * held_out + ["train"] * (count - held_out)
    counts: Counter[str] = Counter()
    job = {"scenes": scenes, "folder": folder, "classes": classes, "seed": seed}
    with ProcessPoolExecutor(os.cpu_count(), initializer=_start, initargs=(job,)) as pool:
        for names in progress.each(pool.map(_write, range(count), splits, chunksize=16), count):
            counts.update(names)
    return counts


def _start(job: dict[str, Any]) -> None:
    cv2.setNumThreads(0)
    _job.update(job)


def _write(index: int, split: str) -> list[str]:
    rng = np.random.default_rng([_job["seed"], index])
    try:
        picture, labels = _job["scenes"](rng)
    except (ShapelyError, ValueError, cv2.error):  # random shapes are, very rarely, degenerate
        picture, labels = _job["scenes"](rng)
    write_picture(_job["folder"], split, f"{index:06d}", picture, labels, _job["classes"])
    return [label.asset_class for label in labels]
