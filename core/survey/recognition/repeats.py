"""Leaves one sighting of each marking in a picture."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import shapely

from ...common.classes import ROWS_OF_STRIPES
from .boxes import corners
from .yolo import Sighting

_SAME_SHARE = 0.6  # of the smaller hull


def distinct(sightings: list[Sighting]) -> list[Sighting]:
    """Each with an outline. A part of a better one goes, but parts of a crossing join."""
    kept: list[Sighting] = []
    for sighting in sorted(sightings, key=lambda each: -each.score):
        if sighting.outline is None:
            sighting.outline = corners(sighting.box)
        hull = _hull(sighting)
        for index, better in enumerate(kept):
            shared = hull.intersection(other := _hull(better)).area
            is_one_row = (
                better.asset_class == sighting.asset_class and better.asset_class in ROWS_OF_STRIPES
            )
            if is_one_row and shared > 0:
                whole = hull.union(other).convex_hull
                outline = shapely.get_coordinates(whole)[:-1]
                kept[index] = replace(better, box=np.array(whole.bounds), outline=outline)
                break
            if shared > _SAME_SHARE * min(hull.area, other.area):
                break
        else:
            kept.append(sighting)
    return kept


def _hull(sighting: Sighting) -> shapely.Geometry:
    return shapely.multipoints(sighting.outline).convex_hull
