"""Shares with their 95% confidence intervals."""

from __future__ import annotations

import math
from dataclasses import dataclass

_Z = 1.959964


@dataclass(frozen=True)
class Share:
    hits: int
    total: int

    @property
    def value(self) -> float | None:
        return self.hits / self.total if self.total else None

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, which stays honest for few cases and near 100%."""
        centre, weight = self.hits + _Z**2 / 2, self.total + _Z**2
        half = _Z * math.sqrt(self.hits * (1 - (self.value or 0)) + _Z**2 / 4)
        return max((centre - half) / weight, 0.0), min((centre + half) / weight, 1.0)

    def __str__(self) -> str:
        if not self.total:
            return "–"
        return "{:.1%} ({:.0%}–{:.0%})".format(self.hits / self.total, *self.interval)
