"""Trains the horizon model. The card beside this file has the command."""

from __future__ import annotations

import argparse
import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import timm
import torch

from ...core.base.pytorch.onnx_files import save_compact
from ...core.base.pytorch.precision import run_in_half_precision
from ...core.base.video.photos import pictures_in, read_photo, resize
from ...core.survey.recognition.horizon import INPUT_PX, shrunk
from ...core.training.synthesis import effects
from ...core.training.synthesis.effects import Rng, log_uniform
from ...core.training.synthesis.sign_scenes import BalancedPicker
from ..fitting import LOG, Round, as_batch, fit
from ..markings.ceymo import ceymo_photos, is_held_out, place_of
from .vanishing import horizon_share

_BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
_STREETS = ("gtsdb", "romania", "california", "singapore", "streetscapes")
_KEPT_WIDTH_PX = 480
_BATCH = 32
_HORIZON_SHARES = (-0.8, 0.85)
_NEIGHBOURS, _NEIGHBOURS_AGREE_SHARE = 7, 0.015
_SMOOTH_SHARE = 0.005  # errors below this count less than in proportion


@dataclass(frozen=True)
class Example:
    picture: np.ndarray
    horizon_share: float
    source: str


class HorizonNetwork(torch.nn.Module):
    """Each patch says how far it is from the horizon, and how sure it is."""

    def __init__(self) -> None:
        super().__init__()
        nn, body = torch.nn, timm.create_model(_BACKBONE, pretrained=True)
        self.front = nn.Sequential(body.conv_stem, body.bn1, body.blocks[:3])
        self.patches = nn.Sequential(nn.Conv2d(96, 48, 3, padding=1), nn.BatchNorm2d(48), nn.ReLU())
        self.rows = nn.Sequential(nn.Conv2d(48, 48, (5, 1), padding=(2, 0)), nn.ReLU())
        self.votes = nn.Conv2d(48, 2, 1)

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        patches = self.patches(self.front((pictures - 0.45) / 0.225))
        with torch.autocast("cpu", enabled=False):
            patches = patches.float()
            offsets, sureness = self.votes(patches + self.rows(patches.mean(3, True))).unbind(1)
            count = offsets.shape[1]
            votes = offsets * 0.2 + ((torch.arange(count) + 0.5) / count)[:, None]
            return (votes.flatten(1) * sureness.flatten(1).softmax(1)).sum(1, keepdim=True)


def _labelled(data: Path, pictures: Path, remembered: Path) -> list[Example]:
    ceymo = [photo for photo in ceymo_photos(pictures) if not is_held_out(photo)]
    folders = [pictures / name for name in _STREETS]
    folders += [
        data / name / "images" / "train" for name in ("signs/sy32_fr", "markings/backgrounds")
    ]
    paths = [photo.path for photo in ceymo] + [p for folder in folders for p in pictures_in(folder)]
    if not remembered.exists():
        remembered.write_text(json.dumps([horizon_share(read_photo(path)) for path in paths]))
    shares = np.array(json.loads(remembered.read_text()), float)
    _borrow(shares[: len(ceymo)], np.array([place_of(photo) for photo in ceymo]))
    examples = []
    for path, share in zip(paths, shares, strict=True):
        if _HORIZON_SHARES[0] < share < _HORIZON_SHARES[1]:
            picture = read_photo(path)
            small = resize(picture, _KEPT_WIDTH_PX / picture.shape[1])
            examples.append(Example(small, share, str(path.parent)))
    LOG.info(f"{len(examples)} of {len(paths)} pictures have a clear horizon.")
    return examples


def _borrow(shares: np.ndarray, places: np.ndarray) -> None:
    """Night and rain show few edges, but neighbouring places were filmed with the same mount."""
    known = np.flatnonzero(np.isfinite(shares))
    for index in np.flatnonzero(np.isnan(shares)):
        nearest = shares[known[np.argsort(np.abs(places[known] - places[index]))[:_NEIGHBOURS]]]
        if np.quantile(np.abs(nearest - np.median(nearest)), 0.8) < _NEIGHBOURS_AGREE_SHARE:
            shares[index] = np.median(nearest)


def _window(rng: Rng, example: Example) -> tuple[np.ndarray, float]:
    """Cut so that the horizon can be anywhere, or the place would give it away."""
    height, width = example.picture.shape[:2]
    rows = int(height * log_uniform(rng, 0.35, 1.15))
    rows = min(rows, height)
    columns = min(width, int(rows * log_uniform(rng, 1, 4)))
    top = int(rng.integers(height - rows + 1))
    left = int((width - columns) * rng.beta(3, 3))
    share = (example.horizon_share * height - top) / rows
    if not _HORIZON_SHARES[0] <= share <= _HORIZON_SHARES[1]:
        return _window(rng, example)
    part = shrunk(example.picture[top : top + rows, left : left + columns])
    roll = cv2.getRotationMatrix2D((INPUT_PX[0] / 2, share * INPUT_PX[1]), rng.normal(0, 1.5), 1)
    part = cv2.warpAffine(part, roll, INPUT_PX, borderMode=cv2.BORDER_REPLICATE)
    return effects.relight(rng, cv2.flip(part, 1) if rng.random() < 0.5 else part), share


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds signs/ and markings/")
    parser.add_argument("pictures", type=Path, help="the folder that models.sources filled")
    parser.add_argument("work", type=Path, help="where horizon.onnx goes")
    parser.add_argument("--minutes", type=float, default=15)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    examples = _labelled(options.data, options.pictures, options.work / "horizons.json")
    pick, rng = BalancedPicker(examples, [e.source for e in examples]), np.random.default_rng()
    network = HorizonNetwork().to(memory_format=torch.channels_last).train()

    def next_losses() -> torch.Tensor:
        pictures, shares = zip(*(_window(rng, pick(rng)) for _ in range(_BATCH)), strict=True)
        found = run_in_half_precision(network, as_batch(pictures))[:, 0]
        return torch.nn.functional.smooth_l1_loss(
            found, torch.tensor(shares).float(), beta=_SMOOTH_SHARE
        )

    trained = fit(network, next_losses, Round(options.minutes, 0.002, options.work / "horizon.pt"))
    plain, example = options.work / "plain.onnx", torch.zeros(1, 3, *INPUT_PX[::-1])
    torch.onnx.export(trained.eval(), (example,), plain, dynamo=False)
    save_compact(plain, options.work / "horizon.onnx", {"task": "horizon"})


if __name__ == "__main__":
    main()
