"""Trains the crop classifiers. The one for signs has a type head beside its class head."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import timm
import torch
from torch.nn import functional
from torch.utils.data import DataLoader, IterableDataset

from ..base.pytorch.onnx_files import save_compact
from ..base.pytorch.precision import run_in_half_precision
from ..base.pytorch.torch_setup import restore_normalisations
from ..common.files import scratch_folder
from ..common.progress import Progress
from ..survey.recognition.crops import CROP_PX
from .synthesis.crop_scenes import Example
from .synthesis.effects import Rng
from .train import Schedule

BACKBONE = "mobilenetv3_large_100.ra_in1k"
_UNTYPED = -100
_SETTLED_LAYERS = 18  # these see edges and colours; holding them saves a third of the time


class CropNetwork(torch.nn.Module):
    """Takes RGB from 0 to 1, as the YOLO models do."""

    def __init__(
        self, classes: Sequence[str], types: list[str], start: Path | None, is_light: bool = False
    ) -> None:
        """`start` is a checkpoint, or an ONNX file for `take_over`. Without it, ImageNet's."""
        super().__init__()
        self.classes, self.types = classes, types
        outputs = len(classes) + len(types)
        body = timm.create_model(BACKBONE, start is None, num_classes=outputs, drop_rate=0.15)
        if is_light:  # a few plain shapes need only the first two thirds of the network
            nn = torch.nn
            head = (nn.Conv2d(112, 256, 1, bias=False), nn.BatchNorm2d(256), nn.ReLU())
            pool = (nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(1024, outputs))
            body = nn.Sequential(body.conv_stem, body.bn1, body.blocks[:5], *head, *pool)
        self.body = body
        if start and start.suffix != ".onnx":
            self.load_state_dict(torch.load(start, weights_only=True))  # nosec B614

    @torch.no_grad()
    def take_over(self, exported: Path, scenes: Callable[[Rng], Example]) -> None:
        """Load an exported network's weights. Types that it lacks start afresh."""
        import onnx

        model = onnx.load(exported)
        tensors = {
            t.name.removesuffix(".fp16"): onnx.numpy_helper.to_array(t).astype(np.float32)
            for t in model.graph.initializer
        }
        *stored, (weight, bias) = (
            [tensors[name] for name in node.input[1:]]
            for node in model.graph.node
            if node.op_type in ("Conv", "Gemm")
        )
        kinds = (torch.nn.Conv2d, torch.nn.BatchNorm2d, torch.nn.Linear)
        *layers, last = (module for module in self.modules() if isinstance(module, kinds))
        biases = {}
        for layer in layers:
            if isinstance(layer, torch.nn.Conv2d):
                kernel, offsets = stored.pop(0)
                layer.weight.copy_(torch.tensor(kernel))
                if layer.bias is not None:
                    layer.bias.copy_(torch.tensor(offsets))
            else:
                biases[layer] = offsets
        metadata = {entry.key: entry.value for entry in model.metadata_props}
        known = [*json.loads(metadata["classes"]), *json.loads(metadata.get("types", "{}"))]
        rows = {name: row for row, name in enumerate(known)}
        for row, name in enumerate([*self.classes, *self.types]):
            if name in rows:
                last.weight[row] = torch.tensor(weight[rows[name]])
                last.bias[row] = float(bias[rows[name]])
        rng = np.random.default_rng(0)
        restore_normalisations(self, biases, np.array([scenes(rng).picture for _ in range(256)]))
        for layer in layers[:_SETTLED_LAYERS]:
            layer.requires_grad_(False)

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        # Each crop is brought to one brightness and contrast, so dusk and backlight matter less.
        centred = crops - crops.mean((1, 2, 3), keepdim=True)
        spread = centred.square().mean((1, 2, 3), keepdim=True).sqrt()
        return self.body(centred / (spread + 0.03))


class _Crops(IterableDataset[tuple[np.ndarray, np.ndarray, int]]):
    def __init__(self, scenes: Callable[[Rng], Example], classes: int, types: list[str]) -> None:
        self._scenes, self._classes = scenes, classes
        self._types = {name: index for index, name in enumerate(types)}

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray, int]]:
        cv2.setNumThreads(0)
        rng = np.random.default_rng()
        while True:
            example = self._scenes(rng)
            right = np.zeros(self._classes, bool)
            right[list(example.answers)] = True
            yield example.picture, right, self._types.get(example.sign_type, _UNTYPED)


def fit_crops(
    network: CropNetwork,
    scenes: Callable[[Rng], Example],
    weights: Path,
    schedule: Schedule,
    progress: Progress,
) -> None:
    """Train for `schedule.minutes`, saving to `weights` on the way."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network.to(device, memory_format=torch.channels_last).train()
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    loader = DataLoader(
        _Crops(scenes, len(network.classes), network.types),
        schedule.batch,
        num_workers=schedule.loaders or 0,
    )
    began, share = time.monotonic(), 0.0
    for step, (crops, right, sign_types) in enumerate(loader):
        for group in optimizer.param_groups:
            ramp = min(1, (step + 1) / 100) * (1 + math.cos(math.pi * share)) / 2
            group["lr"] = schedule.learning_rate * ramp
        logits = run_in_half_precision(network, crops.to(device).flip(3).permute(0, 3, 1, 2) / 255)
        log_classes = logits[:, : len(network.classes)].log_softmax(1)
        any_right = log_classes.masked_fill(~right.to(device), -1e4).logsumexp(1)
        loss = -0.98 * any_right.mean() - 0.02 * log_classes.mean()
        if network.types:
            of_types = logits[:, len(network.classes) :], sign_types.to(device)
            loss += 0.6 * functional.cross_entropy(*of_types, label_smoothing=0.03)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        share = (time.monotonic() - began) / 60 / (schedule.minutes or 10)
        progress.advance(min(share, 1))
        if step % 250 == 0 or share >= 1:
            progress.info(f"{step * schedule.batch} crops: loss {loss.item():.3f}")
            state = network.state_dict().items()
            halved = {k: (v.half() if v.ndim > 1 else v).cpu().contiguous() for k, v in state}
            weights.parent.mkdir(parents=True, exist_ok=True)
            torch.save(halved, weights)  # nosec B614
        if share >= 1:
            return


def export_crops(network: CropNetwork, output: Path, metadata: dict[str, str]) -> None:
    with scratch_folder() as scratch:
        plain, example = scratch / "crops.onnx", torch.zeros(1, 3, CROP_PX, CROP_PX)
        torch.onnx.export(network.eval(), (example,), plain, dynamo=False)
        described = {"task": "classify", "classes": json.dumps(network.classes)}
        save_compact(plain, output, described | metadata)
