"""What each spot of the road from above shows, as read from the segmenter's mask prototypes."""

from __future__ import annotations

import json
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

ROAD, LINE_ALONG, LINE_ACROSS = SURFACES = ("road", "line_along", "line_across")
METADATA_KEY = "surfaces"  # for each surface, the weight of each prototype and then an offset
CELL_PX = 4


@dataclass(frozen=True)
class Surfaces:
    """The chance of each, for each cell of the view."""

    road: np.ndarray  # carriageway that nothing hides, painted or not
    line_along: np.ndarray
    line_across: np.ndarray

    @staticmethod
    def of(prototypes: np.ndarray, weights_text: str) -> Surfaces:
        weights = np.array(json.loads(weights_text), np.float32)
        logits = np.tensordot(weights[:, :-1], prototypes, 1) + weights[:, -1, None, None]
        return Surfaces(*expit(logits))

    def road_at(self, view_px: np.ndarray) -> np.ndarray:
        """NaN outside the view."""
        cells = np.floor(view_px / CELL_PX).astype(int)
        nearest = np.clip(cells, 0, np.array(self.road.shape[::-1]) - 1)
        chances = self.road[nearest[..., 1], nearest[..., 0]]
        return np.where((cells == nearest).all(axis=-1), chances, np.nan)
