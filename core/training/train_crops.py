"""Trains the sign crop classifier: one small network with a class head and a type head."""

from __future__ import annotations

import json
import math
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import timm
import torch
from torch.nn import functional
from torch.utils.data import DataLoader, IterableDataset

from ..progress import Progress
from ..recognition.sign_crops import CROP_PX, NOT_A_SIGN
from ..synthesis.crop_scenes import CropScenes
from .onnx_files import save_compact
from .train import Schedule

BACKBONE = "mobilenetv3_large_100.ra_in1k"
_CLASS_OUTPUTS = NOT_A_SIGN + 1
_UNTYPED = -100


class CropNetwork(torch.nn.Module):
    """Takes RGB from 0 to 1, as the YOLO models do."""

    def __init__(self, type_count: int, pretrained: bool) -> None:
        super().__init__()
        self.body = timm.create_model(
            BACKBONE, pretrained, num_classes=_CLASS_OUTPUTS + type_count, drop_rate=0.15
        )

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        # Each crop is brought to one brightness and contrast, so dusk and backlight matter less.
        centred = crops - crops.mean((1, 2, 3), keepdim=True)
        spread = centred.square().mean((1, 2, 3), keepdim=True).sqrt()
        return self.body(centred / (spread + 0.03))


class _Crops(IterableDataset[tuple[np.ndarray, np.ndarray, int]]):
    def __init__(self, scenes: CropScenes, types: list[str]) -> None:
        self._scenes, self._types = scenes, {name: index for index, name in enumerate(types)}

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray, int]]:
        cv2.setNumThreads(0)
        rng = np.random.default_rng(torch.initial_seed())
        while True:
            example = self._scenes(rng)
            right = np.zeros(_CLASS_OUTPUTS, bool)
            right[list(example.answers)] = True
            yield example.picture, right, self._types.get(example.sign_type, _UNTYPED)


def fit_crops(
    scenes: CropScenes,
    types: list[str],
    start: Path | None,
    weights: Path,
    schedule: Schedule,
    progress: Progress,
) -> None:
    """Train for `schedule.minutes`, from earlier weights or else from ImageNet's."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network: Any = _load(start, len(types)) if start else CropNetwork(len(types), pretrained=True)
    network = network.to(device, memory_format=torch.channels_last).train()
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    loader = DataLoader(_Crops(scenes, types), schedule.batch, num_workers=schedule.loaders or 0)
    began, share = time.monotonic(), 0.0
    for step, (crops, right, sign_types) in enumerate(loader):
        for group in optimizer.param_groups:
            ramp = min(1, (step + 1) / 100) * (1 + math.cos(math.pi * share)) / 2
            group["lr"] = schedule.learning_rate * ramp
        with torch.autocast(device, torch.bfloat16, enabled=device == "cuda"):
            logits = network(crops.to(device).flip(3).permute(0, 3, 1, 2) / 255).float()
        log_classes = logits[:, :_CLASS_OUTPUTS].log_softmax(1)
        any_right = log_classes.masked_fill(~right.to(device), -1e4).logsumexp(1)
        type_loss = functional.cross_entropy(
            logits[:, _CLASS_OUTPUTS:], sign_types.to(device), label_smoothing=0.03
        )
        loss = -0.98 * any_right.mean() - 0.02 * log_classes.mean() + 0.6 * type_loss
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        share = (time.monotonic() - began) / 60 / (schedule.minutes or 10)
        progress.advance(min(share, 1))
        if step % 500 == 0 or share >= 1:
            progress.info(f"{step * schedule.batch} crops: loss {loss.item():.3f}")
            state = network.state_dict().items()
            halved = {k: (v.half() if v.ndim > 1 else v).cpu().contiguous() for k, v in state}
            weights.parent.mkdir(parents=True, exist_ok=True)
            torch.save(halved, weights)  # nosec B614
        if share >= 1:
            return


def export_crops(weights: Path, classes_by_type: dict[str, list[str]], output: Path) -> None:
    network = _load(weights, len(classes_by_type)).eval()
    with tempfile.TemporaryDirectory() as scratch:
        plain = Path(scratch) / "crops.onnx"
        torch.onnx.export(network, (torch.zeros(1, 3, CROP_PX, CROP_PX),), plain, dynamo=False)
        save_compact(plain, output, {"task": "classify", "types": json.dumps(classes_by_type)})


def _load(weights: Path, type_count: int) -> CropNetwork:
    network = CropNetwork(type_count, pretrained=False)
    network.load_state_dict(torch.load(weights, weights_only=True))
    return network
