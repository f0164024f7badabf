"""Reads another detector's predictions from COCO JSON, so that it can be scored beside ours."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..base.video.photos import PICTURE_SUFFIXES
from ..common.classes import class_for
from ..common.errors import UserError
from ..common.text_tables import read_text
from ..survey.recognition.yolo import Sighting
from .datasets import Dataset

_ASK_FOR_NAMES = "Also choose the COCO file that lists its `images` and `categories`."


def read_predictions(
    path: Path, names_file: Path | None, dataset: Dataset, pictures: Sequence[Path], kind: str
) -> dict[Path, list[Sighting]]:
    """`path` is a whole COCO file, or a bare list of results whose ids `names_file` explains."""
    content = _load(path)
    names = _load(names_file) if names_file else content
    names = names if isinstance(names, dict) else {}
    try:
        rows = content["annotations"] if isinstance(content, dict) else content
        files = {str(image["id"]): image["file_name"] for image in names.get("images", [])}
        classes = _classes(path, rows, names.get("categories"), dataset, kind)
        by_name = _by_name(pictures)
        found: dict[Path, list[Sighting]] = defaultdict(list)
        for row in rows:
            name = row.get("file_name") or files.get(str(row["image_id"]), row["image_id"])
            if picture := by_name.get(_name_key(name)):
                found[picture].append(_sighting(row, classes))
    except KeyError as error:
        raise UserError(
            f"{path} is not a file of COCO predictions: {error} is missing or unknown. Each needs "
            "`image_id`, `category_id`, `bbox` and `score`."
        ) from error
    except (TypeError, ValueError, AttributeError) as error:
        raise UserError(f"{path} is not a file of COCO predictions ({error}).") from error
    if rows and not found:
        raise UserError(
            f"No prediction in {path} names a picture of this split. Check the split. "
            + ("" if files else _ASK_FOR_NAMES)
        )
    if found and max(s.box.max() for own in found.values() for s in own) <= 1.5:
        raise UserError(f"The boxes in {path} are not in pixels. COCO has x, y, width and height.")
    return {picture: found[picture] for picture in pictures}


def _load(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON ({error}). Export it again.") from error


def _classes(
    path: Path, rows: list[Any], categories: list[Any] | None, dataset: Dataset, kind: str
) -> dict[int, str]:
    if categories:
        own = {dataset.names[number]: name for number, name in dataset.classes.items()}
        names = {int(category["id"]): str(category["name"]) for category in categories}
        return {n: own.get(name) or class_for(name, kind) or name for n, name in names.items()}
    # Some programs number the classes from 0, and others from 1.
    used = {int(row["category_id"]) for row in rows}
    fitting = [first for first in (0, 1) if {n - first for n in used} <= set(dataset.classes)]
    if used and len(fitting) != 1:
        raise UserError(
            f"It cannot be told which classes the numbers in {path} mean. {_ASK_FOR_NAMES}"
        )
    return {number + fitting[0]: name for number, name in dataset.classes.items()}


def _by_name(pictures: Sequence[Path]) -> dict[str, Path]:
    by_name: dict[str, Path] = {}
    for picture in pictures:
        if (twin := by_name.setdefault(_name_key(picture.name), picture)) != picture:
            raise UserError(
                f"Predictions cannot tell {twin} from {picture}. Give one of them another name."
            )
    return by_name


def _name_key(name: object) -> str:
    """Programs write a picture as its path, its name, or the number that its name is."""
    file = Path(str(name).replace("\\", "/").lower())
    stem = file.stem if file.suffix in PICTURE_SUFFIXES else file.name
    return str(int(stem)) if stem.isdecimal() else stem


def _sighting(row: dict[str, Any], classes: dict[int, str]) -> Sighting:
    x, y, width, height = map(float, row["bbox"])
    box, score = np.array([x, y, x + width, y + height]), float(row["score"])
    if not (np.isfinite(box).all() and 0 <= score <= 1):
        raise ValueError("a box is not a number, or a score is not from 0 to 1")
    return Sighting(classes[int(row["category_id"])], score, box)
