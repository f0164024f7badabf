"""Trains the marking segmenter, and the weights that read the surfaces from its prototypes."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from ...core.base.pytorch.precision import run_in_half_precision
from ...core.base.pytorch.torch_setup import ultralytics
from ...core.common.classes import MARKING_CLASSES
from ...core.survey.recognition.boxes import as_boxes
from ...core.survey.recognition.surfaces import CELL_PX, SURFACES
from ...core.survey.recognition.top_down import ROWS
from ...core.training.synthesis import effects, raster
from ...core.training.synthesis.effects import Rng, pick
from ...core.training.synthesis.labels import IGNORE, Label
from ...core.training.synthesis.road_scenes import UNKNOWN, YES, RoadScene, shape_of
from ..fitting import Round, as_batch, fit
from ..yolo_loss import LossWithDoubts

# Small tiles teach the shapes quickly; wide ones teach crossings, and whole views what is road.
_TILES_PX = ((192, 256), (192, 256), (256, 256), (384, 192), (512, 384))
_BATCH_PX = 16 * 192 * 256
_GAINS = SimpleNamespace(box=5.0, cls=1.0, dfl=1.0, overlap_mask=True)
_MASK_GAIN = 0.6
# For each surface. Lines are a few pixels in a hundred, and stop lines fewer.
_SURFACE_GAINS = torch.tensor([1.5, 20.0, 20.0])[:, None, None]
_YES_WEIGHTS = torch.tensor([1.0, 2.0, 3.0])[:, None, None]


def fit_segmenter(
    model: Any, surface_weights: str | None, scenes: Callable[[Rng], RoadScene], plan: Round
) -> None:
    network = model.model.float()
    network.names, network.args = dict(enumerate(MARKING_CLASSES)), _GAINS
    network.surfaces = _surface_layer(network.model[-1].nm, surface_weights)
    network.to(memory_format=torch.channels_last).train().requires_grad_(True)
    network.model[-1].dfl.requires_grad_(False)
    plain = ultralytics().utils.loss.v8SegmentationLoss(network)
    loss_of = LossWithDoubts(plain, MARKING_CLASSES.index)
    network.args, rng = {"imgsz": ROWS, "task": "segment"}, np.random.default_rng()

    def next_losses() -> torch.Tensor:
        size_px = pick(rng, _TILES_PX)
        tiles = [scenes(rng).tile(rng, size_px) for _ in range(_BATCH_PX // np.prod(size_px))]
        views = [effects.relight(rng, tile.view, 0.9) for tile in tiles]
        outputs = run_in_half_precision(network, as_batch(views))
        labels = [[s for s in tile.labels if s.asset_class != IGNORE] for tile in tiles]
        doubts = [as_boxes(s for s in tile.labels if s.asset_class == IGNORE) for tile in tiles]
        masks = torch.tensor(np.array([_numbered(own, size_px) for own in labels]))
        box, mask, classes, edges, _ = loss_of(outputs, size_px, labels, doubts, masks=masks)
        of_surfaces = _surface_losses(network.surfaces(outputs["proto"]), tiles)
        return torch.stack([box, mask * _MASK_GAIN, classes, edges, *of_surfaces])

    fit(network, next_losses, plan, [(network.model, 1), (network.surfaces, 3)])


def surface_weights_of(network: Any) -> str:
    layer = network.surfaces
    weights = torch.cat([layer.weight.flatten(1), layer.bias[:, None]], 1)
    return json.dumps(weights.detach().double().numpy().round(4).tolist())


def _surface_layer(prototypes: int, weights_text: str | None) -> torch.nn.Module:
    layer = torch.nn.Conv2d(prototypes, len(SURFACES), 1)
    weights = torch.zeros(len(SURFACES), prototypes + 1)
    weights[1:, -1] = -4  # lines are rare
    if weights_text:
        weights = torch.tensor(json.loads(weights_text))
    layer.load_state_dict({"weight": weights[:, :-1, None, None], "bias": weights[:, -1]})
    return layer


def _numbered(labels: Sequence[Label], size_px: tuple[int, int]) -> np.ndarray:
    """At half the tile's size, so that the shaft of an arrow keeps its width."""
    canvas = np.zeros((size_px[1] // 2, size_px[0] // 2), np.uint8)
    for number, label in enumerate(labels, 1):
        raster.fill(canvas, shape_of(label), number, lambda points: points / 2)
    return canvas


def _surface_losses(logits: torch.Tensor, tiles: Sequence[RoadScene]) -> torch.Tensor:
    values = torch.from_numpy(np.array([tile.surfaces[:, ::2, ::2] for tile in tiles]))
    yes, known = (
        functional.avg_pool2d(is_it.float(), CELL_PX // 2)
        for is_it in (values == YES, values != UNKNOWN)
    )
    losses = functional.binary_cross_entropy_with_logits(
        logits,
        yes / known.clamp(min=1e-3),
        known * _SURFACE_GAINS,
        pos_weight=_YES_WEIGHTS,
        reduction="none",
    )
    return losses.mean((0, 2, 3))
