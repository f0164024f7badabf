"""The training pictures of the marking models, with their sources' labels and ours."""

from __future__ import annotations

import csv
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.base.video.photos import pictures_in, read_photo
from ...core.common.classes import LINE, MARKING, MARKING_CLASSES
from ...core.common.text_tables import read_rows
from ...core.survey.recognition.horizon import HorizonFinder
from ...core.training.datasets import Dataset
from ...core.training.synthesis.labels import Label, Photo
from .ceymo import ceymo_photos, is_held_out

LABELS = Path(__file__).with_name("labels")
_COLUMNS = ("file", "label", "type", "points")
_SMALL_SETS = ("sy32_france", "rdd_motorbike", "rdd_windscreen")
# The German sign frames below 300 add real kerbs, cars and lane lines, once those that show or
# may show a marking are left out. This list is model-labelled, from thumbnails.
_WITH_MARKINGS = (
    "2 8 18 19 25 33 34 35 44 46 50 51 52 53 54 56 58 59 60 61 91 92 93 97 141 142 143 145 151 153 "
    "158 163 179 180 184 190 194 195 202 205 206 207 209 210 212 214 223 231 233 235 237 248 249 "
    "255 256 257 262 263 267 272 273 274 277 286"
)


def bare_roads(data: Path) -> list[Photo]:
    return [Photo(path) for path in pictures_in(data / "markings/backgrounds/images/train")]


def german_streets(data: Path, pictures: Path) -> list[Photo]:
    reduced = pictures_in(data / "signs/gtsdb_de/images/train")
    return [Photo(pictures / "gtsdb" / path.name) for path in reduced]


def labelled_photos(data: Path, pictures: Path) -> list[Photo]:
    """Those whose markings are all outlined, each with its horizon."""
    photos = [photo for photo in ceymo_photos(pictures) if not is_held_out(photo)]
    for name in _SMALL_SETS:
        photos += Dataset(data / "markings" / name, MARKING).photos("train")
    unpainted = set(range(300)) - set(map(int, _WITH_MARKINGS.split()))
    photos += [p for p in german_streets(data, pictures) if int(p.path.stem) in unpainted]
    photos += bare_roads(data)
    ours, find_horizon = _read_labels(), HorizonFinder()
    without_lines = (LABELS / "without_lines.txt").read_text(encoding="utf-8").split()
    for index, photo in enumerate(photos):
        added = ours[_key(photo)]
        complete = {*photo.complete, *MARKING_CLASSES, *(label.asset_class for label in added)}
        if _key(photo) in without_lines:
            complete.add(LINE)
        photos[index] = replace(
            photo,
            labels=(*photo.labels, *added),
            complete=frozenset(complete),
            horizon=find_horizon(read_photo(photo.path)),
        )
    return photos


def write_labels(name: str, photos: Iterable[Photo]) -> None:
    LABELS.mkdir(exist_ok=True)
    with (LABELS / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(_COLUMNS)
        for photo in photos:
            for label in photo.labels:
                points = " ".join(f"{value:.0f}" for value in label.points.ravel())
                writer.writerow((_key(photo), label.asset_class, label.sign_type, points))


def _read_labels() -> dict[str, list[Label]]:
    labels = defaultdict(list)
    for file in sorted(LABELS.glob("*.csv")):
        for row in read_rows(file, _COLUMNS):
            points = np.array(row["points"].split(), float).reshape(-1, 2)
            labels[row["file"]].append(Label(row["label"], points, row["type"]))
    return labels


def _key(photo: Photo) -> str:
    return f"{photo.path.parent.name}/{photo.path.name}"
