"""A stored close-up as something to measure on."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...base.video.photos import from_jpeg


@dataclass(frozen=True)
class View:
    jpeg: bytes
    outline: np.ndarray  # in the close-up's pixels
    free_below: float = np.inf  # heights of the sign, down to the next sign in that frame
    upright_deg: float = np.nan  # how a plumb line tilts there, foot to the right being positive

    @cached_property
    def picture(self) -> np.ndarray:
        return from_jpeg(self.jpeg)

    @cached_property
    def box(self) -> np.ndarray:
        return np.r_[self.outline.min(axis=0), self.outline.max(axis=0)]

    @property
    def size_px(self) -> np.ndarray:
        return self.box[2:] - self.box[:2]

    def part(self, left: float, top: float, right: float, bottom: float) -> np.ndarray:
        """Edges are in shares of the box: 0, 0, 1, 1 is the box itself."""
        edges = np.tile(self.box[:2], 2) + np.tile(self.size_px, 2) * (left, top, right, bottom)
        x0, y0, x1, y1 = np.maximum(edges, 0).round().astype(int)
        return self.picture[y0:y1, x0:x1]
