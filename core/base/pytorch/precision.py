"""Half precision for training, on the devices where it is faster."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from .torch_setup import has_bf16


def run_in_half_precision(network: torch.nn.Module, pictures: torch.Tensor) -> Any:
    """The network's outputs, in full precision."""
    if not has_bf16():
        return network(pictures)
    device = pictures.device.type
    with ExitStack() as stack:
        stack.enter_context(torch.autocast(device, torch.bfloat16))
        for layer in network.modules():
            if device == "cpu" and _is_slower_in_half_precision(layer):
                stack.enter_context(layer.register_forward_pre_hook(_leave_half_precision))
                stack.enter_context(layer.register_forward_hook(_return_to_half_precision))
        outputs = network(pictures)
    return tree_map_only(torch.Tensor, torch.Tensor.float, outputs)


def _is_slower_in_half_precision(layer: torch.nn.Module) -> bool:
    """A CPU's gradients of depthwise convolutions take 10 to 40 times as long, except plain 3x3."""
    if not isinstance(layer, torch.nn.Conv2d) or layer.groups == 1:
        return False
    return layer.kernel_size != (3, 3) or layer.stride != (1, 1)


def _leave_half_precision(_: torch.nn.Module, inputs: tuple[torch.Tensor]) -> torch.Tensor:
    torch.set_autocast_enabled("cpu", False)
    return inputs[0].float()


def _return_to_half_precision(_: torch.nn.Module, __: Any, output: torch.Tensor) -> torch.Tensor:
    torch.set_autocast_enabled("cpu", True)
    return output.bfloat16()
