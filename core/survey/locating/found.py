"""An asset as one pass saw it, or as several passes saw it together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...common.schema import Word


class Reason(Word):
    """Why a sign could not be placed."""

    ONE_FRAME = "seen in one frame only"
    STANDING_STILL = "seen only while standing still"
    FAR_AWAY = "seen only from far away"
    FAR_AT_ANOTHER = "seen only from far away, at the spot of another sign"
    KEEPS_ITS_DISTANCE = "keeps its distance, as a sign on a vehicle does"
    TINY_OR_MOVING = "too small for a sign, or moving"
    IN_OUR_PATH = "stands where the vehicle then drove, so it was on another vehicle"


@dataclass
class Found:
    kind: str
    rows: np.ndarray  # of the detections table, the clearest view first
    weights: np.ndarray  # of each detection's vote
    xy_m: np.ndarray
    spread_m: float  # standard deviation along the worst axis, without the receiver's own error
    asset_class: str
    reason: str = ""  # why it could not be placed
    bearing_deg: float = 0.0  # in the plane: a sign's facing, a marking's heading
    ring_m: np.ndarray | None = None  # a marking's outline or a line's course, around `xy_m`
    views_along_m: np.ndarray = field(default_factory=lambda: np.zeros(0))  # of a line's views
    values: dict[str, Any] = field(default_factory=dict)  # further fields of its record
    drive: int = 0
    dist_m: float = 0.0  # along that drive
    span_s: tuple[float, float] = (0.0, 0.0)  # first and last seen, on that drive's clock
    utc_s: float = np.nan
    cep_m: float = 0.0  # of the receiver; smaller once passes have been averaged
    passes: int = 1
    level_m: float = 0.0  # of a sign's centre, on the scale of the poses
    size_m: float = 0.0  # a sign's longer side, as seen

    @property
    def course_m(self) -> np.ndarray:
        return self.xy_m + (np.zeros((1, 2)) if self.ring_m is None else self.ring_m)


def vote(names: Iterable[str], weights: Iterable[float]) -> str:
    """The name with the most weight. An empty name abstains."""
    totals: dict[str, float] = defaultdict(float)
    for name, weight in zip(names, weights, strict=True):
        if name:
            totals[name] += weight
    return max(totals, key=totals.__getitem__, default="")
