"""Trains a model on a dataset."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingParameterFile, QgsProcessingParameterFileDestination

from ..bridge.translation import tr
from . import parameters
from .base import TRAINING, EngineAlgorithm


class Train(EngineAlgorithm):
    ID = "train"
    GROUP = TRAINING
    JOB = "learning.train"
    NEEDS_TRAINING_TOOLS = True

    def displayName(self) -> str:
        return tr("Train")

    def shortHelpString(self) -> str:
        return tr(
            "Trains a model, on a graphics card if there is one. Starting from the shipped model "
            "needs the least data and time. If you cancel, run again with the same inputs to "
            "resume after the last finished epoch.\n"
            "The training tools are installed on first use: about 1.5 GB on Windows and macOS, "
            "and 6 GB on Linux."
        )

    def declare(self) -> list[Any]:
        return [
            parameters.dataset(),
            parameters.kind(),
            parameters.choice(
                "START",
                tr("Start from"),
                [
                    "shipped",
                    *(f"yolo11{size}{task}" for task in ("", "-seg") for size in "nsm"),
                    "rtdetr-l",
                ],
            ),
            QgsProcessingParameterFile(
                "START_WEIGHTS", tr("Or start from your own .pt file"), optional=True
            ),
            parameters.number(
                "EPOCHS", tr("Passes over the dataset (epochs)"), 20, 1, 10_000, whole=True
            ),
            parameters.advanced(
                parameters.number(
                    "PICTURE_SIZE", tr("Picture size (px)"), None, 64, 4096, whole=True
                )
            ),
            parameters.advanced(
                parameters.number("BATCH", tr("Pictures per step"), 16, 1, 1024, whole=True)
            ),
            QgsProcessingParameterFileDestination(
                "OUTPUT", tr("Model"), "ONNX (*.onnx)", "TEMPORARY_OUTPUT"
            ),
            parameters.file_output(
                "WEIGHTS", tr("Weights to train on from"), "PyTorch (*.pt)", usual=False
            ),
        ]
