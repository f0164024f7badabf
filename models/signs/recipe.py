"""Trains the sign detector and the crop classifier. The card beside this file has the commands."""

from __future__ import annotations

import argparse
import csv
import io
import json
import zipfile
from pathlib import Path

import cv2
import numpy as np

from ...core.base.pytorch.onnx_files import export_weights, open_weights
from ...core.common.classes import SIGN
from ...core.common.locations import CROP_MODEL
from ...core.survey.recognition.yolo import FULL_RESOLUTION
from ...core.training.own_types import classes_by_type, real_examples
from ...core.training.quantize import quantize
from ...core.training.shipped import shipped_as_trainable
from ...core.training.synthesis.crop_scenes import SIGN_OUTPUTS, CropScenes, Example, answer_for
from ...core.training.synthesis.labels import Photo, keep_photos_in_memory
from ...core.training.synthesis.sign_faces import Face
from ...core.training.synthesis.sign_scenes import SignScenes
from ...core.training.synthesize import drawn_faces
from ...core.training.templates import read_templates
from ...core.training.train import Schedule
from ...core.training.train_crops import CropNetwork, export_crops, fit_crops
from ..fitting import LOG, Round
from .detector import fit_detector, from_imagenet
from .pictures import Folders, benchmark_types, labelled_photos

IMAGENET, SHIPPED = "imagenet", "shipped"
_PANELS = 5000
_SAMPLE_TILES = 96


def detector(options: argparse.Namespace) -> None:
    """Leaves signs.pt, signs.onnx and signs.int8.onnx."""
    photos, rng = _photos(options), np.random.default_rng()
    keep_photos_in_memory(len(photos))
    scenes = SignScenes(photos, _faces(options))
    samples = np.array([scenes.with_doubts(rng)[0] for _ in range(_SAMPLE_TILES)])
    if options.start == IMAGENET:
        model = from_imagenet()
    elif options.start == SHIPPED:
        model = shipped_as_trainable(SIGN, samples)
    else:
        model = open_weights(Path(options.start))
    weights, exported = options.work / "signs.pt", options.work / "signs.onnx"
    if options.minutes:
        fit_detector(model, scenes, Round(options.minutes, 0.003 * options.rate, weights))
    export_weights(weights, exported, {"kind": SIGN, "view": FULL_RESOLUTION, "confirm": "crops"})
    quantize(exported, samples)


def classifier(options: argparse.Namespace) -> None:
    """Leaves sign_crops.pt and sign_crops.onnx."""
    photos, faces = _photos(options), _faces(options)
    keep_photos_in_memory(1)
    types = classes_by_type(faces)
    real = real_examples(photos, types) + _benchmark_crops(options.data)
    streets = [photo for photo in photos if not photo.is_close_up]
    scenes = CropScenes(real, faces, streets, np.random.default_rng())
    start = {IMAGENET: None, SHIPPED: CROP_MODEL}.get(options.start, Path(options.start))
    network = CropNetwork(SIGN_OUTPUTS, list(types), start)
    if start and start.suffix == ".onnx":
        network.take_over(start, scenes)
    schedule = Schedule(minutes=options.minutes, batch=96, learning_rate=0.001 * options.rate)
    fit_crops(network, scenes, options.work / "sign_crops.pt", schedule, LOG)
    export_crops(network.cpu(), options.work / "sign_crops.onnx", {"types": json.dumps(types)})


def _photos(options: argparse.Namespace) -> list[Photo]:
    sets = labelled_photos(Folders(options.data, options.pictures))
    return [photo for name, photos in sets.items() if name != options.without for photo in photos]


def _faces(options: argparse.Namespace) -> list[Face]:
    faces = read_templates(options.data / "signs" / "templates")
    # The French give-way template includes the plate below it, which no label does.
    faces = [
        f for f in faces if f.asset_class != "give_way" or len(f.picture) <= f.picture.shape[1]
    ]
    return faces + drawn_faces(faces, _PANELS, options.seed)


def _benchmark_crops(data: Path) -> list[Example]:
    types, examples = benchmark_types(data), []
    with zipfile.ZipFile(data / "signs" / "crops" / "gtsrb_crops.zip") as archive:
        for row in csv.DictReader(io.StringIO(archive.read("index.csv").decode())):
            if row["split"] == "train":
                picture = cv2.imdecode(np.frombuffer(archive.read(row["file"]), np.uint8), 1)
                box = np.array([float(row[key]) for key in ("x1", "y1", "x2", "y2")])
                answers, name = answer_for(row["family"]), types[row["class_name"]]
                examples.append(Example(np.asarray(picture), box, answers, name))
    return examples


def main() -> None:
    steps = {"detector": detector, "classifier": classifier}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds signs/ and markings/")
    parser.add_argument("pictures", type=Path, help="the folder that models.sources filled")
    parser.add_argument("work", type=Path, help="where the weights go")
    parser.add_argument("step", choices=list(steps))
    parser.add_argument("--start", default=SHIPPED, help="imagenet, shipped or a file of weights")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--rate", type=float, default=1, help="scales the learning rate")
    parser.add_argument("--seed", type=int, default=0, help="of the drawn faces")
    parser.add_argument("--without", help="a set to leave out, to measure transfer to it")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    steps[options.step](options)


if __name__ == "__main__":
    main()
