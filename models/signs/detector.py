"""Trains the sign detector on tiles that are made as they are needed.

Ultralytics gives the network, the loss and the export. Its own training loop cannot leave a region
out of the loss, and a doubtful sign must not be learnt as background.
"""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
import timm
import torch

from ...core.base.pytorch.precision import run_in_half_precision
from ...core.base.pytorch.torch_setup import ultralytics
from ...core.common.classes import ANY_SIGN, TRAFFIC_LIGHT
from ...core.training.synthesis.labels import Label
from ...core.training.synthesis.sign_scenes import TILE_PX, SignScenes
from ...core.training.train import ARCHITECTURES
from ..rounds import LOG

NAMES = (ANY_SIGN, TRAFFIC_LIGHT)
_BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
_BACKBONE_LAYERS = 18
_HELD_LAYERS = 3  # they see edges and colours, and would take a fifth of the time
_BACKBONE_RATE_SHARE = 0.4  # so that it keeps what ImageNet taught it
_STRIDES_PX = (8, 16, 32)
_BATCH = 16
_WARM_UP_STEPS = 60
_AVERAGE_DECAY = 0.998  # of the running mean of the weights, which is what is saved
_SAVE_EVERY_S = 240
_GAINS = SimpleNamespace(box=5.0, cls=1.0, dfl=1.0)
# Before the labels are complete, a confident find without one is more often a sign than not.
_PROBABLY_A_SIGN, _WEIGHT_IF_PROBABLE = 0.25, 0.15


@dataclass(frozen=True)
class Round:
    minutes: float
    learning_rate: float
    labels_are_complete: bool


def from_imagenet() -> Any:
    model = ultralytics().YOLO(str(ARCHITECTURES / "roadsigns.yaml"))
    pretrained = timm.create_model(_BACKBONE, pretrained=True)
    kinds = (torch.nn.Conv2d, torch.nn.BatchNorm2d)
    ours = [m for m in model.model.model[:_BACKBONE_LAYERS].modules() if isinstance(m, kinds)]
    theirs = [m for m in pretrained.modules() if isinstance(m, kinds)]
    with torch.no_grad():
        for layer, source in zip(ours, theirs, strict=False):
            layer.load_state_dict(source.state_dict())
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.running_var += source.eps - layer.eps
        # Our input runs from 0 to 1, so the first layer takes over ImageNet's standardisation.
        settings = pretrained.pretrained_cfg
        mean, spread = (torch.tensor(settings[key])[:, None, None] for key in ("mean", "std"))
        ours[0].weight /= spread
        ours[1].running_mean += (ours[0].weight * mean).sum((1, 2, 3))
    return model


def fit_detector(model: Any, scenes: SignScenes, plan: Round, weights: Path) -> None:
    """Saves to `weights` on the way. The minutes are those of one core."""
    cv2.setNumThreads(0)
    network = model.model.float().to(memory_format=torch.channels_last)
    network.names, network.args = dict(enumerate(NAMES)), _GAINS
    network.train().requires_grad_(True)
    network.model[:_HELD_LAYERS].eval().requires_grad_(False)
    network.model[-1].dfl.requires_grad_(False)
    optimizer, loss_of = _optimizer(network), _Loss(network, plan.labels_are_complete)
    average = ultralytics().utils.torch_utils.ModelEMA(network, _AVERAGE_DECAY, tau=200)
    rng, began_s = np.random.default_rng(), time.process_time()
    step, share, saved_s, losses = 0, 0.0, began_s, []
    while share < 1:
        step += 1
        ramp = min(1, step / _WARM_UP_STEPS) * (0.02 + 0.49 * (1 + math.cos(math.pi * share)))
        for group in optimizer.param_groups:
            group["lr"] = plan.learning_rate * group["rate_share"] * ramp
        tiles, labels, doubts = zip(*(scenes.with_doubts(rng) for _ in range(_BATCH)), strict=True)
        pictures = torch.from_numpy(np.array(tiles)[..., ::-1].copy()).permute(0, 3, 1, 2) / 255
        loss = loss_of(run_in_half_precision(network, pictures), labels, doubts)
        optimizer.zero_grad()
        loss.sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 10)
        optimizer.step()
        average.update(network)
        losses.append(loss.detach().numpy())
        share = (time.process_time() - began_s) / 60 / plan.minutes
        if share >= 1 or time.process_time() - saved_s > _SAVE_EVERY_S:
            LOG.info(f"{share:.0%}, {step * _BATCH} tiles: box, class, edges {np.mean(losses, 0)}")
            average.ema.args = {"imgsz": TILE_PX}
            torch.save({"model": average.ema, "train_args": average.ema.args}, weights)
            saved_s, losses = time.process_time(), []


def _optimizer(network: Any) -> Any:
    groups = []
    layers = network.model
    parts = ((layers[:_BACKBONE_LAYERS], _BACKBONE_RATE_SHARE), (layers[_BACKBONE_LAYERS:], 1))
    for part, rate_share in parts:
        for is_kernel in (True, False):
            chosen = [p for p in part.parameters() if p.requires_grad and (p.ndim > 1) == is_kernel]
            decay = 0.03 if is_kernel else 0
            groups.append({"params": chosen, "weight_decay": decay, "rate_share": rate_share})
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)


class _Loss:
    """Ultralytics' detection loss, in which the places inside a doubtful box are no background."""

    def __init__(self, network: Any, labels_are_complete: bool) -> None:
        self._plain = ultralytics().utils.loss.v8DetectionLoss(network)
        self._plain.bce = self._of_scores
        self._labels_are_complete = labels_are_complete
        grids = [np.mgrid[s / 2 : TILE_PX : s, s / 2 : TILE_PX : s][::-1] for s in _STRIDES_PX]
        self._places_px = np.concatenate([grid.reshape(2, -1).T for grid in grids])
        self._in_doubt = torch.zeros(0)

    def __call__(
        self, outputs: Any, labels: Sequence[list[Label]], doubts: Sequence[np.ndarray]
    ) -> torch.Tensor:
        self._in_doubt = torch.from_numpy(np.array([self._inside(boxes) for boxes in doubts]))
        rows = [
            [index, label.asset_class == TRAFFIC_LIGHT, *label.points.mean(axis=0)]
            + np.ptp(label.points, axis=0).tolist()
            for index, in_tile in enumerate(labels)
            for label in in_tile
        ]
        table = torch.tensor(np.array(rows, np.float32).reshape(-1, 6))
        batch = {"batch_idx": table[:, 0], "cls": table[:, 1], "bboxes": table[:, 2:] / TILE_PX}
        return self._plain(outputs, batch)[0] / len(labels)

    def _inside(self, boxes: np.ndarray) -> np.ndarray:
        reach_px = _STRIDES_PX[0] / 2  # a small box may lie between the places
        places = self._places_px[:, None]
        inside = (places >= boxes[:, :2] - reach_px) & (places <= boxes[:, 2:] + reach_px)
        return inside.all(axis=2).any(axis=1)

    def _of_scores(self, logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        is_background = targets.sum(2, keepdim=True) == 0
        weights = torch.where(is_background & self._in_doubt[..., None], 0.0, 1.0)
        if not self._labels_are_complete:
            probable = is_background & (logits.detach().sigmoid() > _PROBABLY_A_SIGN)
            weights = weights * torch.where(probable, _WEIGHT_IF_PROBABLE, 1.0)
        return weights * torch.nn.functional.binary_cross_entropy_with_logits(
            logits, targets, reduction="none"
        )
