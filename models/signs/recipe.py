"""Rebuilds the sign detector and the crop classifier, which mend each other's labels."""

from __future__ import annotations

import csv
import io
import json
import zipfile
from argparse import Namespace
from pathlib import Path

import cv2
import numpy as np

from ...core.classes import SIGN, SIGN_CLASSES
from ...core.recognition.crops import NOT_A_SIGN
from ...core.recognition.pretrained import EverydayObjects
from ...core.recognition.signs import SignFinder
from ...core.recognition.yolo import FULL_RESOLUTION
from ...core.synthesis.crop_scenes import CropScenes, Example, answer_for
from ...core.synthesis.labels import Label, Photo
from ...core.synthesis.sign_faces import Face
from ...core.synthesis.sign_scenes import TILE_PX, SignScenes
from ...core.text_tables import read_rows
from ...core.training.datasets import Dataset
from ...core.training.mend import answers_for_mistake, mend_signs, with_traffic_lights
from ...core.training.onnx_files import export_weights
from ...core.training.own_types import classes_by_type, real_examples
from ...core.training.quantize import quantize
from ...core.training.synthesize import drawn_faces
from ...core.training.templates import read_templates
from ...core.training.train_crops import CropNetwork, export_crops
from ...core.video.photos import pictures_in
from ..rounds import LOG, run_recipe, train_classifier, train_round

SOURCES = ("gtsdb_de", "sy32_fr", "kaggle_road_signs")


def mend(options: Namespace, number: int) -> None:
    file = options.work / f"mended{number}.json"
    if number == 0 or file.exists():
        return
    finder = SignFinder(*(options.work / f"{name}{number - 1}.onnx" for name in ("signs", "crops")))
    teacher, found = EverydayObjects(LOG), {}
    for photo in _source_photos(options):
        mended, mistakes = mend_signs(with_traffic_lights(photo, teacher), finder)
        found[photo.path.relative_to(options.data).as_posix()] = [
            [[label.asset_class, label.points.round(1).tolist()] for label in labels]
            for labels in (mended.labels[len(photo.labels) :], mistakes)
        ]
    file.write_text(json.dumps(found))


def detector(options: Namespace, number: int) -> None:
    def scenes() -> SignScenes:
        return SignScenes([photo for photo, _ in _photos(options, number)], _faces(options))

    train_round(options, number, SIGN, FULL_RESOLUTION, SIGN_CLASSES, TILE_PX, scenes)


def classifier(options: Namespace, number: int) -> None:
    weights, before = options.work / f"crops{number}.pt", options.work / f"crops{number - 1}.onnx"
    if weights.exists():
        return
    photos, faces = _photos(options, number), _faces(options)
    types = classes_by_type(faces)
    real = real_examples([photo for photo, _ in photos], types)
    real += _benchmark_crops(options.data) if options.without != "gtsdb_de" else []
    for photo, mistakes in photos:
        real += [Example.cut(photo.read(), m.box, answers_for_mistake(photo, m)) for m in mistakes]
    scenes = CropScenes(real, faces, [photo for photo, _ in photos], np.random.default_rng(number))
    network = CropNetwork(NOT_A_SIGN + 1, list(types), before if before.exists() else None)
    train_classifier(options, network, scenes, weights, before)


def export(options: Namespace, number: int) -> None:
    signs, crops = (options.work / f"{name}{number}.pt" for name in ("signs", "crops"))
    metadata = {"kind": SIGN, "view": FULL_RESOLUTION, "confirm": "crops"}
    export_weights(signs, signs.with_suffix(".onnx"), metadata)
    quantize(
        signs.with_suffix(".onnx"), pictures_in(signs.with_suffix("") / "images" / "val")[:120]
    )
    types = classes_by_type(_faces(options))
    network = CropNetwork(NOT_A_SIGN + 1, list(types), crops)
    export_crops(network, crops.with_suffix(".onnx"), {"types": json.dumps(types)})


def _source_photos(options: Namespace) -> list[Photo]:
    types = _benchmark_types(options.data) | {
        "ceder": "regulatory--yield",
        "interdiction_sens_interdit": "regulatory--no-entry",
        "crosswalk": "information--pedestrians-crossing",
    }
    sets = [Dataset(options.data / "signs" / s, SIGN) for s in SOURCES if s != options.without]
    roads = options.data / "markings" / "backgrounds" / "images" / "train"
    return [
        *(photo for dataset in sets for photo in dataset.photos("train", types)),
        *(Photo(path, (), frozenset(SIGN_CLASSES)) for path in sorted(roads.glob("dnit*"))),
        *(Photo(path) for path in sorted(roads.glob("Czech*"))),
    ]


def _photos(options: Namespace, number: int) -> list[tuple[Photo, list[Label]]]:
    """Each photograph with its mended labels, and the last round's mistakes in it."""
    found = json.loads((options.work / f"mended{number}.json").read_text()) if number else {}
    photos = []
    for photo in _source_photos(options):
        lists = found.get(photo.path.relative_to(options.data).as_posix(), [[], []])
        added, mistakes = ([Label(name, np.array(at)) for name, at in rows] for rows in lists)
        photos.append((Photo(photo.path, (*photo.labels, *added), photo.complete), mistakes))
    return photos


def _faces(options: Namespace) -> list[Face]:
    faces = read_templates(options.data / "signs" / "templates") + drawn_faces()
    # The French give-way template includes the plate below it, which no label does.
    return [f for f in faces if f.asset_class != "give_way" or len(f.picture) <= f.picture.shape[1]]


def _benchmark_types(data: Path) -> dict[str, str]:
    rows = read_rows(data / "signs" / "types.csv", ("class_name", "type"))
    return {row["class_name"]: row["type"] for row in rows}


def _benchmark_crops(data: Path) -> list[Example]:
    types, examples = _benchmark_types(data), []
    with zipfile.ZipFile(data / "signs" / "crops" / "gtsrb_crops.zip") as archive:
        for row in csv.DictReader(io.StringIO(archive.read("index.csv").decode())):
            if row["split"] == "train":
                picture = cv2.imdecode(np.frombuffer(archive.read(row["file"]), np.uint8), 1)
                box = np.array([float(row[key]) for key in ("x1", "y1", "x2", "y2")])
                answers, name = answer_for(row["family"]), types[row["class_name"]]
                examples.append(Example(np.asarray(picture), box, answers, name))
    return examples


if __name__ == "__main__":
    steps = {"mend": mend, "detector": detector, "classifier": classifier, "export": export}
    run_recipe(__doc__, 3, steps)
