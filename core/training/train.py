"""Trains a detector or segmenter with Ultralytics."""

from __future__ import annotations

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..base.pytorch.torch_setup import has_bf16, ultralytics
from ..common.locations import core_count
from ..common.progress import Progress

ARCHITECTURES = Path(__file__).parent / "architectures"


@dataclass(frozen=True)
class Schedule:
    epochs: int = 30
    minutes: float | None = None  # replaces `epochs`: as many as fit
    picture_px: int = 640
    batch: int = 16
    learning_rate: float = 0.002
    loaders: int | None = None
    augment: bool = True  # synthetic scenes are varied already


def fit(model: Any, data: Path, run: Path, schedule: Schedule, progress: Progress) -> Path:
    """Train in the folder `run`, going on from its checkpoint; return the final weights."""
    library = ultralytics()
    import torch

    last = run / "weights" / "last.pt"
    resuming = last.exists()
    if resuming:
        model = library.YOLO(str(last))
        if model.ckpt.get("epoch", -1) < 0:
            progress.info(f"Training in {run} had already finished.")
            return last
        progress.info(f"Resuming after epoch {model.ckpt['epoch'] + 1}.")
    cuda = torch.cuda.is_available()
    progress.info(f"Training on {torch.cuda.get_device_name() if cuda else 'the CPU'}.")
    _report_to(progress, model, schedule)
    if not cuda:  # Ultralytics leaves a core idle, and uses a memory layout that CPUs dislike
        model.add_callback("on_train_start", _tune_for_cpu)
    light = {"mosaic": 0, "scale": 0.15, "translate": 0.08, "hsv_h": 0, "hsv_s": 0, "hsv_v": 0}
    model.train(
        data=str(data),
        project=str(run.parent),
        name=run.name,
        exist_ok=True,
        resume=resuming,
        epochs=schedule.epochs,
        time=schedule.minutes and schedule.minutes / 60,
        imgsz=schedule.picture_px,
        batch=schedule.batch,
        nbs=schedule.batch,
        optimizer="AdamW",
        lr0=schedule.learning_rate,
        lrf=0.02,
        momentum=0.9,
        weight_decay=0.01,
        warmup_epochs=0.5,
        warmup_bias_lr=0,
        cls=1.0,
        workers=schedule.loaders or core_count(),
        device=0 if cuda else "cpu",
        # The default mixed precision first downloads a model to test itself on.
        amp="bf16" if cuda and has_bf16() else False,
        fliplr=0,  # a mirrored left arrow is a right arrow
        mask_ratio=2,
        close_mosaic=2 if schedule.augment else 0,
        deterministic=False,
        val=False,
        plots=False,
        **({} if schedule.augment else light),
    )
    return last


def _tune_for_cpu(trainer: Any) -> None:
    import torch

    torch.set_num_threads(core_count())
    trainer.model.to(memory_format=torch.channels_last)
    predict = trainer.model.predict

    def in_half_precision(*arguments: Any, **options: Any) -> Any:
        with torch.autocast("cpu", torch.bfloat16):
            outputs = predict(*arguments, **options)
        return torch.utils._pytree.tree_map_only(torch.Tensor, torch.Tensor.float, outputs)

    if has_bf16():  # Ultralytics offers this only on GPUs
        trainer.model.predict = in_half_precision


def _report_to(progress: Progress, model: Any, schedule: Schedule) -> None:
    batches = 0

    def on_batch(trainer: Any) -> None:
        nonlocal batches
        batches += 1
        if schedule.minutes:
            share = (time.time() - trainer.train_time_start) / 60 / schedule.minutes
        else:
            share = (trainer.start_epoch + batches / len(trainer.train_loader)) / trainer.epochs
        progress.advance(min(share, 1))

    def on_saved(trainer: Any) -> None:
        losses = trainer.label_loss_items(trainer.tloss)
        text = ", ".join(f"{name.split('/')[-1]} {value:.3f}" for name, value in losses.items())
        progress.info(f"Epoch {trainer.epoch + 1} of {trainer.epochs} saved: {text}")

    model.add_callback("on_train_batch_end", on_batch)
    model.add_callback("on_model_save", on_saved)
