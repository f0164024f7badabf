"""Rebuilds the marking segmenter."""

from __future__ import annotations

from argparse import Namespace

from ...core.classes import MARKING, MARKING_CLASSES
from ...core.recognition.top_down import ROWS
from ...core.recognition.yolo import TOP_DOWN
from ...core.synthesis.labels import Photo
from ...core.synthesis.marking_scenes import MarkingScenes
from ...core.training.datasets import Dataset
from ...core.training.onnx_files import export_weights
from ...core.video.photos import pictures_in
from ..rounds import run_recipe, train_round

SOURCES = ("sy32_france", "rdd_motorbike", "rdd_windscreen")


def segmenter(options: Namespace, number: int) -> None:
    def scenes() -> MarkingScenes:
        markings = options.data / "markings"
        roads = pictures_in(markings / "backgrounds" / "images" / "train")
        streets = pictures_in(options.data / "signs" / "gtsdb_de" / "images" / "train")
        return MarkingScenes(
            roads=[Photo(path) for path in roads],
            labelled=[p for s in SOURCES for p in Dataset(markings / s, MARKING).photos("train")],
            scenery=[Photo(path) for path in streets[::3]],
        )

    train_round(options, number, MARKING, TOP_DOWN, MARKING_CLASSES, ROWS, scenes)


def export(options: Namespace, number: int) -> None:
    weights = options.work / f"markings{number}.pt"
    export_weights(weights, weights.with_suffix(".onnx"), {"kind": MARKING, "view": TOP_DOWN})


if __name__ == "__main__":
    run_recipe(__doc__, 2, {"segmenter": segmenter, "export": export})
