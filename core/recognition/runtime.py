"""Runs an ONNX file: with ONNX Runtime on a CUDA GPU, otherwise with OpenVINO on the CPU."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..errors import UserError

Run = Callable[[np.ndarray], list[np.ndarray]]
_RECURRING = 150


class Network:
    """A model that takes a batch of BGR pictures (N, H, W, 3) of bytes."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise UserError(
                f"The model {path} does not exist. Choose an existing .onnx or .pt file, "
                "or leave the model empty to use the one that comes with the plugin."
            )
        self.path = path
        try:
            self._model = _openvino().Core().read_model(path.read_bytes())
        except RuntimeError as error:
            raise UserError(
                f"{path} is not an ONNX model, or is damaged. Export or copy it again."
            ) from error
        info = self._model.get_rt_info()
        described = info["framework"] if "framework" in info else {}  # noqa: SIM401
        self.metadata = {key: str(getattr(item, "value", item)) for key, item in described.items()}
        sides = list(self._model.input(0).partial_shape)[2:]
        fixed = len(sides) == 2 and all(side.is_static for side in sides)
        self.fixed_size = (sides[0].get_length(), sides[1].get_length()) if fixed else None
        self._compiled = lru_cache(maxsize=16)(self._compile)
        self._shapes: Counter[tuple[int, ...]] = Counter()

    def __call__(self, pictures: np.ndarray) -> list[np.ndarray]:
        # A graph compiled for one shape is faster, but compiling pays off only if the shape recurs.
        self._shapes[pictures.shape] += 1
        recurring = self.fixed_size or (
            self._shapes[pictures.shape] > _RECURRING and not has_cuda()
        )
        return self._compiled(pictures.shape if recurring else (1, -1, -1))(pictures)

    def _compile(self, shape: tuple[int, ...]) -> Run:
        if has_cuda():
            return _on_cuda(self.path)
        ov = _openvino()
        model = self._model.clone()
        model.reshape([shape[0], 3, shape[1], shape[2]])
        steps = ov.preprocess.PrePostProcessor(model)
        steps.input().tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
        steps.input().model().set_layout(ov.Layout("NCHW"))
        steps.input().preprocess().convert_element_type(ov.Type.f32).scale(255)
        request = ov.Core().compile_model(steps.build(), "CPU").create_infer_request()

        def run(pictures: np.ndarray) -> list[np.ndarray]:
            return list(request.infer([_to_rgb(pictures)], share_inputs=True).to_tuple())

        return run


@cache
def has_cuda() -> bool:
    if find_spec("onnxruntime") is None:
        return False
    import onnxruntime

    return "CUDAExecutionProvider" in onnxruntime.get_available_providers()


def _on_cuda(path: Path) -> Run:
    import onnxruntime

    session = onnxruntime.InferenceSession(
        path.read_bytes(), providers=["CUDAExecutionProvider", "CPUExecutionProvider"]
    )
    entry = session.get_inputs()[0]
    dtype = np.float16 if "16" in entry.type else np.float32

    def run(pictures: np.ndarray) -> list[np.ndarray]:
        batch = np.divide(_to_rgb(pictures).transpose(0, 3, 1, 2), 255, dtype=dtype)
        return [output.astype(np.float32) for output in session.run(None, {entry.name: batch})]

    return run


def _to_rgb(pictures: np.ndarray) -> np.ndarray:

    rows = np.ascontiguousarray(pictures).reshape(-1, *pictures.shape[2:])
    return cv2.cvtColor(rows, cv2.COLOR_BGR2RGB).reshape(pictures.shape)


def _openvino() -> Any:
    # Importing the model converter sends usage statistics. OpenVINO runs without it.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    import openvino

    return openvino
