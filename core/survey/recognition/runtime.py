"""Runs an ONNX file: with ONNX Runtime on a CUDA GPU, otherwise with OpenVINO on the CPU."""

from __future__ import annotations

import os
import platform
import sys
import threading
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ...common.errors import UserError
from ...common.locations import ROOT, SIGN_MODEL, core_count

Run = Callable[[np.ndarray], list[np.ndarray]]
# OpenVINO's Python bindings deadlock if two threads take a path through them for the first time.
FIRST_USE = threading.Lock()
_CV_CPU_AVX_512F = 13
_CUDA = "CUDAExecutionProvider"


class Network:
    """A model that takes a batch of BGR pictures (N, H, W, 3) of bytes."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise UserError(
                f"The model {path} does not exist. Choose an existing .onnx or .pt file, "
                "or leave the model empty to use the one that comes with the plugin."
            )
        self.path = path
        if precision() == "int8" and int8_twin(path).is_file() and path.is_relative_to(ROOT):
            path = int8_twin(path)
        try:
            self._model = _core().read_model(path.read_bytes())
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
        self._run: Run | None = None

    def __call__(self, pictures: np.ndarray) -> list[np.ndarray]:
        """Several threads may call at once; each call takes one core."""
        if self._run is None:
            with FIRST_USE:
                if self._run is None:
                    run = _on_cuda(self.path) if has_cuda() else self._on_cpu()
                    outputs, self._run = run(pictures), run
                    return outputs
        return self._run(pictures)

    def _on_cpu(self) -> Run:
        ov = openvino()
        self._model.reshape([1, 3, *(self.fixed_size or (-1, -1))])
        steps = ov.preprocess.PrePostProcessor(self._model)
        steps.input().tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
        steps.input().model().set_layout(ov.Layout("NCHW"))
        steps.input().preprocess().convert_element_type(ov.Type.f32).scale(255)
        options = {
            "NUM_STREAMS": str(core_count()),
            "INFERENCE_NUM_THREADS": str(core_count()),
            "ENABLE_CPU_PINNING": "NO",
            "INFERENCE_PRECISION_HINT": "bf16" if precision() == "bf16" else "f32",
        }
        compiled, own = _core().compile_model(steps.build(), "CPU", options), threading.local()
        del self._model

        def run(pictures: np.ndarray) -> list[np.ndarray]:
            if not hasattr(own, "request"):
                own.request = compiled.create_infer_request()
            return list(own.request.infer([_to_rgb(pictures)], share_inputs=True).to_tuple())

        return run


@cache
def precision() -> str:
    """The fastest that the CPU has. The environment can ask for another, to compare them.

    Under int8, only the shipped detectors have such weights, and other models run in f32.
    """
    offered = _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    on_x86 = platform.machine().lower() in ("x86_64", "amd64")
    fastest = "int8" if on_x86 else "f32"
    # OpenVINO also offers bf16 on CPUs that can only convert it. Those have no AVX-512.
    if "BF16" in offered and cv2.checkHardwareSupport(_CV_CPU_AVX_512F):
        fastest = "bf16"
    return os.environ.get("ROAD_ASSET_MAPPER_PRECISION") or fastest


def int8_twin(model: Path) -> Path:
    return model.with_suffix(".int8.onnx")


def device_name() -> str:
    return "the GPU (CUDA)" if has_cuda() else f"the CPU ({precision()})"


@cache
def _core() -> Any:
    return openvino().Core()


@cache
def has_cuda() -> bool:
    """A build with CUDA lists it without a card or a driver too, and then falls back to the CPU."""
    if find_spec("onnxruntime") is None:
        return False
    import onnxruntime

    if _CUDA not in onnxruntime.get_available_providers():
        return False
    try:
        return _CUDA in _cuda_session(SIGN_MODEL).get_providers()
    except Exception:  # its errors share no base class
        return False


def _cuda_session(path: Path) -> Any:
    import onnxruntime

    providers = [_CUDA, "CPUExecutionProvider"]
    return onnxruntime.InferenceSession(path.read_bytes(), providers=providers)


def _on_cuda(path: Path) -> Run:
    session = _cuda_session(path)
    entry = session.get_inputs()[0]
    dtype = np.float16 if "16" in entry.type else np.float32

    def run(pictures: np.ndarray) -> list[np.ndarray]:
        batch = np.divide(_to_rgb(pictures).transpose(0, 3, 1, 2), 255, dtype=dtype)
        return [output.astype(np.float32) for output in session.run(None, {entry.name: batch})]

    return run


def _to_rgb(pictures: np.ndarray) -> np.ndarray:
    rows = np.ascontiguousarray(pictures).reshape(-1, *pictures.shape[2:])
    return cv2.cvtColor(rows, cv2.COLOR_BGR2RGB).reshape(pictures.shape)


def openvino() -> Any:
    # Importing the model converter sends usage statistics. OpenVINO runs without it.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    import openvino

    return openvino
