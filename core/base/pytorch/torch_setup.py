"""Imports Ultralytics so that it stays offline and runs no code from a weights file."""

from __future__ import annotations

import os
from functools import cache
from typing import Any

from ...common.errors import UserError
from ...common.locations import cache_folder


@cache
def ultralytics() -> Any:
    # A settings folder of our own leaves the user's Ultralytics settings as they are.
    settings = cache_folder() / "ultralytics"
    settings.mkdir(parents=True, exist_ok=True)
    os.environ.update(
        YOLO_CONFIG_DIR=str(settings),
        YOLO_OFFLINE="1",
        YOLO_AUTOINSTALL="0",
        YOLO_VERBOSE="0",
        ULTRALYTICS_SAFE_LOAD="1",
    )
    try:
        import torch
        import ultralytics
    except ImportError as error:
        raise UserError(
            "Training and .pt models need the training tools, which are not installed. "
            'In the plugin\'s folder, run: pip install ".[train]"'
        ) from error
    if not hasattr(torch.serialization, "get_unsafe_globals_in_checkpoint"):
        raise UserError(f"PyTorch {torch.__version__} cannot open .pt files safely. Install 2.6+.")
    switches = [key for key, value in ultralytics.settings.items() if value is True]
    ultralytics.settings.update(dict.fromkeys(switches, False))  # statistics and cloud loggers
    # Ultralytics downloads these fonts, for plots that we never ask for, unless they exist.
    for font in ("Arial.ttf", "Arial.Unicode.ttf"):
        (ultralytics.utils.USER_CONFIG_DIR / font).touch()
    from .blocks import InvertedResidual

    # This is where Ultralytics looks up the layers that an architecture's file names.
    ultralytics.nn.tasks.InvertedResidual = InvertedResidual
    torch.serialization.add_safe_globals([InvertedResidual])
    return ultralytics


def has_bf16() -> bool:
    """Whether the device that PyTorch will use is faster at half precision."""
    import torch

    if torch.cuda.is_available():
        return bool(torch.cuda.is_bf16_supported(False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def restore_normalisations(network: Any, biases: dict[Any, Any], pictures: Any) -> None:
    """Make a network that was loaded from ONNX trainable again, so that no checkpoint is shipped.

    Export folds each normalisation into its convolution. Here it is put back as one that undoes
    itself on these pictures, and then adds the convolution's bias.
    """
    import torch

    def undo(norm: Any, inputs: Any) -> None:
        variance, mean = torch.var_mean(inputs[0], (0, 2, 3))
        norm.running_mean.copy_(mean)
        norm.running_var.copy_(variance)
        norm.weight.copy_((variance + norm.eps).sqrt())
        norm.bias.copy_(mean + torch.tensor(biases[norm]))

    hooks = [norm.register_forward_pre_hook(undo) for norm in biases]
    with torch.no_grad():
        network.eval()(torch.from_numpy(pictures).flip(3).permute(0, 3, 1, 2) / 255)
    for hook in hooks:
        hook.remove()
