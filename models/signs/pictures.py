"""The training pictures, with their sources' labels and ours."""

from __future__ import annotations

import csv
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from ...core.base.video.photos import pictures_in, read_photo, upright_size
from ...core.common.classes import ANY_SIGN, NO_ASSET, OTHER, SIGN, SIGN_CLASSES
from ...core.common.text_tables import read_rows
from ...core.survey.recognition.crops import cut_crop
from ...core.training.datasets import Dataset
from ...core.training.synthesis.labels import IGNORE, Label, Photo

LABELS = Path(__file__).with_name("labels")
BOX_COLUMNS = ("x_min", "y_min", "x_max", "y_max")
UNLABELLED_SETS = ("madison", "streetscapes", "singapore", "romania", "california", "ceymo")
# What a label may say, and the class and type that it stands for.
WORDS = {
    **{name: (name, "") for name in (*SIGN_CLASSES, ANY_SIGN, NO_ASSET, IGNORE)},
    **{
        f"speed{n}": ("prohibition", f"regulatory--maximum-speed-limit-{n}")
        for n in range(5, 135, 5)
    },
    "zone": ("prohibition", "regulatory--speed-limit-zone"),
    "board": (OTHER, "information--directions"),
    "street": (OTHER, "information--street-name-one-line"),
    "plate": (OTHER, "complementary--texts"),
    "chevron_left": (OTHER, "complementary--chevron-left"),
    "chevron_right": (OTHER, "complementary--chevron-right"),
    "marker": (OTHER, "complementary--obstacle-delineator"),
    **{
        f"one_way_{to}": (OTHER, f"regulatory--one-way-{to}")
        for to in ("left", "right", "straight")
    },
    "back": (NO_ASSET, ""),  # of a sign or a signal head
    "badbox": (IGNORE, ""),  # a piece of a sign, or several in one box
}
_OWN_TYPES = {
    "ceder": "regulatory--yield",
    "interdiction_sens_interdit": "regulatory--no-entry",
    "crosswalk": "information--pedestrians-crossing",
}
_SAME_CLOSE_UP = 0.9  # the correlation of two crops above which they show one sign in one light


@dataclass(frozen=True)
class Folders:
    data: Path  # holds signs/ and markings/
    pictures: Path  # made by `models.sources`


def source_photos(folders: Folders) -> dict[str, list[Photo]]:
    """By set, with only the labels that the sources give."""
    roads = folders.data / "markings" / "backgrounds" / "images" / "train"
    sets = {
        "gtsdb": _german_frames(folders),
        "sy32_fr": _dataset(folders, "sy32_fr"),
        "kaggle_road_signs": _dataset(folders, "kaggle_road_signs"),
        "australia": _close_ups(folders.pictures / "australia"),
        "backgrounds": [Photo(p) for p in pictures_in(roads) if p.name.startswith(("dnit", "Cz"))],
    }
    for name in UNLABELLED_SETS:
        sets[name] = [Photo(path) for path in pictures_in(folders.pictures / name)]
    # Frames with a letter show a place again.
    sets["ceymo"] = [p for p in sets["ceymo"] if re.match(r"\d*[02468]_|\d*[15]_", p.path.name)]
    return sets


def labelled_photos(folders: Folders) -> dict[str, list[Photo]]:
    sets = source_photos(folders)
    for name, photos in sets.items():
        added = defaultdict(list)
        for row in read_labels(name):
            asset_class, sign_type = WORDS[row["label"]]
            added[row["file"]].append(Label(asset_class, box_of(row).reshape(2, 2), sign_type))
        sets[name] = [replace(p, labels=(*p.labels, *added[p.path.name])) for p in photos]
    return sets


def read_labels(name: str) -> list[dict[str, str]]:
    file = LABELS / f"{name}.csv"
    return read_rows(file, ("file", *BOX_COLUMNS, "label", "by")) if file.exists() else []


def write_labels(name: str, rows: list[dict[str, str]]) -> None:
    with (LABELS / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
        columns = ("file", *BOX_COLUMNS, "label", "by")
        writer = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(sorted(rows, key=lambda row: (row["file"], *box_of(row))))


def box_of(row: dict[str, str]) -> np.ndarray:
    return np.array([float(row[column]) for column in BOX_COLUMNS])


def benchmark_types(data: Path) -> dict[str, str]:
    rows = read_rows(data / "signs" / "types.csv", ("class_name", "type"))
    return {row["class_name"]: row["type"] for row in rows}


def _dataset(folders: Folders, name: str) -> list[Photo]:
    types = benchmark_types(folders.data) | _OWN_TYPES
    return Dataset(folders.data / "signs" / name, SIGN).photos("train", types)


def _german_frames(folders: Folders) -> list[Photo]:
    """The frames at full size, with the split and the labels of the reduced copies."""
    photos = []
    for reduced in _dataset(folders, "gtsdb_de"):
        path = folders.pictures / "gtsdb" / reduced.path.name
        scale = upright_size(path)[0] / upright_size(reduced.path)[0]
        labels = tuple(label.moved((0, 0), scale) for label in reduced.labels)
        photos.append(replace(reduced, path=path, labels=labels))
    return photos


def _close_ups(folder: Path) -> list[Photo]:
    """Without the many repeats."""
    photos, looks = [], np.zeros((0, 16 * 16))
    for path in pictures_in(folder):
        picture = read_photo(path)
        rows = np.loadtxt(path.with_suffix(".txt"), ndmin=2)[:, 1:] * len(picture)
        boxes = np.c_[rows[:, :2] - rows[:, 2:] / 2, rows[:, :2] + rows[:, 2:] / 2]
        crop = cut_crop(picture, boxes[np.argmax(rows[:, 2] * rows[:, 3])])
        look = cv2.resize(crop[..., 1], (16, 16), interpolation=cv2.INTER_AREA).ravel()
        look = look - look.mean()
        look /= np.linalg.norm(look) + 1e-6
        if (looks @ look).max(initial=0) < _SAME_CLOSE_UP:
            looks = np.vstack([looks, look])
            labels = tuple(Label(ANY_SIGN, box.reshape(2, 2)) for box in boxes)
            photos.append(Photo(path, labels, is_close_up=True))
    return photos
