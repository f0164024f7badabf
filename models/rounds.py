"""What the recipes share: a model is trained in rounds, and finished steps are not repeated."""

from __future__ import annotations

import argparse
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..core.base.pytorch.torch_setup import ultralytics
from ..core.common.progress import Progress
from ..core.training.datasets import write_settings
from ..core.training.synthesis.crop_scenes import Example
from ..core.training.synthesis.effects import Rng
from ..core.training.synthesize import Scenes, write_scenes
from ..core.training.train import ARCHITECTURES, Schedule, fit
from ..core.training.train_crops import CropNetwork, fit_crops

LOG = Progress(lambda event, value: None if event == "progress" else print(value, flush=True))
Step = Callable[[argparse.Namespace, int], None]


def run_recipe(description: str | None, rounds: int, steps: Mapping[str, Step]) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds signs/ and markings/")
    parser.add_argument("work", type=Path, help="where checkpoints and datasets go")
    parser.add_argument("--rounds", type=int, nargs="+", default=range(rounds))
    parser.add_argument("--steps", nargs="+", choices=list(steps), default=list(steps))
    parser.add_argument("--minutes", type=float, default=10, help="for each training step")
    parser.add_argument("--pictures", type=int, default=40_000, help="synthesized in each round")
    parser.add_argument("--batch", type=int, default=128)
    parser.add_argument("--rate", type=float, default=1, help="scales the learning rates")
    parser.add_argument("--loaders", type=int, help="data loading processes")
    options = parser.parse_args()
    options.work = options.work.resolve()
    for number in options.rounds:
        for name in options.steps:
            LOG.info(f"Round {number}: {name}")
            steps[name](options, number)


def _schedule(options: argparse.Namespace, learning_rate: float) -> Schedule:
    return Schedule(
        minutes=options.minutes,
        batch=options.batch,
        loaders=options.loaders,
        learning_rate=learning_rate * options.rate,
        augment=False,
    )


def train_classifier(
    options: argparse.Namespace,
    network: CropNetwork,
    scenes: Callable[[Rng], Example],
    weights: Path,
    before: Path,
) -> None:
    if before.exists():
        network.take_over(before, scenes)
    draft = weights.with_suffix(".part")
    fit_crops(network, scenes, draft, _schedule(options, 0.001), LOG)
    draft.rename(weights)


def train_round(
    options: argparse.Namespace,
    number: int,
    kind: str,
    view: str,
    classes: Sequence[str],
    picture_px: int,
    make_scenes: Callable[[], Scenes],
) -> None:
    """Synthesize, then train on from the last round. Leaves `{kind}s{number}.pt`."""
    weights, before = (options.work / f"{kind}s{n}.pt" for n in (number, number - 1))
    if weights.exists():
        return
    folder = options.work / f"{kind}s{number}"
    if not (folder / "data.yaml").exists():
        counts = write_scenes(make_scenes(), folder, classes, options.pictures, number, LOG)
        LOG.info(str(dict(counts)))
        write_settings(folder, classes, kind, view)
    model = ultralytics().YOLO(str(before if number else ARCHITECTURES / f"road{kind}s.yaml"))
    schedule = replace(_schedule(options, 0.003), picture_px=picture_px)
    shutil.copy(fit(model, folder / "data.yaml", folder / "run", schedule, LOG), weights)
