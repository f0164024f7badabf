"""Rebuilds a shipped detector from its ONNX file, so that it can be trained on."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..base.pytorch.torch_setup import restore_normalisations, ultralytics
from ..common.classes import ANY_SIGN, SIGN
from ..common.locations import MARKING_MODEL, SIGN_MODEL
from .train import ARCHITECTURES


def shipped_as_trainable(kind: str, pictures: np.ndarray, classes: Sequence[str] = ()) -> Any:
    """`pictures` are like those that it will be trained on.

    Given `classes`, it has an output for each. One that it has not learnt starts as "any sign".
    """
    library = ultralytics()
    import torch

    tensors, learnt = _read(SIGN_MODEL if kind == SIGN else MARKING_MODEL)
    classes = list(classes or learnt)
    like = learnt.index(ANY_SIGN) if ANY_SIGN in learnt else len(learnt) - 1
    rows = [learnt.index(name) if name in learnt else like for name in classes]
    architecture = str(ARCHITECTURES / f"road{kind}s.yaml")
    model = library.YOLO(architecture)
    model.model = type(model.model)(architecture, nc=len(classes), verbose=False)
    network = model.model.eval().requires_grad_(False)
    network.names, network.args = dict(enumerate(classes)), dict(model.overrides)
    of_classes = {id(p) for branch in network.model[-1].cv3 for p in branch[-1].parameters()}
    for name, parameter in network.named_parameters():
        if name in tensors:
            values = tensors[name][rows] if id(parameter) in of_classes else tensors[name]
            # With very many classes, the last layers are wider than ours, and start afresh.
            if values.shape == parameter.shape:
                parameter.copy_(torch.from_numpy(values))
    biases = {}
    for name, module in network.named_modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            bias = tensors[name.removesuffix("bn") + "conv.bias"]
            if len(bias) == module.num_features:
                biases[module] = bias
    restore_normalisations(network, biases, pictures)
    return model


def _read(path: Path) -> tuple[dict[str, np.ndarray], list[str]]:
    """Its weights by name, and its classes."""
    import onnx

    exported = onnx.load(path)
    tensors = {
        tensor.name.removesuffix(".fp16"): onnx.numpy_helper.to_array(tensor).astype(np.float32)
        for tensor in exported.graph.initializer
    }
    metadata = {entry.key: entry.value for entry in exported.metadata_props}
    return tensors, list(ast.literal_eval(metadata["names"]).values())
