"""What every source of a track shares: the tally of problems, and the way fixes become rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np
import shapely

from ...base.geodesy import distances_m
from ...base.tables import GEOMETRY, Table
from ...common.errors import UserError
from ...common.progress import Progress
from ...common.schema import TRACK
from .clean import good_rows
from .fixes import Fixes, lon_lat

T = TypeVar("T")


@dataclass
class Reading:
    offset_s: float
    progress: Progress
    dropped: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)

    def attempt(self, step: Callable[..., T], *arguments: object) -> T | None:
        """One bad file must not cost the rest of the card."""
        try:
            return step(*arguments)
        except UserError as error:
            self.problems.append(str(error))
            return None

    def cleaned(self, fixes: Fixes, times_s: np.ndarray, path: Path) -> np.ndarray:
        rows = good_rows(fixes, times_s, self.dropped)
        if not len(rows):
            raise UserError(
                f"{path} has no usable GPS position: the receiver had no lock in any of its "
                f"{len(fixes)} fixes. Give a GPS log from another device; next time, wait under "
                "open sky for the camera's GPS symbol before driving off."
            )
        return rows


def to_track(fixes: Fixes, sources: object, video_s: np.ndarray, drive_s: np.ndarray) -> Table:
    points, speeds = lon_lat(fixes), fixes["speed_ms"]
    if len(fixes) > 1:
        along_m = np.r_[0, np.cumsum(distances_m(points[:-1], points[1:]))]
        speeds = np.where(np.isnan(speeds), np.gradient(along_m, drive_s), speeds)
    utc_s = np.where((fixes["utc_s"] > 0) & (fixes["utc_s"] < 5e9), fixes["utc_s"], np.nan)
    values = {"source": sources, "video_s": video_s, "drive_s": drive_s, "utc": utc_s}
    values |= {"alt_m": fixes["alt_m"], "speed_ms": speeds, GEOMETRY: shapely.points(points)}
    return Table.of(TRACK, len(fixes), values)
