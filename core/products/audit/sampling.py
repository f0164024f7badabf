"""Draws the segments on which a field crew collects the ground truth."""

from __future__ import annotations

import numpy as np
import shapely

from ...base.roads import Roads
from ...base.tables import GEOMETRY, Table, groups
from ...common.progress import Progress
from ...common.schema import SEGMENTS

_SPEED_BANDS = (("under 50 km/h", 50), ("50 to 80 km/h", 80), ("over 80 km/h", np.inf))


def speed_strata(speeds_ms: np.ndarray) -> list[str]:
    """How fast a road was driven tells town from country, where nothing else does."""
    return [
        next((name for name, below in _SPEED_BANDS if speed * 3.6 < below), "speed unknown")
        for speed in speeds_ms
    ]


def choose_segments(
    pieces: Roads, strata: list[str], count: int, seed: int, progress: Progress
) -> Table:
    """Each stratum gets its share by length, and at least one."""
    names, rng = np.array(strata, object), np.random.default_rng(seed)
    members = groups(names)
    totals_m = np.array([pieces.lengths_m[rows].sum() for rows in members])
    sizes, shares = np.array([len(rows) for rows in members]), np.ones(len(members), int)
    while shares.sum() < min(count, sizes.sum()):
        shares[np.where(shares < sizes, totals_m / (2 * shares + 1), -1).argmax()] += 1
    if shares.sum() != count:
        progress.warn(
            f"{shares.sum()} segments were chosen, not {count}: there are {len(members)} strata "
            f"and {sizes.sum()} segments to choose from."
        )
    chosen, weights = [], []
    for rows, share, total_m in zip(members, shares, totals_m, strict=True):
        drawn = np.sort(rng.choice(rows, share, replace=False))
        chosen += drawn.tolist()
        weights += [total_m / pieces.lengths_m[drawn].sum()] * share
        stratum = names[rows[0]] or "(empty)"
        progress.info(f"{stratum}: {share} of {len(rows)} segments, {total_m / 1000:.1f} km.")
    values = {
        GEOMETRY: shapely.remove_repeated_points(pieces.lines[chosen]),
        "segment_id": np.arange(len(chosen)) + 1,
        "stratum": names[chosen],
        "length_m": pieces.lengths_m[chosen].round(1),
        "stands_for": np.round(weights, 2),
    }
    return Table.of(SEGMENTS, len(chosen), values)
