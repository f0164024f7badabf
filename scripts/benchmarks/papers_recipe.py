"""The source paper's recipe, written plainly: the baseline of the speed benchmark.

Its models are untrained, which takes as long but finds nothing, so tracking costs it no time.
"""

import os
import time
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from road_asset_mapper.core.base.pytorch.onnx_files import untrained
from road_asset_mapper.core.base.video.clip import open_clip
from road_asset_mapper.core.survey.sampling import Spacing, sample_frames
from road_asset_mapper.core.survey.telemetry.track import import_track

RECIPE = {"front": ("yolo11m", 13.0), "rear": ("yolo11m-seg", 6.5)}


def load(architecture: str) -> Any:
    import torch

    model = untrained(architecture)
    model.predict(np.zeros((1080, 1920, 3), np.uint8), imgsz=640, device="cpu")
    torch.set_num_threads(os.cpu_count() or 1)  # Ultralytics leaves one core idle
    return model


def seconds_for(footage: Path, log: Path | None, position: str) -> float:
    """Decoding and inference alone. Loading the model and choosing the frames are not counted."""
    architecture, spacing_m = RECIPE[position]
    model, frames = (
        load(architecture),
        sample_frames(import_track(footage, log), Spacing(spacing_m)),
    )
    cv2.setNumThreads(-1)
    began = time.perf_counter()
    if footage.is_dir():
        for source in frames["source"]:
            model.predict(cv2.imread(source), imgsz=640, device="cpu")
        return time.perf_counter() - began
    wanted = set(open_clip(footage).nearest_frames(frames["video_s"]).tolist())
    capture, number = cv2.VideoCapture(str(footage)), 0
    while capture.grab():
        if number in wanted:
            model.predict(capture.retrieve()[1], imgsz=640, device="cpu")
        number += 1
    return time.perf_counter() - began
