"""Reads lines of text with the models that RapidOCR carries."""

from __future__ import annotations

import logging
import queue
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..recognition.runtime import FIRST_USE, openvino, precision

_LEAST_SCORE = 0.75
_STRIDE_PX = 32
_idle_readers: queue.SimpleQueue[Any] = queue.SimpleQueue()


@dataclass(frozen=True)
class Line:
    text: str
    score: float
    centre: tuple[float, float]  # in shares of the picture


def read_lines(picture: np.ndarray, width_px: int) -> list[Line]:
    """From the top down. The picture is read at about that width."""
    if min(picture.shape[:2]) < 6:
        return []
    height_px = np.clip(width_px * len(picture) / picture.shape[1], _STRIDE_PX, 384)
    size = [max(round(side / _STRIDE_PX), 1) * _STRIDE_PX for side in (width_px, height_px)]
    try:
        reader = _idle_readers.get_nowait()  # one serves one thread at a time
    except queue.Empty:
        with FIRST_USE:
            reader = _new_reader()
    result = reader(cv2.resize(picture, size, interpolation=cv2.INTER_CUBIC))
    _idle_readers.put(reader)
    if not getattr(result, "txts", None):
        return []
    return [
        Line(text.strip(), float(score), tuple((box.mean(axis=0) / size).tolist()))
        for text, score, box in zip(result.txts, result.scores, result.boxes, strict=True)
        if text.strip()
    ]


def _new_reader() -> Any:
    openvino()
    import rapidocr

    # Given these paths, RapidOCR downloads nothing.
    models = Path(rapidocr.__file__).parent / "models"
    options = {
        "Global.use_cls": False,
        "Global.log_level": logging.getLevelName(logging.CRITICAL),
        "Global.text_score": _LEAST_SCORE,
        "Det.limit_side_len": _STRIDE_PX,
        "Rec.rec_img_shape": [3, 48, 64],  # its least width; the default pads short words fivefold
        "EngineConfig.openvino.inference_num_threads": 1,
        "EngineConfig.openvino.enable_cpu_pinning": False,
        "EngineConfig.openvino.inference_precision_hint": precision().replace("int8", "f32"),
    }
    for step in ("Det", "Rec"):
        options[f"{step}.engine_type"] = rapidocr.EngineType.OPENVINO
        options[f"{step}.model_path"] = str(max(models.glob(f"PP-OCR*_{step.lower()}_*.onnx")))
    reader = rapidocr.RapidOCR(params=options)
    # It loads each model only once that has something to do.
    reader(cv2.putText(np.zeros((64, 96, 3), np.uint8), "50", (20, 45), 0, 1.2, (255,) * 3, 3))
    return reader
