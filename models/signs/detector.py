"""Trains the sign detector on tiles that are made as they are needed."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import numpy as np
import timm
import torch

from ...core.base.pytorch.precision import run_in_half_precision
from ...core.base.pytorch.torch_setup import ultralytics
from ...core.common.classes import ANY_SIGN, TRAFFIC_LIGHT
from ...core.training.synthesis.sign_scenes import TILE_PX, SignScenes
from ...core.training.train import ARCHITECTURES
from ..fitting import Round, as_batch, fit
from ..yolo_loss import LossWithDoubts

NAMES = (ANY_SIGN, TRAFFIC_LIGHT)
_BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
_BACKBONE_LAYERS = 18
_HELD_LAYERS = 3  # they see edges and colours, and would take a fifth of the time
_BACKBONE_RATE_SHARE = 0.4  # so that it keeps what ImageNet taught it
_BATCH = 16
_GAINS = SimpleNamespace(box=5.0, cls=1.0, dfl=1.0)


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


def fit_detector(model: Any, scenes: SignScenes, plan: Round) -> None:
    network = model.model.float().to(memory_format=torch.channels_last)
    network.names, network.args = dict(enumerate(NAMES)), _GAINS
    network.train().requires_grad_(True)
    layers = network.model
    layers[:_HELD_LAYERS].eval().requires_grad_(False)
    layers[-1].dfl.requires_grad_(False)
    plain = ultralytics().utils.loss.v8DetectionLoss(network)
    loss_of = LossWithDoubts(plain, lambda name: int(name == TRAFFIC_LIGHT))
    network.args, rng = {"imgsz": TILE_PX}, np.random.default_rng()

    def next_losses() -> torch.Tensor:
        tiles, labels, doubts = zip(*(scenes.with_doubts(rng) for _ in range(_BATCH)), strict=True)
        outputs = run_in_half_precision(network, as_batch(tiles))
        return loss_of(outputs, (TILE_PX, TILE_PX), labels, doubts)

    parts = [(layers[:_BACKBONE_LAYERS], _BACKBONE_RATE_SHARE), (layers[_BACKBONE_LAYERS:], 1)]
    fit(network, next_losses, plan, parts)
