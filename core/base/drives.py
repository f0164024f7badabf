"""Splits a track or frames table into drives, also where it was made elsewhere."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import numpy as np

from .tables import Table, groups
from .video.photos import PICTURE_SUFFIXES


def is_photo(source: str) -> bool:
    return Path(source).suffix.lower() in PICTURE_SUFFIXES


def split_drives(table: Table) -> list[tuple[np.ndarray, np.ndarray]]:
    """The rows of each drive in order of time, and those times."""
    numbered = np.isfinite(table["drive"] + table["drive_s"]).all()

    @cache
    def key(camera: str, drive: float, source: str) -> str:
        whole = Path(source).parent if numbered or is_photo(source) else source
        return f"{camera}|{drive:09.0f}|{whole}"

    numbers = table["drive"] if numbered else np.zeros(len(table))
    keys = np.array(list(map(key, table["camera"], numbers, table["source"])), object)
    drives = []
    for rows in groups(keys):
        clocks = (table[name][rows] for name in ("drive_s", "video_s", "utc"))
        usable = (c for c in clocks if np.isfinite(c).all() and (np.ptp(c) > 0 or len(c) == 1))
        times_s = next(usable, np.arange(len(rows), dtype=float))
        order = np.argsort(times_s, kind="stable")
        drives.append((rows[order], times_s[order]))
    return drives
