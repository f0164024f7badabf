"""The one building block of our networks that Ultralytics lacks."""

from __future__ import annotations

import torch
from ultralytics.nn.modules import Conv, DWConv


class InvertedResidual(torch.nn.Module):
    """Widens, filters each channel, narrows again, and adds its input. A kernel of 0 is none."""

    def __init__(self, channels: int, wide_channels: int, first_kernel: int, kernel: int) -> None:
        super().__init__()
        layers = [DWConv(channels, channels, first_kernel, act=False)] if first_kernel else []
        layers.append(Conv(channels, wide_channels))
        if kernel:
            layers.append(DWConv(wide_channels, wide_channels, kernel))
        layers.append(Conv(wide_channels, channels, act=False))
        self.layers = torch.nn.Sequential(*layers)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return features + self.layers(features)
