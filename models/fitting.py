"""The training loop that the recipes share. It runs for a set time, on batches made as needed."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from ..core.base.pytorch.torch_setup import ultralytics
from ..core.common.progress import Progress

LOG = Progress(lambda event, value: None if event == "progress" else print(value, flush=True))
_WARM_UP_STEPS = 60
_LAST_RATE_SHARE = 0.02
_WEIGHT_DECAY = 0.03
_LARGEST_GRADIENT = 10
_AVERAGE_DECAY = 0.998  # of the running mean of the weights, which is what is saved
_SAVE_EVERY_S = 240


@dataclass(frozen=True)
class Round:
    minutes: float  # of one core
    learning_rate: float
    weights: Path  # saved on the way too


def fit(
    network: torch.nn.Module,
    next_losses: Callable[[], torch.Tensor],
    plan: Round,
    rate_shares: Sequence[tuple[torch.nn.Module, float]] = (),
) -> Any:
    """Gives the trained network. `rate_shares` divides it into parts that learn at other rates."""
    cv2.setNumThreads(0)
    optimizer = _optimizer(rate_shares or [(network, 1)])
    average = ultralytics().utils.torch_utils.ModelEMA(network, _AVERAGE_DECAY, tau=200)
    began_s = saved_s = time.process_time()
    step, share, losses = 0, 0.0, []
    while share < 1:
        step += 1
        falling = (1 - _LAST_RATE_SHARE) * (1 + math.cos(math.pi * share)) / 2 + _LAST_RATE_SHARE
        rate = plan.learning_rate * min(1, step / _WARM_UP_STEPS) * falling
        for group in optimizer.param_groups:
            group["lr"] = rate * group["rate_share"]
        loss = next_losses()
        optimizer.zero_grad()
        loss.sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), _LARGEST_GRADIENT)
        optimizer.step()
        average.update(network)
        losses.append(loss.detach().numpy())
        share = (time.process_time() - began_s) / 60 / plan.minutes
        if share >= 1 or time.process_time() - saved_s > _SAVE_EVERY_S:
            LOG.info(f"{share:.0%}, step {step}: losses {np.mean(losses, 0)}")
            checkpoint = {"model": average.ema, "train_args": getattr(network, "args", {})}
            torch.save(checkpoint, plan.weights)
            saved_s, losses = time.process_time(), []
    return average.ema


def as_batch(pictures: Sequence[np.ndarray]) -> torch.Tensor:
    """From BGR bytes to what our networks take."""
    return torch.from_numpy(np.array(pictures)[..., ::-1].copy()).permute(0, 3, 1, 2) / 255


def _optimizer(rate_shares: Sequence[tuple[torch.nn.Module, float]]) -> torch.optim.Optimizer:
    groups = []
    for part, rate_share in rate_shares:
        for is_kernel in (True, False):
            chosen = [p for p in part.parameters() if p.requires_grad and (p.ndim > 1) == is_kernel]
            decay = _WEIGHT_DECAY if is_kernel else 0
            groups.append({"params": chosen, "weight_decay": decay, "rate_share": rate_share})
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
