"""GPS fixes, as every reader returns them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

NAN = float("nan")
TIME_LAPSE_RATE = 1.6  # real seconds per second of video, above which it is no ordinary video


class Fix(NamedTuple):
    lon: float
    lat: float
    utc_s: float = NAN
    video_s: float = NAN  # where the source is tied to a video's own clock
    alt_m: float = NAN
    speed_ms: float = NAN
    locked: float = 1.0


Fixes = np.ndarray  # a structured array with the fields of Fix
_DTYPE = np.dtype([(name, float) for name in Fix._fields])


def to_fixes(rows: Iterable[Sequence[float | None]]) -> Fixes:
    """None stands for a value that the source does not have."""
    return np.fromiter((tuple(NAN if v is None else v for v in row) for row in rows), _DTYPE)


def lon_lat(fixes: Fixes) -> np.ndarray:
    return np.stack([fixes["lon"], fixes["lat"]], axis=-1)
