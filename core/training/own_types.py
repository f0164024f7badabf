"""Trains a user's classifier of sign types, on from the shipped one."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..common.classes import ANY_SIGN, OTHER, SIGN_CLASSES
from ..common.errors import UserError
from ..common.locations import CROP_MODEL
from ..common.progress import Progress
from .datasets import Dataset
from .synthesis.crop_scenes import SIGN_OUTPUTS, CropScenes, Example, answer_for
from .synthesis.labels import IGNORE, Photo
from .synthesis.sign_faces import Face
from .synthesize import drawn_faces
from .templates import read_templates
from .train import Schedule
from .train_crops import CropNetwork, export_crops, fit_crops

_SMALLEST_PX = 12


def train_types(
    templates: Path, dataset: Dataset, minutes: float, output: Path, progress: Progress
) -> None:
    faces = read_templates(templates)
    if not any(face.sign_type for face in faces):
        raise UserError(
            f"No file in {templates} is named after a type, as regulatory--stop--g1.svg is."
        )
    if strangers := {face.asset_class for face in faces} - set(SIGN_CLASSES):
        raise UserError(
            f'"{min(strangers)}" in {templates} is not a class. Put each face in a subfolder named '
            f"one of {', '.join(SIGN_CLASSES)}."
        )
    faces += drawn_faces()
    types = classes_by_type(faces)
    photos = dataset.photos("train", {name: name for name in types})
    rng = np.random.default_rng(0)
    scenes = CropScenes(real_examples(photos, types), faces, photos, rng)
    network = CropNetwork(SIGN_OUTPUTS, list(types), CROP_MODEL)
    network.take_over(CROP_MODEL, scenes)
    schedule = Schedule(minutes=minutes, batch=64, learning_rate=0.0005)
    fit_crops(network, scenes, output.with_suffix(".pt"), schedule, progress)
    export_crops(network.cpu(), output, {"types": json.dumps(types)})
    progress.info(f"The model names {len(types)} types.")


def classes_by_type(faces: Sequence[Face]) -> dict[str, list[str]]:
    classes = defaultdict(set)
    for face in faces:
        classes[face.sign_type].add(face.asset_class)
    return {name: sorted(classes[name]) for name in sorted(classes) if name}


def real_examples(photos: Sequence[Photo], types: dict[str, list[str]]) -> list[Example]:
    examples = []
    for photo in photos:
        for sign in photo.labels:
            name = types.get(sign.asset_class, [sign.asset_class])[0]
            name = name if name in (*SIGN_OUTPUTS, ANY_SIGN, IGNORE) else OTHER
            if name != IGNORE and max(sign.box[2:] - sign.box[:2]) >= _SMALLEST_PX:
                examples.append(
                    Example.cut(photo.read(), sign.box, answer_for(name), sign.sign_type)
                )
    return examples
