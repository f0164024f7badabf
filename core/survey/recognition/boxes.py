"""Boxes as rows of x_min, y_min, x_max, y_max."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np


def as_boxes(things: Iterable[Any]) -> np.ndarray:
    """Of labels or sightings."""
    return np.array([thing.box for thing in things], float).reshape(-1, 4)


def longer_sides(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2:] - boxes[..., :2]).max(axis=-1)


def areas(boxes: np.ndarray) -> np.ndarray:
    return np.prod(np.maximum(boxes[..., 2:] - boxes[..., :2], 0), axis=-1)


def corners(box: np.ndarray) -> np.ndarray:
    return box[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)


def ious(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over union of every pair."""
    shared = _shared_areas(a, b)
    return shared / np.maximum(areas(a)[:, None] + areas(b) - shared, 1e-9)


def overlap_shares(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """How much of the smaller box of every pair lies in the larger."""
    return _shared_areas(a, b) / np.maximum(np.minimum(areas(a)[:, None], areas(b)), 1e-9)


def keep_best(scores: np.ndarray, clashes: np.ndarray) -> list[int]:
    """Indices by falling score, without those that clash with a better one."""
    kept: list[int] = []
    dropped = np.zeros(len(scores), bool)
    for index in np.argsort(-scores):
        if not dropped[index]:
            kept.append(int(index))
            dropped |= clashes[index]
    return kept


def _shared_areas(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    low, high = np.maximum(a[:, None, :2], b[:, :2]), np.minimum(a[:, None, 2:], b[:, 2:])
    return areas(np.concatenate([low, high], axis=-1))
