"""Photographs and what is labelled in them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from ...base.video.photos import read_photo
from ...survey.recognition.boxes import corners

IGNORE = "ignore"  # a region that counts neither as an asset nor as background


@dataclass(frozen=True)
class Label:
    asset_class: str
    points: np.ndarray  # in pixels: two corners of a box, or an outline
    sign_type: str = ""

    @property
    def box(self) -> np.ndarray:
        return np.concatenate([self.points.min(axis=0), self.points.max(axis=0)])

    def as_outline(self) -> Label:
        return self if len(self.points) > 2 else replace(self, points=corners(self.box))

    def moved(self, shift_px: tuple[float, float], scale: float | np.ndarray = 1.0) -> Label:
        return replace(self, points=self.points * scale + shift_px)


@dataclass(frozen=True)
class Photo:
    path: Path
    labels: tuple[Label, ...] = ()
    # Classes of which every instance is labelled. Others may be in view without a label.
    complete: frozenset[str] = frozenset()
    horizon: float | None = None  # as a share of the height, where it is roughly known
    is_close_up: bool = False  # it shows too little of a street to paste other things on

    def read(self) -> np.ndarray:
        """The picture, shared between callers: copy it before drawing on it."""
        return _cached_photo(self.path)


def keep_photos_in_memory(count: int) -> None:
    """Decoding a picture takes longer than making a tile from it."""
    global _cached_photo
    _cached_photo = lru_cache(maxsize=count)(read_photo)


_cached_photo = lru_cache(maxsize=600)(read_photo)
