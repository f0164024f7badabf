"""Labelled pictures in YOLO layout: `data.yaml`, `images/SPLIT` and `labels/SPLIT`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ..base.video.photos import pictures_in, to_jpeg, upright_size
from ..common.classes import class_for
from ..common.errors import UserError
from ..common.text_tables import read_rows, read_text
from .synthesis.labels import IGNORE, Label, Photo


class Dataset:
    """`families.csv` or `classes.csv` beside `data.yaml` may map the set's names to our classes."""

    def __init__(self, path: Path, kind: str) -> None:
        self.file = path / "data.yaml" if path.is_dir() else path
        try:
            self.settings: dict[str, Any] = yaml.safe_load(read_text(self.file, 2**20))
            names = self.settings["names"]
            numbered = names.items() if isinstance(names, dict) else enumerate(names)
            self.names = {int(number): str(name) for number, name in numbered}
        except (yaml.YAMLError, TypeError, KeyError, ValueError, RecursionError) as error:
            raise UserError(
                f"{self.file} is not a YOLO dataset file: it needs a list of class `names`."
            ) from error
        mapped = {}
        for name, columns in (
            ("families.csv", ("class_name", "family")),
            ("classes.csv", ("source_name", "maps_to")),
        ):
            if (table := self.file.with_name(name)).exists():
                mapped = {row[columns[0]]: row[columns[1]] for row in read_rows(table, columns)}
        self.classes = {
            number: class_for(mapped.get(name, name), kind) or mapped.get(name, name)
            for number, name in self.names.items()
        }
        families = self.settings.get("labelled_families") or self.classes.values()
        self.complete = frozenset(class_for(name, kind) or name for name in families) - {IGNORE}

    def folders(self, split: str) -> list[Path]:
        entries = self.settings.get(split) or []
        root = self.file.parent / str(self.settings.get("path") or "")
        root = root if root.is_dir() else self.file.parent  # a set that has been moved
        names = [entries] if isinstance(entries, str) else entries
        # Labelling tools commonly write "../train/images" for a folder beside data.yaml.
        return [root / n if (root / n).exists() else root / n.removeprefix("../") for n in names]

    def photos(self, split: str, types: dict[str, str] | None = None) -> list[Photo]:
        """The pictures of a split. `types` gives the sign type for the set's own names."""
        paths = [path for folder in self.folders(split) for path in pictures_in(folder)]
        if not paths:
            raise UserError(f"{self.file} lists no pictures under `{split}`. Check that entry.")
        return [Photo(path, self._labels(path, types or {}), self.complete) for path in paths]

    def _labels(self, picture: Path, types: dict[str, str]) -> tuple[Label, ...]:
        head, _, tail = picture.as_posix().rpartition("/images/")
        file = Path(f"{head}/labels/{tail}" if head else tail).with_suffix(".txt")
        if not file.exists():
            return ()
        size = upright_size(picture)
        labels = []
        for number, line in enumerate(read_text(file).splitlines(), 1):
            if not line.strip():
                continue
            try:
                index, *values = (float(word) for word in line.split())
                points = np.array(values).reshape(-1, 2)
                if len(points) < 2 or not np.abs(points).max() <= 1.5:
                    raise ValueError
                name, asset_class = self.names[int(index)], self.classes[int(index)]
            except (ValueError, KeyError, OverflowError) as error:
                raise UserError(
                    f"Line {number} of {file} is not a YOLO label. It needs a class number from "
                    f"{self.file.name}, then a box or an outline in shares of the picture (0 to 1)."
                ) from error
            if len(points) == 2:
                points = points[0] + points[1] * [[-0.5], [0.5]]
            labels.append(Label(asset_class, points * size, types.get(name, "")))
        return tuple(labels)


def write_picture(
    folder: Path,
    split: str,
    name: str,
    picture: np.ndarray,
    labels: Sequence[Label],
    classes: Sequence[str],
) -> None:
    lines = []
    for label in labels:
        points = np.clip(label.points / picture.shape[1::-1], 0, 1)
        if len(points) == 2:
            points = np.array([points.mean(axis=0), np.ptp(points, axis=0)])
        numbers = " ".join(f"{value:.5f}" for value in points.ravel())
        lines.append(f"{classes.index(label.asset_class)} {numbers}\n")
    for part, suffix, data in (
        ("images", "jpg", to_jpeg(picture, 92)),
        ("labels", "txt", "".join(lines).encode()),
    ):
        (folder / part / split).mkdir(parents=True, exist_ok=True)
        (folder / part / split / f"{name}.{suffix}").write_bytes(data)


def write_settings(folder: Path, classes: Sequence[str], kind: str, view: str) -> Path:
    settings = {"train": "images/train", "val": "images/val", "kind": kind, "view": view}
    file = folder / "data.yaml"
    text = yaml.safe_dump({**settings, "names": dict(enumerate(classes))}, allow_unicode=True)
    file.write_text(text, encoding="utf-8")
    return file
