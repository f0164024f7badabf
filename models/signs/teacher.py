"""SigLIP 2 as the judge of proposals: a linear rule on its view of a crop, fitted to our labels."""

from __future__ import annotations

import zlib
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from ...core.base.video.photos import read_photo
from ...core.common.classes import NO_ASSET
from ...core.survey.recognition.boxes import longer_sides
from ...core.survey.recognition.pretrained import SIGLIP, transformers
from ...core.training.synthesis.labels import IGNORE
from ..fitting import LOG
from .pictures import LABELS, WORDS, box_of, read_labels

_SIDE_PX = 96  # most crops have fewer pixels than this, and its usual 224 takes five times as long
_CONTEXT = 1.6
_EXAMPLE_EVERY, _HELD_OUT_EVERY = 5, 6
_BATCH = 32
_WEIGHT_PENALTY = 1e-2


def judge(proposals: list[dict[str, Any]], paths: dict[tuple[str, str], Path], work: Path) -> None:
    """Gives each proposal `is_sign`, a chance."""
    examples = [
        row | {"set": file.stem}
        for file in sorted(LABELS.glob("*.csv"))
        for row in read_labels(file.stem)
        if row["by"] == "sheet" and WORDS[row["label"]][0] != IGNORE
    ]
    examples = [row for row in examples if zlib.crc32(_key(row).encode()) % _EXAMPLE_EVERY == 0]
    looks = _remembered_looks([*examples, *proposals], paths, work / "looks.pt")
    looks = (looks - looks.mean(0)) / looks.std(0)
    known, unknown = looks[: len(examples)], looks[len(examples) :]
    truth = torch.tensor([float(WORDS[row["label"]][0] != NO_ASSET) for row in examples])
    # In runs, since neighbouring labels may show one sign.
    held_out = torch.arange(len(examples)) // 20 % _HELD_OUT_EVERY == 0
    said = _fitted(known[~held_out], truth[~held_out])(known[held_out]).ravel() > 0
    LOG.info(f"It agrees with {(said == truth[held_out]).float().mean():.1%} of held-out labels.")
    chances = _fitted(known, truth)(unknown).sigmoid().ravel().tolist()
    for row, chance in zip(proposals, chances, strict=True):
        row["is_sign"] = round(chance, 3)


def _key(row: dict[str, Any]) -> str:
    return f"{row['set']} {row['file']} {box_of(row).tolist()}"


def _remembered_looks(
    rows: list[dict[str, Any]], paths: dict[tuple[str, str], Path], file: Path
) -> torch.Tensor:
    known = torch.load(file, weights_only=True) if file.exists() else {}
    if new := [row for row in rows if _key(row) not in known]:
        known.update(zip(map(_key, new), _looks(new, paths), strict=True))
        torch.save(known, file)
    return torch.stack([known[_key(row)] for row in rows])


def _looks(rows: list[dict[str, Any]], paths: dict[tuple[str, str], Path]) -> torch.Tensor:
    model = transformers().AutoModel.from_pretrained(SIGLIP.folder(LOG)).vision_model.eval()
    crops, path, picture = [], None, np.zeros(0)
    for row in rows:
        if path != paths[row["set"], row["file"]]:
            path = paths[row["set"], row["file"]]
            picture = read_photo(path)
        box = box_of(row)
        side_px = round(longer_sides(box) * _CONTEXT)
        crop = cv2.getRectSubPix(picture, (side_px, side_px), tuple((box[:2] + box[2:]) / 2))
        method = cv2.INTER_AREA if side_px > _SIDE_PX else cv2.INTER_CUBIC
        crops.append(cv2.resize(crop, (_SIDE_PX, _SIDE_PX), interpolation=method))
    looks = []
    for batch in torch.from_numpy(np.array(crops)).split(_BATCH):
        with torch.no_grad():
            values = batch.flip(3).permute(0, 3, 1, 2) / 127.5 - 1
            looks.append(model(values, interpolate_pos_encoding=True).pooler_output)
    return torch.cat(looks)


def _fitted(looks: torch.Tensor, truth: torch.Tensor) -> torch.nn.Module:
    """Logistic regression."""
    rule = torch.nn.Linear(looks.shape[1], 1)
    optimizer = torch.optim.LBFGS(rule.parameters(), max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        misfit = torch.nn.functional.binary_cross_entropy_with_logits(rule(looks).ravel(), truth)
        total = misfit + _WEIGHT_PENALTY * rule.weight.square().sum()
        total.backward()
        return total

    optimizer.step(loss)
    return rule.requires_grad_(False)
