"""Rebuilds the marking segmenter and its crop classifier."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from ...core.base.pytorch.onnx_files import export_weights
from ...core.base.video.photos import pictures_in, read_photo
from ...core.common.classes import MARKING, MARKING_CLASSES
from ...core.survey.recognition.top_down import ROWS
from ...core.survey.recognition.yolo import TOP_DOWN, YoloModel
from ...core.training.datasets import Dataset
from ...core.training.quantize import quantize
from ...core.training.synthesis.labels import Photo
from ...core.training.synthesis.marking_crops import MARKING_OUTPUTS, MarkingCrops
from ...core.training.synthesis.marking_scenes import MarkingScenes
from ...core.training.train_crops import CropNetwork, export_crops
from ..rounds import run_recipe, train_classifier, train_round

SOURCES = ("sy32_france", "rdd_motorbike", "rdd_windscreen")
# The German sign frames below 300 add real kerbs, cars and lane lines, once those that show or
# may show a marking are left out. This list is model-labelled, from thumbnails.
_WITH_MARKINGS = (
    "2 8 18 19 25 33 34 35 44 46 50 51 52 53 54 56 58 59 60 61 91 92 93 97 141 142 143 145 151 153 "
    "158 163 179 180 184 190 194 195 202 205 206 207 209 210 212 214 223 231 233 235 237 248 249 "
    "255 256 257 262 263 267 272 273 274 277 286"
)
# Small tiles teach the shapes quickly; whole views then teach wide crossings.
_SIDES_PX = (160, 256, ROWS)


def segmenter(options: Namespace, number: int) -> None:
    side_px = _SIDES_PX[number]

    def scenes() -> MarkingScenes:
        markings = options.data / "markings"
        roads = pictures_in(markings / "backgrounds" / "images" / "train")
        streets = pictures_in(options.data / "signs" / "gtsdb_de" / "images" / "train")
        unpainted = set(range(300)) - set(map(int, _WITH_MARKINGS.split()))
        return MarkingScenes(
            roads=[Photo(path) for path in roads]
            + [Photo(path, horizon=0.59) for path in streets if int(path.stem) in unpainted],
            labelled=[p for s in SOURCES for p in Dataset(markings / s, MARKING).photos("train")],
            scenery=[Photo(path) for path in streets[::3]],
            side_px=side_px,
        )

    train_round(options, number, MARKING, TOP_DOWN, MARKING_CLASSES, side_px, scenes)


def classifier(options: Namespace, number: int) -> None:
    """Learns from the scenes of all rounds so far, and from the segmenter's mistakes in them."""
    weights = options.work / f"marking_crops{number}.pt"
    before = options.work / f"marking_crops{number - 1}.onnx"
    if weights.exists():
        return
    model = YoloModel(_export_segmenter(options, number), MARKING)
    sets = [Dataset(file, MARKING) for file in sorted(options.work.glob("markings*/data.yaml"))]
    scenes = MarkingCrops([photo for dataset in sets for photo in dataset.photos("train")], model)
    network = CropNetwork(MARKING_OUTPUTS, [], before if before.exists() else None)
    train_classifier(options, network, scenes, weights, before)


def export(options: Namespace, number: int) -> None:
    scenes = pictures_in(options.work / f"markings{number}" / "images" / "val")
    quantize(_export_segmenter(options, number), map(read_photo, scenes[:60]))
    crops = options.work / f"marking_crops{number}.pt"
    export_crops(CropNetwork(MARKING_OUTPUTS, [], crops), crops.with_suffix(".onnx"), {})


def _export_segmenter(options: Namespace, number: int) -> Path:
    weights = options.work / f"markings{number}.pt"
    metadata = {"kind": MARKING, "view": TOP_DOWN, "confirm": "crops"}
    export_weights(weights, weights.with_suffix(".onnx"), metadata)
    return weights.with_suffix(".onnx")


if __name__ == "__main__":
    steps = {"segmenter": segmenter, "classifier": classifier, "export": export}
    run_recipe(__doc__, len(_SIDES_PX), steps)
