"""Imports Ultralytics so that it stays offline and runs no code from a weights file."""

from __future__ import annotations

import os
from functools import cache
from typing import Any

from ..errors import UserError
from ..locations import cache_folder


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
    return ultralytics
