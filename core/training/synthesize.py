"""Writes a synthetic dataset, on all cores."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from shapely.errors import ShapelyError

from ..base.video.photos import pictures_in
from ..common.classes import CLASSES, SIGN, SIGN_CLASSES
from ..common.errors import UserError
from ..common.progress import Progress
from ..survey.recognition.yolo import FULL_RESOLUTION, TOP_DOWN
from .datasets import Dataset, write_picture, write_settings
from .synthesis.effects import Rng
from .synthesis.labels import IGNORE, Label, Photo
from .synthesis.marking_scenes import MarkingScenes
from .synthesis.panels import draw_panel, draw_signal_head
from .synthesis.sign_faces import Face, draw_face
from .synthesis.sign_scenes import SignScenes
from .synthesis.worded_faces import draw_worded
from .templates import read_templates

Scenes = Callable[[Rng], tuple[np.ndarray, list[Label]]]
_SHOWN_ON_BOARDS = ("prohibition", "no_entry", "parking", "danger")
_job: dict[str, Any] = {}


def drawn_faces(
    templates: Sequence[Face] = (), panel_count: int = 400, seed: int = 0
) -> list[Face]:
    """Our own faces. Template sets lack boards and traffic lights, and hold few wordings."""
    rng = np.random.default_rng(seed)
    counts = dict.fromkeys(SIGN_CLASSES, 1) | {"traffic_light": 20, "prohibition": 20, "stop": 4}
    faces = [draw_face(rng, name) for name, count in counts.items() for _ in range(count)]
    faces += [draw_worded(rng) for _ in range(panel_count // 8)]
    faces += [draw_signal_head(rng) for _ in range(panel_count // 6)]
    insets = [face for face in (*templates, *faces) if face.asset_class in _SHOWN_ON_BOARDS]
    return faces + [draw_panel(rng, insets) for _ in range(panel_count)]


def synthesize(
    kind: str,
    backgrounds: Path | None,
    templates: Path | None,
    real: Dataset | None,
    folder: Path,
    count: int,
    seed: int,
    progress: Progress,
) -> Counter[str]:
    """A dataset of the pictures that our models look at, with real labelled ones mixed in."""
    plain = [Photo(path) for path in pictures_in(backgrounds)] if backgrounds else []
    labelled = real.photos("train") if real else []
    names = [label.asset_class for photo in labelled for label in photo.labels]
    scenes: Scenes
    if kind == SIGN:
        faces = (read_templates(templates) if templates else []) + drawn_faces()
        names += [face.asset_class for face in faces]
        grounds, view = plain + labelled, FULL_RESOLUTION
        scenes = SignScenes(grounds, faces)
    else:
        if templates:
            progress.warn("Templates are for signs. Markings are drawn, so they are not used.")
        grounds, view = plain or [photo for photo in labelled if not photo.labels], TOP_DOWN
        scenes = MarkingScenes(grounds, labelled)
    if not plain and not labelled:
        raise UserError(
            f"There are no background pictures in {backgrounds or 'the input'}. Choose a folder "
            f"of road photographs that show no {kind}s."
        )
    classes = [name for name in dict.fromkeys([*CLASSES[kind], *names]) if name != IGNORE]
    counts = write_scenes(scenes, folder, classes, count, seed, progress)
    write_settings(folder, classes, kind, view)
    return counts


def write_scenes(
    scenes: Scenes, folder: Path, classes: Sequence[str], count: int, seed: int, progress: Progress
) -> Counter[str]:
    """Write `count` pictures, a few of them as the `val` split; return the labels per class."""
    held_out = min(max(count // 10, 1), 300)
    splits = ["val"] * held_out + ["train"] * (count - held_out)
    counts: Counter[str] = Counter()
    job = {"scenes": scenes, "folder": folder, "classes": classes, "seed": seed}
    # A forked child can hang on the threads of OpenCV or OpenVINO.
    with ProcessPoolExecutor(os.cpu_count(), get_context("spawn"), _start, (job,)) as pool:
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
