"""Trains the marking segmenter and its classifier. The card beside this file has the commands."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

import numpy as np

from ...core.base.pytorch.onnx_files import export_weights, open_weights
from ...core.base.pytorch.torch_setup import ultralytics
from ...core.common.classes import MARKING, MARKING_TYPES, OTHER
from ...core.common.locations import MARKING_CROP_MODEL, MARKING_MODEL
from ...core.survey.recognition.runtime import Network
from ...core.survey.recognition.surfaces import METADATA_KEY
from ...core.survey.recognition.yolo import TOP_DOWN, YoloModel
from ...core.training.quantize import quantize
from ...core.training.shipped import shipped_as_trainable
from ...core.training.train import ARCHITECTURES, Schedule
from ...core.training.train_crops import CropNetwork, export_crops, fit_crops
from ..fitting import LOG, Round
from .crops import MARKING_OUTPUTS, MarkingCrops
from .scenes import DRAWN, PAINTED_OVER, REAL, MixedScenes
from .segmenter import fit_segmenter, surface_weights_of

_SAMPLE_SCENES = 32
_CROP_SCENES = {REAL: 4000, PAINTED_OVER: 700, DRAWN: 1100}


def segmenter(options: argparse.Namespace, scenes: MixedScenes) -> None:
    """Leaves markings.onnx and markings.int8.onnx."""
    rng = np.random.default_rng()
    samples = np.array([scenes(rng).view for _ in range(_SAMPLE_SCENES)])
    if options.afresh:
        model, surfaces = ultralytics().YOLO(str(ARCHITECTURES / "roadmarkings.yaml")), None
    else:
        model = shipped_as_trainable(MARKING, samples)
        surfaces = Network(MARKING_MODEL).metadata.get(METADATA_KEY)
    weights, exported = options.work / "markings.pt", options.work / "markings.onnx"
    if options.minutes:
        fit_segmenter(
            model, surfaces, scenes, Round(options.minutes, 0.003 * options.rate, weights)
        )
    metadata = {"kind": MARKING, "view": TOP_DOWN, "confirm": "crops"}
    metadata[METADATA_KEY] = surface_weights_of(open_weights(weights).model)
    export_weights(weights, exported, metadata)
    quantize(exported, samples)


def classifier(options: argparse.Namespace, scenes: MixedScenes) -> None:
    """Learns from the mistakes of the shipped segmenter. Leaves marking_crops.onnx."""
    rng = np.random.default_rng()
    made = (
        (kind, scenes.fresh(rng, kind))
        for kind, count in _CROP_SCENES.items()
        for _ in range(count)
    )
    crops = MarkingCrops(made, YoloModel(MARKING_MODEL, MARKING))
    start = None if options.afresh else MARKING_CROP_MODEL
    network = CropNetwork(MARKING_OUTPUTS, list(MARKING_TYPES), start, is_light=True)
    if start:
        network.take_over(start, crops)
    schedule = Schedule(minutes=options.minutes, batch=96, learning_rate=0.001 * options.rate)
    fit_crops(network, crops, options.work / "marking_crops.pt", schedule, LOG)
    types = json.dumps({name: [OTHER] for name in MARKING_TYPES})
    export_crops(network.cpu(), options.work / "marking_crops.onnx", {"types": types})


def main() -> None:
    steps = {"segmenter": segmenter, "classifier": classifier}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds signs/ and markings/")
    parser.add_argument("pictures", type=Path, help="the folder that models.sources filled")
    parser.add_argument("work", type=Path, help="where the weights go")
    parser.add_argument("step", choices=list(steps))
    parser.add_argument("--afresh", action="store_true", help="not from the shipped weights")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--rate", type=float, default=1, help="scales the learning rate")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    steps[options.step](options, MixedScenes(options.data, options.pictures))


if __name__ == "__main__":
    main()
