"""An asset as one pass saw it, or as several passes saw it together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np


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
    ring_m: np.ndarray | None = None  # a marking's outline, around `xy_m`
    values: dict[str, Any] = field(default_factory=dict)  # further fields of its record
    drive: int = 0
    dist_m: float = 0.0  # along that drive
    span_s: tuple[float, float] = (0.0, 0.0)  # first and last seen, on that drive's clock
    utc_s: float = np.nan
    cep_m: float = 0.0  # of the receiver; smaller once passes have been averaged
    passes: int = 1


def vote(names: Iterable[str], weights: Iterable[float]) -> str:
    """The name with the most weight. An empty name abstains."""
    totals: dict[str, float] = defaultdict(float)
    for name, weight in zip(names, weights, strict=True):
        if name:
            totals[name] += weight
    return max(totals, key=totals.__getitem__, default="")
