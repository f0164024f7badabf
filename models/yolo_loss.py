"""Ultralytics' losses, changed so that a doubtful region is not learnt as background."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import torch

from ..core.training.synthesis.labels import Label

_STRIDES_PX = (8, 16, 32)


class LossWithDoubts:
    def __init__(self, plain: Any, index_of: Callable[[str], int]) -> None:
        """`index_of` gives the network's output for a label's class."""
        self._plain, self._index_of = plain, index_of
        plain.bce = self._of_scores
        self._in_doubt = torch.zeros(0)

    def __call__(
        self,
        outputs: Any,
        size_px: tuple[int, int],
        labels: Sequence[list[Label]],
        doubts: Sequence[np.ndarray],
        **further: torch.Tensor,
    ) -> torch.Tensor:
        """Each tile has its labels, and the boxes from which nothing may be learnt."""
        self._in_doubt = torch.from_numpy(np.array([_inside(boxes, size_px) for boxes in doubts]))
        rows = [
            [tile, self._index_of(label.asset_class), *_centre_and_size(label.box, size_px)]
            for tile, in_tile in enumerate(labels)
            for label in in_tile
        ]
        table = torch.tensor(np.array(rows, np.float32).reshape(-1, 6))
        batch = {"batch_idx": table[:, 0], "cls": table[:, 1], "bboxes": table[:, 2:], **further}
        return self._plain(outputs, batch)[0] / len(labels)

    def _of_scores(self, logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        is_background = targets.sum(2, keepdim=True) == 0
        weights = torch.where(is_background & self._in_doubt[..., None], 0.0, 1.0)
        return weights * torch.nn.functional.binary_cross_entropy_with_logits(
            logits, targets, reduction="none"
        )


def _centre_and_size(box: np.ndarray, size_px: tuple[int, int]) -> np.ndarray:
    return np.r_[(box[:2] + box[2:]) / 2, box[2:] - box[:2]] / np.tile(size_px, 2)


def _inside(boxes: np.ndarray, size_px: tuple[int, int]) -> np.ndarray:
    reach_px = _STRIDES_PX[0] / 2  # a small box may lie between the places
    places = _places_px(*size_px)[:, None]
    inside = (places >= boxes[:, :2] - reach_px) & (places <= boxes[:, 2:] + reach_px)
    return inside.all(axis=2).any(axis=1)


@cache
def _places_px(width: int, height: int) -> np.ndarray:
    """Where the network gives a box, in its own order."""
    grids = [np.mgrid[s / 2 : height : s, s / 2 : width : s][::-1] for s in _STRIDES_PX]
    return np.concatenate([grid.reshape(2, -1).T for grid in grids])
